"""What every block shares: fixes for the scheduler, messages, tags and retuning."""
