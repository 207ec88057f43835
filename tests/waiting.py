"""Wait for what a test needs to have happened, however slow the machine is."""

import time

DEADLINE_S = 120  # only a fault takes so long


def until(condition, pause=time.sleep):
    """Wait until `condition` holds, and give its value."""
    deadline = time.monotonic() + DEADLINE_S
    while not (value := condition()):
        assert time.monotonic() < deadline
        pause(0.01)
    return value
