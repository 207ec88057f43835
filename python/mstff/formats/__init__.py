"""Files that the product reads and writes."""
