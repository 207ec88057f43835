"""From records to an answer to "what is here?": emitters, occupancy, and a report of both."""
