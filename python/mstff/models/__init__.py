"""The networks, in torch, and the model file, which needs no torch."""

import os

# Each library reads its switch when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
