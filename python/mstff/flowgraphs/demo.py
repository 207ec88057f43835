"""The demo flowgraph: transmitter, impaired channel, scanner."""

from collections.abc import Callable

from gnuradio import channels, gr

import mstff.blocks
from mstff.blocks.runtime.base import run
from mstff.records import Record

PROGRAMME = ("BPSK", "QPSK", "QAM16", "OOK", "GFSK", "4FSK", "OFDM", "LORA", "NBFM", "AM-SSB")
RATE_HZ = 1e6
WIDTH = 0.1
BURST_LEN, GAP_LEN = 60_000, 290_000


def run_demo(on_record: Callable[[int, Record], object], snr_db: float, seed: int) -> None:
    """Each record comes with the place in `PROGRAMME` of what was last sent at its time."""

    def forward(record: Record) -> None:
        middle = (record.start_s + record.duration_s / 2) * RATE_HZ
        on_record(min(int(middle / (BURST_LEN + GAP_LEN)), len(PROGRAMME) - 1), record)

    source = mstff.blocks.transmitter(PROGRAMME, WIDTH, BURST_LEN, GAP_LEN, False, seed)
    channel = channels.channel_model(
        noise_voltage=(10 ** (-snr_db / 10) / WIDTH) ** 0.5,
        frequency_offset=0.13,
        epsilon=1.00005,
        taps=[1, 0, 0.15j, 0, -0.05],
        noise_seed=seed + 1,
    )
    scanner, sink = mstff.blocks.scanner(RATE_HZ), mstff.blocks.record_sink(forward)
    flowgraph = gr.top_block()
    flowgraph.connect(source, channel, scanner)
    flowgraph.msg_connect(scanner, "records", sink, "records")
    run(flowgraph, (source, scanner, sink))
