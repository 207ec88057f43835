"""Few-shot learning of a user's own classes."""
