"""MSTFFNet: the modulation of one short window."""
