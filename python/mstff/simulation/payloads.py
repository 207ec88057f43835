"""What digital transmitters send: symbols with the regularities of real packets."""

import numpy as np

from mstff.dsp.types import Integers, Reals, Samples
from mstff.simulation.distributions import EVEN_ODDS, log_uniform, pick

UPLINK_PILOT_PERIODS = {7: 3, 3: 1}  # symbols, in LTE's uplink and in its sidelink


def symbols(rng: np.random.Generator, count: int, order: int, plain: float = 0.5) -> Integers:
    """Symbols below `order`: random with probability `plain`, else framed as packets."""
    data = rng.integers(order, size=count)
    if rng.random() < plain:
        return data
    packet: Integers = data[: int(log_uniform(rng, 48, 1500))].copy()
    if rng.random() < 0.4:  # unwhitened fields, mostly zeros
        idle = np.resize(np.repeat(rng.random(len(packet) // 4 + 1) < 0.25, 4), len(packet))
        packet[idle] = 0
    if order == 2 and rng.random() < 0.25:
        packet = manchester(packet)[: len(packet)]
    preamble = int(len(packet) * rng.uniform(0.03, 0.35))
    packet[:preamble] = np.resize([0, order - 1 if rng.random() < 0.5 else order // 2], preamble)
    repeated = np.resize(packet, count)
    if rng.random() < 0.5:
        return repeated
    return np.where(np.arange(count) % len(packet) < len(packet) // 2, repeated, data)


def manchester(bits: Integers) -> Integers:
    """Two chips for each bit: itself, then its opposite."""
    return np.stack([bits, 1 - bits], axis=1).ravel()


def pulse_code(rng: np.random.Generator, count: int) -> Reals:
    """On-off chips, in one of the line codes of remotes, sensors, transponders and Morse."""
    code = pick(rng, {"level": 2, "manchester": 2, "width": 3, "position": 2, "morse": 1.5})
    bits = rng.integers(2, size=count if rng.random() < 0.3 else rng.integers(16, 120))
    long = rng.integers(2, 4)
    if code == "level":
        frame = symbols(rng, len(bits), 2)
    elif code == "manchester":
        frame = manchester(bits)
    else:
        on = np.where(bits, long, 1)
        if code == "width":
            off = long + 1 - on if rng.random() < 0.6 else np.full_like(on, rng.integers(1, 3))
        elif code == "position":
            on, off = np.ones_like(on), rng.integers(1, 5) * (bits + 1)
        else:
            off = rng.choice([1, 3, 7], len(bits), p=[0.68, 0.24, 0.08])
        frame = np.repeat(np.resize([1, 0], 2 * len(bits)), np.stack([on, off], axis=1).ravel())
    lead = np.ones(1 if rng.random() < 0.7 else rng.integers(2, 12))
    pause = np.zeros(int(log_uniform(rng, 1, 80)))
    return np.resize(np.concatenate([lead, [0], frame, pause]), count)


def resource_grid(rng: np.random.Generator, count: int, carriers: int, points: Samples) -> Samples:
    """OFDM symbols, (count, carriers): all busy, Wi-Fi-like packets, or a part-loaded cell."""
    grid = rng.choice(points, (count, carriers))
    style = pick(rng, {"busy": 2, "packets": 1, "cell": 1.5})
    time, carrier = np.ogrid[:count, :carriers]
    if style == "packets":
        place = time % int(log_uniform(rng, 12, 200))
        short_training = np.where(carrier % 4 == 0, 2 * grid[0], 0)
        grid = np.where(place < 2, short_training, np.where(place < 4, grid[0], grid))
    elif style == "cell":
        block = max(6, carriers // int(rng.integers(2, 16)))
        booked = rng.random((count // 14 + 1, carriers // block + 1)) < rng.uniform(0.05, 0.9)
        reference = np.isin(time % 7, (0, 4)) & ((carrier + time) % rng.choice([3, 6]) == 0)
        grid = grid * (booked[time // 14, carrier // block] | reference | (time % 14 == 0))
    if rng.random() < 0.7:
        grid[:, carriers // 2] = 0
    return grid.astype(np.complex64)


def uplink_grid(rng: np.random.Generator, count: int, carriers: int, points: Samples) -> Samples:
    """SC-FDMA symbols, (count, carriers): data spread by a DFT, between Zadoff-Chu pilots."""
    grid = np.fft.fft(rng.choice(points, (count, carriers)), norm="ortho")
    pilots = grid[3 :: pick(rng, UPLINK_PILOT_PERIODS)]
    roots = rng.integers(1, carriers, (len(pilots) if EVEN_ODDS(rng) else 1, 1))
    pilots[:] = np.exp(-1j * np.pi * roots * np.arange(carriers) ** 2 / (carriers - 1))
    return grid.astype(np.complex64)


def chirp_sweeps(rng: np.random.Generator, count: int, chips: int, oversampling: int) -> Reals:
    """The frequency of LoRa-like symbols, within ±0.5: preamble, two down-chirps, then data."""
    place = (np.arange(count) + rng.integers(40)) % rng.integers(24, 80)
    shifts = np.where(place < 12, 0, rng.integers(chips, size=count))
    direction = np.where((place == 10) | (place == 11), -1, 1)
    ramp = (np.arange(chips * oversampling) / oversampling + shifts[:, None]) / chips % 1 - 0.5
    return (direction[:, None] * ramp).ravel()
