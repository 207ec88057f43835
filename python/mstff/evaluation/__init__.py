"""Score the detector, the classifiers and `ask` against the truth."""
