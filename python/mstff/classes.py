"""The names of modulations, and the family of each."""

NOISE = "noise"
UNKNOWN = "unknown"

MODULATIONS = {
    "OOK": "ASK",
    "PAM4": "ASK",
    "BPSK": "PSK",
    "QPSK": "PSK",
    "OQPSK": "PSK",
    "PI4DQPSK": "PSK",
    "8PSK": "PSK",
    "QAM16": "QAM",
    "QAM64": "QAM",
    "APSK": "QAM",
    "2FSK": "FSK",
    "GFSK": "FSK",
    "CPFSK": "FSK",
    "4FSK": "FSK",
    "MFSK": "FSK",
    "OFDM": "OFDM",
    "LORA": "CHIRP",
    "AM-DSB": "AM",
    "AM-SSB": "AM",
    "NBFM": "FM",
    "WBFM": "FM",
    "CARRIER": "CARRIER",
}
FAMILIES = {**MODULATIONS, NOISE: "NOISE", UNKNOWN: "UNKNOWN"}
