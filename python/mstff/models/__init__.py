"""The networks, in torch, and the model file, which needs no torch."""
