"""Flowgraphs that the commands run."""
