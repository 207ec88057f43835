"""Impairments, losses, the training loop and metrics."""
