"""The small languages that the language model reads and writes. No model is needed to use them."""
