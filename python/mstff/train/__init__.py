"""Losses, optimisers, calibration and the training loop."""
