from mstff.blocks.clip_sink import clip_sink
from mstff.blocks.runtime.messages import record_pdu
from mstff.blocks.runtime.retuning import Retuning
from mstff.blocks.runtime.stream_sink import StreamSink
from mstff.classification.classifier import SIGNAL_MODEL
from mstff.detection.config import DEFAULTS, DetectorConfig
from mstff.inference.scanner import Scanner


class scanner(StreamSink):
    """Find and name every signal in a wide band: `detector` and `burst_classifier` in one."""

    def __init__(
        self,
        sample_rate: float,
        center_freq: float = 0.0,
        model: str = SIGNAL_MODEL,
        device: str = "onnx",
        strongest: bool = False,
        live: bool = False,
        keep_samples: bool = False,
        threshold_db: float = DEFAULTS.threshold_db,
        min_duration_s: float = DEFAULTS.min_duration_s,
        min_bandwidth_hz: float = DEFAULTS.min_bandwidth_hz,
        hang_s: float | None = DEFAULTS.hang_s,
    ) -> None:
        config = DetectorConfig(threshold_db, min_duration_s, min_bandwidth_hz, hang_s)
        retuning = Retuning(sample_rate, center_freq)
        stage = Scanner(
            retuning.initial.rate_hz,
            center_freq,
            model,
            device,
            strongest,
            keep_samples,
            config=config,
            sheds=self._sheds,
        )
        super().__init__("scanner", "records", retuning, stage, record_pdu, live)
        self._scanner = stage

    def start(self) -> bool:
        if any(isinstance(block, clip_sink) for block in self.downstream()):
            self._scanner.keep_samples()  # only then, as it takes time and memory
        return super().start()

    def _sheds(self, signals: int) -> bool:
        return bool(self.backlog and self.backlog.sheds(signals))
