"""Quantities as short text, for windows, reports and tables. What is not known is empty."""

import math

PREFIXES = ((1e9, "G"), (1e6, "M"), (1e3, "k"))
PARAMETER_UNITS = {"hz": "Hz", "s": "s", "db": "dB", "dbfs": "dBFS", "percent": "%"}


def prefixed(value: float | None, unit: str, digits: int = 3) -> str:
    """`value` to so many significant `digits`, as in `12.5 kHz`."""
    if value is None:
        return ""
    value = float(f"{value:.{digits}g}")
    scale, prefix = next((one for one in PREFIXES if abs(value) >= one[0]), (1, ""))
    return f"{value / scale:.{digits}g} {prefix}{unit}"


def frequency_unit(hertz: float) -> tuple[float, str]:
    """The unit in which radio people write this frequency: its size in Hz, and its name."""
    return (1e6, "MHz") if abs(hertz) >= 1e6 else (1e3, "kHz")


def decimals(step: float) -> int:
    """How many decimals tell apart values that are `step` apart."""
    return min(max(-math.floor(math.log10(max(step, 1e-12)) + 1e-9), 0), 9)


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20… or of their tenths that is at least `least`."""
    decade = 10.0 ** math.floor(math.log10(max(least, 1e-12)))
    return float(next(decade * k for k in (1, 2, 5, 10, 20) if decade * k >= least))


def frequency(hertz: float, width_hz: float) -> str:
    """The centre of something `width_hz` wide: to 100 Hz, or finer if it is narrow."""
    scale, unit = frequency_unit(hertz)
    return f"{hertz / scale:.{decimals(min(max(width_hz / 10, 1), 100) / scale)}f} {unit}"


def duration(seconds: float | None) -> str:
    """As in `820 µs`, `12.5 ms`, `3.2 s`, `14 min` or `8.5 h`."""
    if seconds is None:
        return ""
    steps = ((7200, 3600, "h"), (600, 60, "min"), (0.9995, 1, "s"), (0.9995e-3, 1e-3, "ms"))
    scale, unit = next((one[1:] for one in steps if seconds >= one[0]), (1e-6, "µs"))
    return f"{float(f'{seconds / scale:.3g}'):g} {unit}"


def decibels(value: float | None, unit: str = "dB") -> str:
    """To a whole decibel."""
    return "" if value is None else f"{round(value, 0) + 0.0:.0f} {unit}"


def parameter(key: str, value: object) -> tuple[str, str]:
    """A record's parameter as a title and a text: `deviation_hz` gives `Deviation`, `4.5 kHz`."""
    stem, _, suffix = key.rpartition("_")
    unit = PARAMETER_UNITS.get(suffix, "") if stem else ""
    title = (stem if unit else key).replace("_", " ").capitalize()
    if not isinstance(value, int | float) or isinstance(value, bool):
        return title, f"{value} {unit}".strip()
    if unit in ("Hz", "s"):
        return title, prefixed(value, unit, 4) if unit == "Hz" else duration(value)
    return title, f"{value:.4g} {unit}".strip()
