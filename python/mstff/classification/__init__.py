"""Modulation classification: a down-converted signal in, a verdict out."""
