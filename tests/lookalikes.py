"""Signals that are no protocol, at the catalogue's own rates, where a false name is likeliest."""

import numpy as np
from air import Sent, chirps, fm, fsk, ofdm, ook, psk, qpsk, speech
from transmitters import audio_fsk, data, manchester, offset_qpsk, turning, two

from mstff.protocols.catalogue import built_in

RATES_HZ = sorted({hz for entry in built_in() for hz in entry.symbol_rate_hz})
COMMON_HZ = [100, 1200, 2400, 4800, 9600, 100e3]


def _baud(rng):
    return rng.choice(RATES_HZ if rng.random() < 0.6 else COMMON_HZ)


def _count(rng):
    return int(150 * 30 ** rng.random())


def _stream(rng, structured):
    """Random bits. `structured` ones are packets with a preamble and a sync word of their own."""
    count = 2 * _count(rng)
    if not structured:
        return data(rng, count)
    preamble, word = np.resize([0, 1], 8 * rng.integers(1, 8)), data(rng, 32)
    length = 2 * rng.integers(30, 400)
    packets = [np.r_[preamble, word, data(rng, length)] for _ in range(count // length + 1)]
    stream = np.concatenate(packets if rng.random() < 0.7 else packets[:1] * len(packets))
    return (manchester(stream) if rng.random() < 0.25 else stream)[:count]


def _two_tones(rng, structured):
    baud, stream = _baud(rng), _stream(rng, structured)
    index = rng.choice([0.5, 0.5, 1, 1.7, 3.7])
    return two(stream[: len(stream) // 2], baud, index * baud / 2, rng.choice([0.3, 0.5, 2])), "FSK"


def _more_tones(rng, structured):
    baud, stream = _baud(rng), _stream(rng, structured)
    if baud < 200:
        levels = rng.choice([4, 8])
        tones = rng.integers(levels, size=min(len(stream), 400)) / (levels - 1) * 2 - 1
        return fsk(tones, baud, rng.choice([1, 2]) * baud * (levels - 1) / 2, 2), "FSK"
    return fsk((2 * stream[::2] + stream[1::2]) / 1.5 - 1, baud, 0.42 * baud, rolloff=0.2), "FSK"


def _phases(rng, structured):
    baud, stream = _baud(rng), _stream(rng, structured)
    i, q = 2 * stream[::2] - 1, 2 * stream[1::2] - 1
    makers = (
        lambda: psk(i, baud),
        lambda: psk(i + 1j * q, baud),
        lambda: turning(2 * i + q, baud),
        lambda: turning(rng.integers(8, size=len(i)), baud),
        lambda: offset_qpsk(i, q, baud),
    )
    return makers[rng.integers(len(makers))](), "PSK"


def _noise(rng, structured):
    rate_hz = 100 * 4e5 ** rng.random()
    return Sent(rng.standard_normal(8 * _count(rng)).view(complex), rate_hz), "NOISE"


def _others(rng, structured):
    baud, stream = _baud(rng), _stream(rng, structured)[:2000]
    spacing_hz = rng.choice([15e3, 30e3, 312.5e3])
    makers = (
        lambda: (
            fm(
                rng.uniform(20, 150) * np.sin(np.arange(8000) * np.pi * rng.choice([0.05, 0.06])),
                2e3,
            ),
            "FM",
        ),  # hum
        lambda: (ook(stream, baud, 8), "ASK"),
        lambda: (fm(rng.uniform(2e3, 5e3) * speech(rng, 40_000, 32e3), 32e3), "FM"),
        lambda: (Sent(1 + 0.8 * speech(rng, 30_000, 16e3) + 0j, 16e3), "AM"),
        lambda: (fm(3e3 * audio_fsk(stream, 1200, 1200, 2200, 30), 36e3), "FM"),
        lambda: (ofdm(qpsk(rng, 28, 181), 256, rng.choice([18, 64]), spacing_hz), "OFDM"),
        lambda: (chirps([0] * 12, rng.integers(6, 10), 2e4 * 50 ** rng.random()), "CHIRP"),
    )
    return makers[rng.integers(len(makers))]()


def lookalike(rng, structured=False):
    """FSK, PSK or noise, and the family that a network would say. `structured` adds other kinds."""
    makers = [_two_tones, _two_tones, _more_tones, _phases, _noise] + [_others] * 2 * structured
    return makers[rng.integers(len(makers))](rng, structured)
