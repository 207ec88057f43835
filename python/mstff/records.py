"""What the product says about a signal, in commands and blocks alike."""

from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

if TYPE_CHECKING:
    import numpy as np


class Parameters(dict[str, Any]):
    """Further measurements, as numbers or text, with units in the keys: `deviation_hz`.

    A dict that cannot change, since records share it and may be put in sets. `dict(parameters)`
    gives a copy that can.
    """

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("a record's parameters cannot change: copy them with dict()")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return Parameters, (dict(self),)


NO_PARAMETERS = Parameters()


class Detection(NamedTuple):
    """Where a signal was, before anyone has named it. The fields are as in `Record`."""

    track: int  # shared by the pieces of one signal
    final: bool
    start_s: float
    duration_s: float
    center_hz: float
    bandwidth_hz: float
    snr_db: float
    background: bool = False  # the whole band, which is usually just noise
    power_dbfs: float | None = None
    classify_len: int = 12_288  # samples that the network may read; with 0, earlier verdicts stand


class Record(NamedTuple):
    """A signal, or one piece of a long one. A measurement that is in doubt is None."""

    id: int  # shared by the pieces of one signal
    final: bool  # no more pieces follow
    start_s: float
    duration_s: float
    center_hz: float
    bandwidth_hz: float  # holds 99% of the power
    snr_db: float  # within that width
    label: str
    family: str
    confidence: float  # the probability that `name` is right
    power_dbfs: float | None = None  # against a full-scale tone
    symbol_rate_hz: float | None = None  # chips, if spread or Manchester; whole OFDM symbols
    parameters: dict[str, Any] = NO_PARAMETERS
    protocol: str | None = None  # confirmed in the samples

    @property
    def name(self) -> str:
        """The most specific answer: the class, or else the family."""
        return self.family if self.label == "unknown" and self.family != "UNKNOWN" else self.label


class Clip(Record):
    """A record that comes with its signal: centred, filtered and resampled to `rate_hz`."""

    samples: "np.ndarray"
    rate_hz: float
    tuned_hz: float  # the samples' 0 Hz, which stays as the pieces' measured centres wander

    @classmethod
    def of(
        cls, record: Record, samples: "np.ndarray", rate_hz: float, tuned_hz: float | None = None
    ) -> "Clip":
        """`record`, with complex `samples` at `rate_hz` around `tuned_hz`, or else its centre."""
        clip = cls(*record)
        clip.samples, clip.rate_hz = samples, rate_hz
        clip.tuned_hz = record.center_hz if tuned_hz is None else tuned_hz
        return clip
