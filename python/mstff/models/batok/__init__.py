"""BATok: a signal of any length as a bounded number of tokens."""
