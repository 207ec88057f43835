"""Arrays in, records out. All streaming state lives here."""
