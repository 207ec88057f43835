"""A transmitter for each protocol, from its definition and with random content.

None reads the catalogue: each word is spelled here as its standard spells it, before any coding.
"""

import numpy as np
from air import Sent, bits, chirps, fm, fsk, hex_bits, ofdm, ook, psk, qpsk, shaped, speech

TRANSMITTERS = {}
"""For each title: the protocol, the family that a network would say, its symbol rate, its maker."""


def sends(title, family, baud=None):
    def register(make):
        TRANSMITTERS[title] = title.split(",")[0], family, baud, make
        return make

    return register


def data(rng, count):
    return rng.integers(2, size=count)


def frames(rng, words, length, count):
    """So many frames of `length` bits, which start with `words` in turn."""
    heads = [hex_bits(word) if isinstance(word, str) else word for word in words]
    heads = [heads[k % len(heads)] for k in range(count)]
    return np.concatenate([data(rng, 50), *(np.r_[h, data(rng, length - len(h))] for h in heads)])


def dibits(stream):
    return np.array([1, 3, -1, -3])[stream[0::2] * 2 + stream[1::2]]


def four(stream, baud, deviation_hz):
    return fsk(dibits(stream) / 3, baud, deviation_hz, rolloff=0.2)


def two(stream, baud, deviation_hz, bt=None):
    return fsk(2 * np.asarray(stream) - 1, baud, deviation_hz, bt)


def turning(steps, baud, rolloff=0.35):
    return psk(np.exp(1j * np.pi / 4 * np.cumsum(steps)), baud, rolloff)


def lsb_first(values, length=8):
    return np.array([value >> k & 1 for value in values for k in range(length)])


def nrzi(stream):
    return np.cumsum(1 - np.asarray(stream)) % 2


def manchester(stream):
    return np.stack([stream, 1 - stream], axis=1).ravel()


def audio_fsk(stream, baud, low_hz, high_hz, sps):
    hz = np.repeat(np.where(stream, low_hz, high_hz), sps)
    return np.sin(2 * np.pi * np.cumsum(hz) / (sps * baud))


# Land mobile and paging

sends("P25 Phase 1, C4FM", "FSK", 4800)(
    lambda rng: four(frames(rng, ["5575F5FF77FF"], 1728, 3), 4800, 1800)
)
sends("P25 Phase 1, CQPSK", "PSK", 4800)(
    lambda rng: turning(dibits(frames(rng, ["5575F5FF77FF"], 720, 5)), 4800, 0.2)
)
sends("P25 Phase 2", "PSK", 6000)(
    lambda rng: turning(dibits(frames(rng, ["575D57F7FF", "0"], 360, 12)), 6000)
)
sends("DMR, base", "FSK", 4800)(
    lambda rng: four(frames(rng, ["DFF57D75DF5D"], 288, 12), 4800, 1944)
)
sends("NXDN, 6.25 kHz", "FSK", 2400)(lambda rng: four(frames(rng, ["CDF59"], 384, 10), 2400, 1050))
sends("NXDN, 12.5 kHz", "FSK", 4800)(lambda rng: four(frames(rng, ["CDF59"], 384, 12), 4800, 2400))
sends("dPMR", "FSK", 2400)(lambda rng: four(frames(rng, ["5FF77D"], 768, 6), 2400, 1050))
sends("YSF", "FSK", 4800)(lambda rng: four(frames(rng, ["D471C9634D"], 960, 5), 4800, 2700))
sends("M17", "FSK", 4800)(
    lambda rng: fsk(dibits(frames(rng, ["FF5D"], 384, 16)) / 3, 4800, 2400, rolloff=0.5)
)
sends("D-STAR, voice", "FSK", 4800)(
    lambda rng: two(frames(rng, [lsb_first([0x55, 0x2D, 0x16])], 2016, 3), 4800, 1200, 0.5)
)
sends("D-STAR, header", "FSK", 4800)(
    lambda rng: two(np.r_[[1, 0] * 32, bits("111011001010000"), data(rng, 660)], 4800, 1200, 0.5)
)
sends("EDACS", "FSK", 9600)(lambda rng: two(frames(rng, ["555557125555"], 288, 8), 9600, 3000, 0.5))
for speed in 512, 1200, 2400:
    sends(f"POCSAG, {speed}", "FSK", speed)(
        lambda rng, baud=speed: two(
            np.r_[[1, 0] * 288, frames(rng, ["7CD215D8"], 544, 2)[50:]], baud, 4500, 2
        )
    )


@sends("DMR, handheld", "FSK", 4800)
def dmr_handheld(rng):
    slots = data(rng, 576 * 14).reshape(14, 576)
    slots[::6, 108:156] = hex_bits("7F7D5DD57DFD")
    x, rate_hz = four(slots.ravel(), 4800, 1944)
    return Sent(x * (np.arange(len(x)) / rate_hz % 0.06 < 0.0275), rate_hz)


@sends("TETRA, downlink", "PSK", 18000)
def tetra(rng):
    normal = bits("11 01 00 00 11 10 10 01 11 01 00")
    return turning(dibits(frames(rng, [normal], 510, 8)), 18000)


@sends("TETRA, synchronisation burst", "PSK", 18000)
def tetra_sync(rng):
    training = bits("11 00 00 01 10 01 11 00 11 10 10 01 11 00 00 01 10 01 11")
    return turning(dibits(np.r_[data(rng, 214), training, data(rng, 258)]), 18000)


@sends("FLEX, 1600", "FSK", 1600)
def flex_slow(rng):
    return two(np.r_[[1, 0] * 16, hex_bits("870CA6C6AAAA78F3"), data(rng, 2000)], 1600, 4800, 1.5)


@sends("FLEX, 6400", "FSK", 3200)
def flex_fast(rng):
    head = np.repeat(2 * np.r_[[1, 0] * 16, hex_bits("DEA0A6C6AAAA215F"), data(rng, 48)] - 1, 2)
    return fsk(np.r_[head, dibits(data(rng, 6000)) / 3], 3200, 4800, 1)


# Air, sea and sky


@sends("ADS-B", "ASK", 2e6)
def mode_s(rng):
    preamble = np.isin(np.arange(16) / 2, [0, 1, 3.5, 4.5])
    return ook(np.r_[[0] * 4, preamble, manchester(data(rng, 112)), [0] * 4], 2e6, 8)


def acars_audio(rng):
    text = [*b"+*\x16\x16\x01", *rng.integers(32, 96, 60).tolist()]
    stream = np.r_[[1] * 128, lsb_first([c | (1 - c.bit_count() % 2) << 7 for c in text])]
    return np.diff(stream) != 0


@sends("ACARS, on AM", "AM", 2400)
def acars(rng):
    return Sent(1 + 0.85 * audio_fsk(acars_audio(rng), 2400, 1200, 2400, 10) + 0j, 24e3)


sends("ACARS, audio", "FSK", 2400)(lambda rng: two(acars_audio(rng), 2400, 600))


@sends("VDL2", "PSK", 10500)
def vdl2(rng):
    word = "000 010 011 110 000 001 101 110 001 100 011 111 101 111 100 010"
    gray = ["000", "001", "011", "010", "110", "111", "101", "100"]
    steps = [0] * 5 + [gray.index(tribit) for tribit in word.split()]
    return turning(np.r_[steps, rng.integers(8, size=300)], 10500, 0.6)


@sends("HFDL, preamble", "PSK", 1800)
def hfdl(rng):
    a = hex_bits("5BBC745703D98939F208D536942C32FE")[:127]
    return turning(np.diff(4 * np.r_[[0] * 448, a, a, data(rng, 400)]), 1800, 0.31)


@sends("HFDL, data", "PSK", 1800)
def hfdl_data(rng):
    probe = 4 * hex_bits("09AF")[1:]
    phases = np.concatenate([np.r_[rng.integers(8, size=30), probe] for _ in range(40)])
    return turning(np.diff(phases), 1800, 0.31)


@sends("AIS", "FSK", 9600)
def ais(rng):
    flag = hex_bits("7E")
    return two(nrzi(np.r_[[1] * 8, [0, 1] * 12, flag, data(rng, 184), flag]), 9600, 2400, 0.4)


def twice(characters):
    """Each is sent again five places later."""
    return np.stack([characters, np.roll(characters, 2, axis=0)], axis=1).ravel()


@sends("NAVTEX, message", "FSK", 100)
def navtex(rng):
    return two(twice([rng.permutation([1, 1, 1, 1, 0, 0, 0]) for _ in range(30)]), 100, 85)


sends("NAVTEX, phasing", "FSK", 100)(lambda rng: two(lsb_first([0x66, 0x0F] * 30, 7), 100, 85))


def dsc_call(rng):
    words = [lsb_first([value], 7) for value in rng.integers(100, size=24)]
    coded = [np.r_[word, bits(f"{7 - word.sum():03b}")] for word in words]
    return np.r_[[0, 1] * 10, twice(coded)]


sends("DSC, short wave", "FSK", 100)(lambda rng: two(dsc_call(rng), 100, 85))
sends("DSC, VHF", "FM", 1200)(
    lambda rng: fm(3400 * audio_fsk(dsc_call(rng), 1200, 1300, 2100, 30), 36e3)
)


@sends("RS41", "FSK", 4800)
def rs41(rng):
    header = lsb_first(bytes.fromhex("10B6CA11229612F8"))
    return two(np.r_[[0, 1] * 160, header, data(rng, 2496)], 4800, 2400, 0.5)


@sends("RS92", "FSK", 4800)
def rs92(rng):
    serial = [np.r_[0, lsb_first([byte]), 1] for byte in [*[0x2A] * 5, 0x10, *rng.bytes(100)]]
    return two(manchester(1 - np.concatenate(serial)), 4800, 2400, 0.5)


sends("DFM", "FSK", 2500)(
    lambda rng: two(manchester(1 - frames(rng, ["45CF"], 280, 4)), 2500, 2400, 1)
)
sends("LMS6", "FSK", 4800)(
    lambda rng: two(frames(rng, ["56081C971AA73D3E"], 4160, 1), 4800, 3500, 1)
)


def apt_words(rng):
    sync_a, sync_b = [0] * 4 + [1, 1, 0, 0] * 7 + [0] * 7, [0] * 4 + [1, 1, 1, 0, 0] * 7
    pictures = np.convolve(rng.random(5005), np.ones(5) / 5, "valid")
    halves = [
        np.r_[sync, [k % 2] * 47, pictures[k * 954 :][:954]]
        for k, sync in enumerate([sync_a, sync_b] * 2)
    ]
    return 0.13 + 0.87 * np.concatenate(halves)


@sends("APT, on FM", "FM", 4160)
def apt(rng):
    level = shaped(apt_words(rng), 20, 0.3, root=False).real
    return fm(17e3 * level * np.sin(2 * np.pi * 2400 / 83200 * np.arange(len(level))), 83200)


sends("APT, audio", "AM", 4160)(lambda rng: Sent(shaped(apt_words(rng), 4, 0.3, root=False), 16640))


def convolved(stream):
    """CCSDS's code of rate 1/2, as two rails."""
    return [
        1 - 2 * (np.convolve(stream, bits(f"{g:07b}"))[: len(stream)] % 2) for g in (0o171, 0o133)
    ]


def offset_qpsk(i, q, baud):
    return Sent(shaped(i, 4, 0.6) + 1j * np.roll(shaped(q, 4, 0.6), 2), 4 * baud)


@sends("Meteor-LRPT, QPSK", "PSK", 72e3)
def lrpt(rng):
    i, q = convolved(frames(rng, ["1ACFFC1D"], 8192, 2)[:9000])
    return psk(i + 1j * q, 72e3, 0.6)


@sends("Meteor-LRPT, offset", "PSK", 72e3)
def lrpt_offset(rng):
    return offset_qpsk(*convolved(np.cumsum(frames(rng, ["1ACFFC1D"], 8192, 2)[:9000]) % 2), 72e3)


@sends("Meteor-LRPT, interleaved", "PSK", 80e3)
def lrpt_interleaved(rng):
    stream = 1 - 2 * frames(rng, ["27"], 80, 100)
    return offset_qpsk(stream[::2], stream[1::2], 80e3)


# Short range

for factor, hz in (7, 125e3), (9, 500e3), (12, 125e3):

    @sends(f"LoRa, SF{factor}", "CHIRP", hz / 2**factor)
    def lora(rng, factor=factor, hz=hz):
        count = 8 if factor > 10 else 24
        shifts = [*[0] * 8, 24, 32, 0, 0, *rng.integers(1 << factor, size=count)]
        start = 9 if factor > 10 else 0  # a long packet comes in stretches
        return chirps(shifts[start:], factor, hz, ([1] * 10 + [-1] * 2 + [1] * count)[start:])


sends("wM-Bus, T", "FSK", 104e3)(
    lambda rng: two(np.r_[[0, 1] * 19, bits("0000111101"), three_of_six(rng)], 104e3, 50e3, 2)
)
sends("wM-Bus, C", "FSK", 100e3)(
    lambda rng: two(np.r_[[0, 1] * 16, hex_bits("543D54CD"), data(rng, 400)], 100e3, 45e3, 2)
)
sends("wM-Bus, S", "FSK", 32768)(
    lambda rng: two(
        np.r_[[0, 1] * 15, bits("000111011010010110"), manchester(data(rng, 200))], 32768, 50e3, 2
    )
)


def three_of_six(rng):
    return np.concatenate([rng.permutation([0, 0, 0, 1, 1, 1]) for _ in range(80)])


def z_wave(rng):
    return np.r_[hex_bits("55" * 10 + "F0"), data(rng, 120)]


sends("Z-Wave, R1", "FSK", 19200)(lambda rng: two(manchester(z_wave(rng)), 19200, 20e3, 2))
sends("Z-Wave, R2", "FSK", 40e3)(lambda rng: two(z_wave(rng), 40e3, 20e3, 2))
sends("Z-Wave, R3", "FSK", 100e3)(lambda rng: two(z_wave(rng), 100e3, 29e3, 0.6))


@sends("802.15.4", "FSK", 2e6)
def zigbee(rng):
    zero = bits("11011001110000110101001000101110")
    symbols = [*[0] * 8, 7, 10, *rng.integers(16, size=20)]
    chips = np.concatenate([np.roll(zero, 4 * (k % 8)) ^ np.arange(32) & k >> 3 for k in symbols])
    i, q = (np.kron(2 * chips[k::2] - 1, np.sin(np.pi * np.arange(8) / 8)) for k in (0, 1))
    return Sent(i + 1j * np.roll(q, 4), 8e6)


@sends("BLE", "FSK", 1e6)
def ble(rng):
    packet = np.r_[lsb_first([0xAA]), lsb_first([0x8E89BED6], 32), data(rng, 200)]
    return two(np.r_[[0] * 4, packet], 1e6, 250e3, 0.5)


@sends("Wi-Fi, OFDM", "OFDM", 250e3)
def wifi(rng):
    short = np.zeros((1, 53), complex)
    short[0, 2::4] = np.array([1, -1, 1, -1, -1, 1, 0, -1, -1, 1, 1, 1, 1]) * (1 + 1j) * 1.47
    long = 2.0 * data(rng, 53)[None] - 1
    fields = [np.resize(ofdm(grid, 128, 0, 312.5e3)[0], 384)[64:] for grid in (short, long)]
    return Sent(np.concatenate([*fields, ofdm(qpsk(rng, 20, 53), 128, 32, 312.5e3)[0]]), 40e6)


sends("Wi-Fi, DSSS", "PSK", 11e6)(
    lambda rng: psk(np.kron(2 * data(rng, 250) - 1, 2 * bits("10110111000") - 1), 11e6, 0.6)
)
sends("DECT", "FSK", 1152e3)(
    lambda rng: two(np.r_[1, 1, 1, hex_bits("55551675"), data(rng, 392)], 1152e3, 288e3, 0.5)
)

# Cellular and broadcast


@sends("GSM", "FSK", 1625e3 / 6)
def gsm(rng):
    training = bits("01001110101100000100111010")
    slots = [
        np.r_[0, 0, 0, data(rng, 58), training, data(rng, 58), 0, 0, 0, [1] * (8 + (k % 4 == 0))]
        for k in range(16)
    ]
    return two(np.diff(np.concatenate(slots)) == 0, 1625e3 / 6, 1625e3 / 24, 0.3)


@sends("LTE", "OFDM", 14e3)
def lte(rng):
    grid, n = qpsk(rng, 77, 181), np.arange(62)
    n += n > 30
    grid[6::70, 54:127] = 0
    grid[6::70, 59 + n] = np.exp(-1j * np.pi * 29 * n * (n + 1) / 63)
    return ofdm(grid, 512, [40] + [36] * 6, 15e3)


for hz in 15e3, 30e3:

    @sends(f"5G-NR, {hz / 1e3:.0f} kHz", "OFDM", hz * 14 / 15)
    def nr(rng, hz=hz):
        x, grid = [0, 1, 1, 0, 1, 1, 1], qpsk(rng, 28, 288)
        for i in range(127):
            x.append((x[i + 4] + x[i]) % 2)
        grid[2, 10:250] = 0
        grid[2, 66:193] = 1 - 2 * np.array(x)[(np.arange(127) + 43) % 127]
        return ofdm(grid, 512, [40] + [36] * 6 if hz < 2e4 else [44] + [36] * 13, hz)


@sends("FM-broadcast", "FM")
def broadcast(rng):
    pilot = 2 * np.pi * 19e3 / 400e3 * np.arange(12000)
    both, difference = (speech(rng, 12000, 100e3) for _ in range(2))
    return fm(
        75e3 * (0.7 * both + 0.09 * np.sin(pilot) + 0.2 * difference * np.sin(2 * pilot)), 400e3
    )


sends("DAB", "OFDM", 2048e3 / 2552)(lambda rng: ofdm(qpsk(rng, 9, 1536), 2048, 504, 1e3))
for mode, size, prefix in ("A", 288, 32), ("B", 256, 64), ("C", 176, 64), ("D", 112, 88):
    sends(f"DRM, {mode}", "OFDM", 12e3 / (size + prefix))(
        lambda rng, n=size, m=prefix: ofdm(qpsk(rng, 45, int(0.79 * n)), n, m, 12e3 / n)
    )


@sends("DVB-T", "OFDM", 64e6 / 7 / 2304)
def dvb_t(rng):
    grid, pilots = qpsk(rng, 16, 1705), (2 * data(rng, 1705) - 1) * 4 / 3
    for symbol, row in enumerate(grid):
        row[3 * (symbol % 4) :: 12] = pilots[3 * (symbol % 4) :: 12]
    return ofdm(grid, 2048, 256, 64e6 / 7 / 2048)


# Amateur and short wave


def ax25_frame(rng):
    calls = [c << 1 for c in b"APRS  pN0CALLq"]
    body = "".join(map(str, lsb_first([*calls[:-1], calls[-1] | 1, 3, 0xF0, *rng.bytes(30)])))
    return nrzi(bits("01111110" * 16 + body.replace("11111", "111110") + "01111110" * 2))


sends("AX.25, on FM", "FM", 1200)(
    lambda rng: fm(3e3 * audio_fsk(ax25_frame(rng), 1200, 1200, 2200, 30), 36e3)
)
sends("AX.25, short wave", "FSK", 300)(lambda rng: two(ax25_frame(rng), 300, 100))


@sends("AX.25, G3RUH", "FSK", 9600)
def g3ruh(rng):
    sent = data(rng, 17).tolist()
    for bit in ax25_frame(rng):
        sent.append(bit ^ sent[-12] ^ sent[-17])
    return two(sent, 9600, 3000, 0.5)


for speed, shift_hz, stop in (1000 / 22, 170, 3), (50, 450, 3), (75, 850, 2):

    @sends(f"RTTY, {speed:.0f}", "FSK", speed)
    def rtty(rng, baud=speed, shift_hz=shift_hz, stop=stop):
        halves = [np.r_[0, 0, np.repeat(data(rng, 5), 2), [1] * stop] for _ in range(50)]
        return two(np.concatenate(halves), 2 * baud, shift_hz / 2, 1)


@sends("Morse", "ASK")
def morse(rng):
    text = "-.-. --.- / -.. . / -. ----- -.-. .- .-.. .-.. / -.-"
    runs = {".": [1, 1], "-": [3, 1], " ": [0, 2], "/": [0, 0]}
    lengths = np.array([runs[sign] for sign in text]).ravel() * 10
    lengths = np.rint(lengths * rng.uniform(0.88, 1.12, len(lengths))).astype(int)  # by hand
    return ook(np.r_[[0] * 10, np.repeat(np.resize([1, 0], len(lengths)), lengths)], 160, 8)


@sends("FT8", "FSK", 6.25)
def ft8(rng):
    costas = [3, 1, 4, 0, 6, 5, 2]
    tones = np.r_[costas, rng.integers(8, size=29), costas, rng.integers(8, size=29), costas]
    return fsk(tones / 3.5 - 1, 6.25, 3.5 * 6.25, 2)


@sends("FT4", "FSK", 12e3 / 576)
def ft4(rng):
    arrays = [0, 1, 3, 2], [1, 0, 2, 3], [2, 3, 1, 0], [3, 2, 0, 1]
    tones = np.concatenate([np.r_[array, rng.integers(4, size=29)] for array in arrays])[:-29]
    return fsk(np.r_[0, tones, 0] / 1.5 - 1, 12e3 / 576, 1.5 * 12e3 / 576, 1)


@sends("PSK31", "PSK", 31.25)
def psk31(rng):
    letters = ["1", "11", "101", "111", "1011", "1101", "1111", "10101", "10111", "11011", "101011"]
    stream = bits("00".join(rng.choice(letters, 60)))
    phases = 1 - 2 * nrzi(stream)
    pulses = np.convolve(np.kron(phases, np.eye(8)[0]), np.hanning(17))
    return Sent(pulses + 0j, 250.0)


@sends("ALE", "FSK", 125)
def ale(rng):
    stream = np.concatenate([np.tile(np.r_[data(rng, 48), 0], 3) for _ in range(5)])
    tones = np.argsort([0, 1, 3, 2, 6, 7, 5, 4])[stream.reshape(-1, 3) @ [4, 2, 1]]
    return fsk(tones / 3.5 - 1, 125, 875)
