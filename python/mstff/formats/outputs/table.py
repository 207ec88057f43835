"""Records as the lines of a table, for a terminal."""

from mstff.records import Record

HEADER = (
    "   id   start s  length s        centre Hz     width Hz  SNR dB"
    "  family   label     confidence    dBFS        baud  protocol      details"
)


def printable(name: str) -> str:
    """`name`, quoted if it could steer the terminal. Users name classes and protocols."""
    return name if name.isprintable() else repr(name)


def row(r: Record) -> str:
    """A line of the table under HEADER. What was not measured is a dash."""
    place = f"{r.start_s:9.4f} {r.duration_s:9.4f} {r.center_hz:16,.0f} {r.bandwidth_hz:12,.0f}"
    power = "-" if r.power_dbfs is None else f"{r.power_dbfs:.1f}"
    verdict = f"{r.family:8} {printable(r.label):9} {r.confidence:10.2f}"
    baud = "-" if r.symbol_rate_hz is None else _figure(r.symbol_rate_hz)
    details = [f"{key}={_figure(value)}" for key, value in r.parameters.items()]
    line = (
        f"{r.id:5} {place} {r.snr_db:7.1f}  {verdict} {power:>7} {baud:>11}  "
        f"{printable(r.protocol or '-'):13} {' '.join(details)}"
    )
    return f"{line.rstrip()}{'' if r.final else '  goes on'}\n"


def _figure(value: object) -> str:
    if not isinstance(value, int | float):
        return printable(str(value))
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
