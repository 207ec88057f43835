"""Flowgraphs and scenes that make data."""
