"""Tell what is on the air. Importing this package loads neither GNU Radio nor torch."""

__version__ = "0.1.0"
