"""BATok's tokens in a vision-language model."""
