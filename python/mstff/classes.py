"""The names of modulations, and the family of each."""

import re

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
FAMILY_WORDS = {
    "OFDM": "OFDM",
    "QAM|APSK": "QAM",
    "PSK": "PSK",
    "FSK|MSK": "FSK",
    "ASK|OOK|PAM": "ASK",
    "CHIRP|LORA|LFM": "CHIRP",
    "^AM|SSB|DSB|^[UL]SB": "AM",
    "FM|^PM$": "FM",
    "CARRIER|TONE": "CARRIER",
}


def spelling(label: str) -> str:
    """One spelling for names such as `16qam`, `QAM-16` and `QAM16`."""
    return re.sub(r"^(\d+)(\D+)$", r"\2\1", re.sub(r"[^A-Z0-9]", "", label.upper()))


def family_of(label: str) -> str:
    """The family of any class name, ours or another data set's; empty if it cannot be told."""
    words = (family for word, family in FAMILY_WORDS.items() if re.search(word, spelling(label)))
    return FAMILIES.get(label) or next(words, "")
