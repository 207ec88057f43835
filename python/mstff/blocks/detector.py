from mstff.blocks.runtime.messages import burst_pdu
from mstff.blocks.runtime.retuning import Retuning
from mstff.blocks.runtime.stream_sink import StreamSink
from mstff.detection.config import DEFAULTS, DetectorConfig
from mstff.inference.burst_extractor import BurstExtractor


class detector(StreamSink):
    """Find every signal in a wide band, and send each on as a centred, resampled burst."""

    def __init__(
        self,
        sample_rate: float,
        center_freq: float = 0.0,
        live: bool = False,
        threshold_db: float = DEFAULTS.threshold_db,
        min_duration_s: float = DEFAULTS.min_duration_s,
        min_bandwidth_hz: float = DEFAULTS.min_bandwidth_hz,
        hang_s: float | None = DEFAULTS.hang_s,
    ) -> None:
        config = DetectorConfig(threshold_db, min_duration_s, min_bandwidth_hz, hang_s)
        retuning = Retuning(sample_rate, center_freq)
        stage = BurstExtractor(retuning.initial.rate_hz, center_freq, config=config)
        super().__init__("detector", "bursts", retuning, stage, burst_pdu, live)
