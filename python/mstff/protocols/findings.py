"""Measure a signal as the network's verdict suggests, and correct it where that is settled."""

from collections.abc import Callable
from typing import Any, NamedTuple

from mstff.classification.decision import Verdict
from mstff.measurement import analogue, linear, pulses
from mstff.measurement.chirp import chirp
from mstff.measurement.fsk import Fsk, fsk, open_eye
from mstff.measurement.ofdm import CELLULAR_HZ, numerology, whitened
from mstff.measurement.series import correlation_len, loudest
from mstff.measurement.symbol_rate import MAX_LEN, linear_rate, staggered_rate
from mstff.protocols.probe import Probe
from mstff.records import NO_PARAMETERS

MIN_WBFM_HZ = 25e3  # the widest voice channel
STEADY_RIPPLE = 0.25  # a steady envelope has less, down to an SNR of 9 dB
LINEAR_RIPPLE = 0.09  # shaped PSK has more, at any SNR
GAUSSIAN_RIPPLE = 0.75  # noise has 1, and shaped 16QAM 0.5
SURE = 0.9  # the network's confidence
MIN_COHERENCE = 5.0  # samples of correlation: whatever fills its width has 2
MIN_TONE_COHERENCE = 30.0  # likewise; a modulation in a view ten times too wide has less
MIN_KEYED_PULSES = 16  # in a line code, to overrule the network
MAX_PULSE_SYMBOLS = 4.0  # a pulse that holds more symbols is a packet
TONE_LABELS = {2: "2FSK", 4: "4FSK", 8: "MFSK"}
TWO_TONES = "2FSK", "GFSK", "CPFSK"
LINEAR_RATES = 0.4, 1.15  # of shaped PSK or QAM, in widths


class Finding(NamedTuple):
    label: str | None = None  # a class or a family, if the measurement settles it
    symbol_rate_hz: float | None = None
    parameters: dict[str, Any] = NO_PARAMETERS
    settled: bool = False  # no protocol of another rate, or of none, need be tried
    only: tuple[str, ...] = ()  # nor any whose modulation is not among these classes or families


class Signal(NamedTuple):
    probe: Probe
    bandwidth_hz: float
    verdict: Verdict


def measure(signal: Signal) -> Finding:
    """The first finding of the tests that suit the verdict's family, the likeliest first."""
    tests = TESTS.get(signal.verdict.family, TESTS["UNKNOWN"])
    return next(filter(None, (test(signal) for test in tests)), Finding())


def _ripple(signal: Signal) -> float:
    return signal.probe.measure(analogue.ripple)


def _of_fsk(found: Fsk, verdict: Verdict) -> Finding:
    if not (eye := found.tones):
        return Finding(None, found.symbol_rate_hz)
    label = TONE_LABELS[eye.number]
    if eye.number == 2 and verdict.label in TWO_TONES:
        label = verdict.label
    parameters = {"tones": eye.number, "deviation_hz": eye.deviation_hz}
    only = ("4FSK", "MFSK", "PSK") if eye.number > 2 else ()
    return Finding(label, found.symbol_rate_hz, parameters, True, only)


def _fsk(signal: Signal) -> Finding | None:
    found = signal.probe.measure(fsk)
    # Noise in the gaps of on-off keying looks like a second tone.
    if _ripple(signal) > STEADY_RIPPLE and (keyed := _keyed(signal)):
        shortest_s = keyed.parameters["pulse_s"]
        if not found or shortest_s * found.symbol_rate_hz < MAX_PULSE_SYMBOLS:
            return keyed
    return _of_fsk(found, signal.verdict) if found else None


def _open_eye(signal: Signal) -> Finding | None:
    found = signal.probe.measure(open_eye)
    return _of_fsk(found, signal.verdict) if found else None


def _steady_fsk(signal: Signal) -> Finding | None:
    found = _open_eye(signal) if _ripple(signal) < STEADY_RIPPLE else None
    # Differential QPSK has four levels of frequency too, and offset QPSK two.
    linear_too = signal.verdict.family != "ASK" and _ripple(signal) > LINEAR_RIPPLE
    return None if linear_too else found


def _msk(signal: Signal) -> Finding | None:
    """Offset QPSK with a constant envelope is MSK."""
    found = _open_eye(signal) if _ripple(signal) < LINEAR_RIPPLE / 2 else None
    return found if found and found.parameters["tones"] == 2 else None


def _pulses(signal: Signal) -> Finding | None:
    keyed = signal.probe.measure(pulses.keying)
    if not keyed or not (code := pulses.line_code(keyed)):
        return None
    parameters: dict[str, Any] = {"line_code": code.name} if code.name else {}
    for name, widths_s in ("pulse", code.pulses_s), ("gap", code.gaps_s):
        parameters |= zip((f"{name}_s", f"long_{name}_s"), widths_s, strict=False)
    sure = bool(code.name) and len(keyed.pulses_s) >= MIN_KEYED_PULSES
    only = ("ASK", "AM") if sure else ()
    return Finding("OOK" if sure else None, code.chip_rate_hz, parameters, only=only)


def _keyed(signal: Signal) -> Finding | None:
    found = _pulses(signal)
    return found if found and found.label else None


def _keyed_carrier(signal: Signal) -> Finding | None:
    """OFDM comes in pulses too, but unlike a carrier it is unlike itself a few samples later."""
    coherent = correlation_len(loudest(signal.probe.samples, MAX_LEN)) > MIN_COHERENCE
    return _keyed(signal) if coherent else None


def _bare_carrier(signal: Signal) -> Finding | None:
    """The network learnt that a receiver's spurs are noise, and may take a clean tone for one."""
    samples = loudest(signal.probe.samples, MAX_LEN)
    is_tone = _ripple(signal) < LINEAR_RIPPLE and correlation_len(samples) > MIN_TONE_COHERENCE
    return Finding("CARRIER", settled=True) if is_tone else None


def _slow_pulses(signal: Signal) -> Finding | None:
    """The network may see only one long pulse, which drifts like FM."""
    unsure = signal.verdict.confidence < SURE and _ripple(signal) > STEADY_RIPPLE
    found = _pulses(signal) if unsure else None
    return found._replace(label="OOK") if found and "line_code" in found.parameters else None


def _levels(signal: Signal) -> Finding | None:
    return _linear(signal) if signal.verdict.label == "PAM4" else None


def _linear(signal: Signal) -> Finding | None:
    if signal.verdict.label == "OQPSK" and (found := _offset(signal)):
        return found
    hz = signal.probe.measure(linear_rate)
    return Finding(None, hz, settled=True) if hz else None


def _offset(signal: Signal) -> Finding | None:
    """Offset QPSK has no line at its symbol rate. BPSK's square has the same two, and a third."""
    if signal.verdict.label == "BPSK" or not (hz := signal.probe.measure(staggered_rate)):
        return None
    return (
        Finding(None, hz / 2, settled=True)
        if hz / 2 < LINEAR_RATES[1] * signal.bandwidth_hz
        else None
    )


def _single_carrier(signal: Signal) -> Finding | None:
    """Where the network saw noise or OFDM. Spurs beat into lines, so they are taken out first."""
    probe = signal.probe
    if len(probe.samples) < 1024:
        return None
    clean = whitened(loudest(probe.samples, MAX_LEN), 0, flatten=False)[0]
    hz = linear_rate(clean, probe.rate_hz)
    if not hz or not LINEAR_RATES[0] < hz / signal.bandwidth_hz < LINEAR_RATES[1]:
        return None
    if found := _steady_fsk(signal):
        return found
    return Finding(linear.constellation(clean, probe.rate_hz, hz), hz)


def _ofdm(signal: Signal) -> Finding | None:
    found = signal.probe.measure(numerology)
    return Finding("OFDM", found.symbol_rate_hz, found.parameters, True) if found else None


def _ofdm_after_all(signal: Signal) -> Finding | None:
    """Repeated packets of one carrier can pass for a prefix, but lack OFDM's Gaussian envelope."""
    if not (found := _ofdm(signal)):
        return None
    samples, rate_hz = signal.probe.samples, signal.probe.rate_hz
    ripple = analogue.ripple(samples - samples.mean(), rate_hz)
    spread = found.parameters["subcarrier_spacing_hz"] / CELLULAR_HZ - 1  # SC-FDMA
    return found if ripple > GAUSSIAN_RIPPLE or abs(spread) < 0.005 else None


def _chirp(signal: Signal) -> Finding | None:
    if not (found := signal.probe.measure(chirp)):
        return None
    if found.jumps > 1:
        return Finding("LORA", found.symbol_rate_hz, found.parameters, True)
    # A plain sweep need not last a power of two chips, so only its slope is known.
    return Finding("CHIRP", None, {"sweep_hz_per_s": found.bandwidth_hz * found.symbol_rate_hz})


def _residual_carrier(signal: Signal) -> Finding | None:
    hz = signal.probe.measure(linear.residual_carrier_rate)
    return Finding("PSK", hz) if hz else None


def _stereo(signal: Signal) -> Finding | None:
    if signal.bandwidth_hz < MIN_WBFM_HZ or not (
        hz := signal.probe.measure(analogue.pilot, analogue.PILOT_HZ)
    ):
        return None
    return Finding("WBFM", None, {**_deviation(signal), "stereo_pilot_hz": hz}, True)


def _deviation(signal: Signal) -> dict[str, float]:
    hz = signal.probe.measure(analogue.fm_deviation)
    return {"deviation_hz": hz} if hz else {}


def _fm(signal: Signal) -> Finding:
    narrow = signal.bandwidth_hz < MIN_WBFM_HZ
    tone_hz = signal.probe.measure(analogue.ctcss) if narrow else None
    parameters = _deviation(signal) | ({"ctcss_hz": tone_hz} if tone_hz else {})
    label = "NBFM" if narrow and signal.verdict.label == "WBFM" else None
    # With so steady an envelope, the eye of any FSK would have been open.
    sure = "deviation_hz" in parameters and signal.verdict.confidence >= SURE
    return Finding(label, None, parameters, only=("FM",) if sure else ())


def _voice_channel(signal: Signal) -> Finding | None:
    """The network knows no rate, so to it a few swept tones on FM are an odd message."""
    fits = signal.bandwidth_hz < MIN_WBFM_HZ and signal.probe.measure(analogue.carries_sound)
    return _fm(signal)._replace(label="FM", only=()) if fits else None


def _am(signal: Signal) -> Finding | None:
    depth = signal.probe.measure(analogue.am_depth) if signal.verdict.label != "AM-SSB" else None
    return Finding(None, None, {"depth": depth}) if depth else None


TESTS: dict[str, tuple[Callable[[Signal], Finding | None], ...]] = {
    "FSK": (_fsk, _stereo),
    "PSK": (_msk, _linear, _offset, _ofdm_after_all, _residual_carrier),
    "QAM": (_linear, _ofdm_after_all),
    "ASK": (_levels, _pulses, _steady_fsk),
    "FM": (_stereo, _open_eye, _residual_carrier, _slow_pulses, _fm),
    "AM": (_keyed, _am),
    "OFDM": (_ofdm, _keyed_carrier, _single_carrier),
    "CHIRP": (_chirp,),
    "CARRIER": (),
    "NOISE": (_bare_carrier, _ofdm_after_all, _single_carrier),
    "UNKNOWN": (
        _keyed,
        _steady_fsk,
        _chirp,
        _ofdm_after_all,
        _single_carrier,
        _residual_carrier,
        _voice_channel,
    ),
}
