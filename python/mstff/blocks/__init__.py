"""GNU Radio blocks. They move samples, tags and messages; the work is done in `mstff.inference`."""

from mstff.blocks.annotation_sink import annotation_sink
from mstff.blocks.ask import ask
from mstff.blocks.burst_classifier import burst_classifier
from mstff.blocks.burst_tokenizer import burst_tokenizer
from mstff.blocks.channel import channel
from mstff.blocks.classifier import classifier
from mstff.blocks.clip_sink import clip_sink
from mstff.blocks.dataset_sink import dataset_sink
from mstff.blocks.detector import detector
from mstff.blocks.front_end import front_end
from mstff.blocks.iq_window import iq_window
from mstff.blocks.json_publisher import json_publisher
from mstff.blocks.log_sink import log_sink
from mstff.blocks.record_printer import record_printer
from mstff.blocks.record_sink import record_sink
from mstff.blocks.recording_source import recording_source
from mstff.blocks.scanner import scanner
from mstff.blocks.token_display import token_display
from mstff.blocks.tokenizer import tokenizer
from mstff.blocks.transmitter import transmitter
from mstff.blocks.verdict_display import verdict_display
from mstff.blocks.waterfall import waterfall

__all__ = [
    "annotation_sink",
    "ask",
    "burst_classifier",
    "burst_tokenizer",
    "channel",
    "classifier",
    "clip_sink",
    "dataset_sink",
    "detector",
    "front_end",
    "iq_window",
    "json_publisher",
    "log_sink",
    "record_printer",
    "record_sink",
    "recording_source",
    "scanner",
    "token_display",
    "tokenizer",
    "transmitter",
    "verdict_display",
    "waterfall",
]
