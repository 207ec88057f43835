from mstff.blocks.runtime.messages import burst_pdu
from mstff.blocks.runtime.retuning import Retuning
from mstff.blocks.runtime.stream_sink import StreamSink
from mstff.inference.burst_extractor import BurstExtractor


class detector(StreamSink):
    """Find every signal in a wide band, and send each on as a centred, resampled burst."""

    def __init__(self, sample_rate: float, center_freq: float = 0.0, live: bool = False) -> None:
        retuning = Retuning(sample_rate, center_freq)
        stage = BurstExtractor(retuning.initial.rate_hz, center_freq)
        super().__init__("detector", "bursts", retuning, stage, burst_pdu, live)
