"""The stages that users push samples into."""
