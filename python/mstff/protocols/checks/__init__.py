"""The ways to confirm a protocol, by the names that a catalogue's entries call them.

Each is a dataclass whose fields are the entry's keys. Called with a probe and a symbol rate in Hz,
it gives a `Match` or None.
"""

from mstff.protocols.checks.analogue import Chirps, Morse, Pilot
from mstff.protocols.checks.characters import Characters, StartStop, Varicode
from mstff.protocols.checks.evidence import Check
from mstff.protocols.checks.hdlc import CallSigns
from mstff.protocols.checks.multitone import Repetition, ToneSync
from mstff.protocols.checks.ofdm import CyclicPrefix, SyncSymbol, Training
from mstff.protocols.checks.pulse_position import PulsePosition
from mstff.protocols.checks.sync import SyncWord

CHECKS: dict[str, type[Check]] = {
    "sync word": SyncWord,
    "tone sync": ToneSync,
    "repetition": Repetition,
    "characters": Characters,
    "call signs": CallSigns,
    "start-stop": StartStop,
    "varicode": Varicode,
    "pulse position": PulsePosition,
    "morse": Morse,
    "pilot": Pilot,
    "chirps": Chirps,
    "cyclic prefix": CyclicPrefix,
    "sync symbol": SyncSymbol,
    "training": Training,
}
