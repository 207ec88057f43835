"""Signal processing on NumPy arrays. Frequencies are in cycles a sample unless named `_hz`."""
