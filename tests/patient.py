"""A host that is never too slow for a live source, so that no result depends on its load.

As a script, this is the command on such a host. A source then stalls only after as many samples as
`STALL_AFTER` says. With the radio of `replay_radio.cpp`, the host's clock is the air's, the air
waits for each buffer to be taken, and only a fault counts as silence.
"""

import ctypes
import os
import sys
from functools import partialmethod
from pathlib import Path

from waiting import DEADLINE_S

from mstff.cli import main
from mstff.live import backlog, clock
from mstff.receivers import link

ROOM = 1 << 30  # samples; more than any test sends


def make_room(set_attribute=setattr):
    """No backlog skips samples or sheds signals."""
    set_attribute(backlog, "MIN_ROOM", ROOM)
    set_attribute(backlog, "MAX_ROOM", ROOM)


def stall_only(when=lambda heard: False, set_attribute=setattr):
    """A pause counts as a stall only `when`, which is given the number of samples so far."""
    usual = backlog.Backlog._has_stalled
    set_attribute(
        backlog.Backlog, "_has_stalled", lambda self, s: when(self.heard) and usual(self, s)
    )


def silent_only(when=lambda: False, set_attribute=setattr):
    """A receiver without samples counts as lost only `when`."""
    is_silent = link.Link.is_silent.fget
    set_attribute(link.Link, "is_silent", property(lambda self: when() and is_silent(self)))


def keep_step_with(radio):
    radio.air_s.restype = radio.air_utc_s.restype = ctypes.c_double
    push = clock.GapFinder.push

    def take(finder, samples):
        found = push(finder, samples)
        radio.took(len(samples))
        return found

    radio.took(0)
    clock.GapFinder.push = take
    clock.GapFinder.__init__ = partialmethod(clock.GapFinder.__init__, now=radio.air_s)
    clock.Arrivals.__init__ = partialmethod(clock.Arrivals.__init__, now=radio.air_utc_s)
    stall_only(lambda heard: radio.is_failing())
    silent_only(radio.is_failing)
    if os.environ.get("REPLAY_FAULT") != "hang":
        link.CLOSING_S = DEADLINE_S


if __name__ == "__main__":
    make_room()
    if "REPLAY_FILE" in os.environ:
        keep_step_with(ctypes.CDLL(str(Path(os.environ["SOAPY_SDR_PLUGIN_PATH"]) / "replay.so")))
    else:
        stall_only(lambda heard: str(heard) == os.environ.get("STALL_AFTER"))
        silent_only()
    sys.exit(main())
