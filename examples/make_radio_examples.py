"""Write the examples that need a radio. They come from one template, so change them here.

Usage: ./run python examples/make_radio_examples.py [FOLDER]
"""

import sys
from pathlib import Path

import yaml

# Its name, its block and that block's settings, its rate, its range in MHz, and its gains in dB.
RADIOS = {
    "rtlsdr": ("an RTL-SDR", "soapy_rtlsdr_source", "", "2.4e6", (24, 1766), (30, 49)),
    "hackrf": ("a HackRF", "soapy_hackrf_source", "", "10e6", (1, 6000), (24, 40)),
    "usrp": ("a USRP", "uhd_usrp_source", "0", "4e6", (70, 6000), (30, 76)),
}
TUNED = {"sample_rate": "samp_rate", "center_freq": "freq"}


def block(name, kind, x, y, /, **parameters):
    texts = {key: str(value) for key, value in parameters.items()}
    states = {"coordinate": [x, y], "rotation": 0, "state": "enabled"}
    return {"name": name, "id": kind, "parameters": texts, "states": states}


def flowgraph(name, title, description, blocks, wires, window=True):
    """The text of a .grc file. A wire is "block>block", with ":port" where that is not 0."""
    settings = {"id": f"mstff_{name}", "title": title, "description": description}
    settings["generate_options"] = "qt_gui" if window else "no_gui"
    settings["run_options"] = "prompt" if window else "run"
    options = block("", "", 8, 8, **settings, output_language="python")
    ends = [[(end + ":0").split(":")[:2] for end in wire.split(">")] for wire in wires.split()]
    whole = {
        "options": {key: options[key] for key in ("parameters", "states")},
        "blocks": blocks,
        "connections": [[*source, *sink] for source, sink in ends],
        "metadata": {"file_format": 1},
    }
    return yaml.safe_dump(whole, default_flow_style=None, sort_keys=False, width=100)


def receiver(radio, place):
    """A radio with sliders for its frequency and its gain, and a waterfall at `place`."""
    _, kind, channel, rate, (low, high), (gain, most) = RADIOS[radio]
    settings = {"samp_rate": "samp_rate", f"center_freq{channel}": "freq", f"gain{channel}": "gain"}
    if radio == "usrp":
        settings |= {"dev_addr": '"type=b200"', "sync": "none"}
    tuning = {"label": "Frequency (MHz)", "value": 433.92, "start": low, "stop": high, "step": 0.1}
    gains = {"label": "Gain (dB)", "value": gain, "start": 0, "stop": most, "step": 1}
    return [
        block("samp_rate", "variable", 260, 8, value=rate),
        block("freq_mhz", "variable_qtgui_range", 400, 8, **tuning, gui_hint="0,0,1,1"),
        block("gain", "variable_qtgui_range", 640, 8, **gains, gui_hint="0,1,1,1"),
        block("freq", "variable", 840, 8, value="freq_mhz * 1e6"),
        block("radio", kind, 16, 240, **settings),
        block("display", "mstff_waterfall", 760, 200, **TUNED, gui_hint=place),
    ]


def scan(radio):
    blocks = [
        *receiver(radio, "1,0,1,2"),
        block("scanner", "mstff_scanner", 400, 380, **TUNED, live=True),
        block("log", "mstff_log_sink", 760, 412, path="signals.csv"),
    ]
    wires = (
        "radio>scanner radio>display scanner:records>display:records scanner:records>log:records"
    )
    title = f"Scan with {RADIOS[radio][0]}"
    return flowgraph(f"scan_{radio}", title, "Labels every signal in the band.", blocks, wires)


def classify(radio):
    entry = {"label": "Channel (Hz)", "type": "real", "value": "433.92e6", "gui_hint": "0,2,1,1"}
    in_band = "channel_hz if abs(channel_hz - freq) < samp_rate / 2 else freq"
    shift = {
        "type": "ccf",
        "decim": "decimation",
        "taps": "firdes.low_pass(1, samp_rate, 0.45 * narrow_rate, 0.1 * narrow_rate)",
        "center_freq": "tuned_hz - freq",
        "samp_rate": "samp_rate",
    }
    narrow = {"sample_rate": "narrow_rate", "center_freq": "tuned_hz"}
    blocks = [
        *receiver(radio, "1,0,3,3"),
        block("channel_hz", "variable_qtgui_entry", 980, 8, **entry),
        block("tuned_hz", "variable", 1180, 8, value=in_band),
        block("decimation", "variable", 840, 90, value="int(samp_rate / 240e3)"),
        block("narrow_rate", "variable", 1180, 90, value="samp_rate / decimation"),
        block("choose", "blocks_msgpair_to_var", 1100, 240, target="channel_hz"),
        block("channel", "freq_xlating_fir_filter_xxx", 60, 440, **shift),
        block("no_radio_tags", "blocks_tag_gate", 380, 456),
        block("front_end", "mstff_front_end", 620, 456, **narrow),
        block("classifier", "mstff_classifier", 920, 424, **narrow),
        block("verdict", "mstff_verdict_display", 1200, 490, gui_hint="4,0,1,3"),
    ]
    wires = """
        radio>display display:freq>choose:inpair radio>channel channel>no_radio_tags
        no_radio_tags>front_end front_end>classifier classifier:records>verdict:records
        classifier:records>display:records
    """
    title = f"Classify a channel of {RADIOS[radio][0]}"
    about = "Names the strongest signal in 240 kHz. Double-click the waterfall to move there."
    return flowgraph(f"classify_{radio}", title, about, blocks, wires)


def examples():
    """The text of each file, by its name."""
    scans = {f"scan_{radio}.grc": scan(radio) for radio in RADIOS}
    return {**scans, "classify_rtlsdr.grc": classify("rtlsdr")}


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    for name, text in examples().items():
        (folder / name).write_text(text)
