"""Can a small head regress a signal's box from BATok's frozen tokens, on scenes of one signal?

If it cannot, no language model can write boxes from those tokens. The same head on a coarse
waterfall shows what this many scenes are enough to learn. The last row is the shipped adapter's
time-frequency branch, which learnt from other scenes.
"""

import argparse

import numpy as np
import torch
from sklearn.linear_model import RidgeCV
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler
from timing import table

from mstff.dsp.cell_map import cell_map
from mstff.dsp.spectrogram import frame_powers
from mstff.inference.asker import ADAPTER
from mstff.inference.tokenizer import Tokenizer
from mstff.models import file
from mstff.models.language.regions import RegionEncoder
from mstff.simulation.scenes import Plan, make_scene

PLAN = Plan(rate_hz=1.0, length=1 << 16, signals=(1, 1), snr_db=(15, 30))
SIDE = 64  # of the coarse waterfall
TEST_SHARE = 0.2


def examples(count):
    """Tokens, the waterfall's two margins, cell maps, and boxes: middle, length, centre, width."""
    rng, tokenizer, rows = np.random.default_rng(0), Tokenizer(), []
    for _ in range(count):
        samples, (note,) = make_scene(PLAN, rng)
        power = frame_powers(samples, SIDE).reshape(SIDE, -1, SIDE).mean(1)
        margins = np.log(np.concatenate([power.mean(0), power.max(1)]))
        start, length, (low, high) = note[0] / PLAN.length, note[1] / PLAN.length, note[2:4]
        box = start + length / 2, length, (low + high) / 2, high - low
        rows.append((tokenizer(samples).ravel(), margins, cell_map(samples), box))
    return map(np.array, zip(*rows, strict=True))


def ious(given, wanted):
    (a_low, a_high), (b_low, b_high) = (
        (box[:, ::2] - abs(box[:, 1::2]) / 2, box[:, ::2] + abs(box[:, 1::2]) / 2)
        for box in (given, wanted)
    )
    both = (np.minimum(a_high, b_high) - np.maximum(a_low, b_low)).clip(0).prod(1)
    return both / ((a_high - a_low).prod(1) + (b_high - b_low).prod(1) - both)


def from_regions(maps):
    """The box of each map's likeliest region, which has no size if there is none."""
    adapter = file.load(ADAPTER, adapter=True)
    encoder = RegionEncoder(adapter.card.config["region_width"]).eval()
    own = {name: adapter.weights[f"regions.{name}"] for name in encoder.state_dict()}
    encoder.load_state_dict({name: torch.tensor(value) for name, value in own.items()})
    for one in maps:
        best = max(encoder.regions([one])[0], key=lambda region: region.probability, default=None)
        start, low, stop, high = best.edges if best else [0.5] * 4
        yield (start + stop) / 2, stop - start, (low + high) / 2 - 0.5, high - low


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=2500)
    tokens, margins, maps, boxes = examples(count := parser.parse_args().scenes)
    cut, scale = round(count * (1 - TEST_SHARE)), StandardScaler().fit(boxes)
    names = "middle", "duration", "centre", "width"
    row = table("Input, head", *(f"R², {name}" for name in names), "Boxes at IoU 0.5")

    def score(title, given):
        r2 = 1 - ((given - boxes[cut:]) ** 2).mean(0) / boxes[cut:].var(0)
        matched = np.mean(ious(given, boxes[cut:]) >= 0.5)
        row(title, *(f"{value:.2f}" for value in (*r2, matched)))

    for title, features in (("BATok's tokens", tokens), ("Waterfall's margins", margins)):
        features = StandardScaler().fit(features[:cut]).transform(features).astype(np.float32)
        heads = {
            "ridge": RidgeCV(np.logspace(-1, 5, 7), alpha_per_target=True),
            "MLP": MLPRegressor(hidden_layer_sizes=(128, 128), early_stopping=True, random_state=0),
        }
        for name, head in heads.items():
            head.fit(features[:cut], scale.transform(boxes[:cut]))
            score(f"{title}, {name}", scale.inverse_transform(head.predict(features[cut:])))
    score("Time-frequency branch", np.array([*from_regions(maps[cut:])]))


if __name__ == "__main__":
    main()
