"""The paper's way: a language model reads signal tokens or a waterfall, and writes the answer."""

from collections.abc import Iterable, Sequence

from torch import Tensor

from mstff.classes import FAMILIES, UNKNOWN
from mstff.errors import InputError
from mstff.inference.observation import Observation
from mstff.inference.stage import Event
from mstff.inference.tuning import Tuning
from mstff.language import boxes, prompts
from mstff.language.words import has_number
from mstff.models import file, networks
from mstff.models.language import adapter as adapters
from mstff.models.language.network import Prompt, Reply, SignalLanguageModel
from mstff.query import Job
from mstff.records import Record

MAX_TOKENS = {"recognition": 24, "detection": 320, "grounding": 256}


def tokens_of(network: SignalLanguageModel, observation: Observation, view: boxes.View) -> Tensor:
    """The signal tokens, (tokens, width), of one view of an observation."""
    if view != "cells" or not network.regions:
        return prompts.signal_tokens(network, observation.view(view))
    (regions,) = network.regions.regions([observation.view(view)])
    signals = [observation.within(region.edges) for region in regions]
    return network.encode_regions([regions], [signals])[0]


class DirectAsker:
    """The arguments are those of `Asker`."""

    def __init__(self, adapter: str, device: str, backbone: str | None) -> None:
        packed = file.load(adapter, adapter=True)
        self._own_classes = packed.card.classes
        self.modality: str | None = packed.card.training.get("settings", {}).get("modality")
        """The only one that the adapter learnt from, if it was held to one."""
        place = networks.device_named("cuda" if device == "cuda" else "cpu")
        self.network = adapters.restore(packed, backbone).to(place)

    def write(self, asked: Sequence[Prompt], job: Job) -> list[Reply]:
        """The model's own reply to each prompt."""
        return self.network.reply(asked, MAX_TOKENS[job])

    def records(
        self, question: str, job: Job, stream: Iterable[Event], tuning: Tuning
    ) -> list[Record]:
        """A record for each signal that the model writes, about a `stream` under one `tuning`."""
        observation = Observation.of(stream, tuning)
        frame, network = observation.frame, self.network
        view = prompts.view_for(network, job)
        prompt = prompts.for_answer(
            question,
            frame if has_number(question) else None,
            self.modality or ("signal" if job == "recognition" else "both"),
            view,
            lambda: network.backbone.encode_image(observation.image()),
            lambda: tokens_of(network, observation, view),
        )
        (reply,) = self.write([prompt], job)
        if not (written := boxes.read(job, reply.text)):
            raise InputError(
                "cannot answer: the model's reply is malformed, so ask the measured way"
            )
        places: list[Sequence[float]] = []
        if job == "recognition":
            places.append(observation.strongest.detection[2:7])
        for (start, stop), (low, high) in map(frame.spans, written.boxes):
            snr_db = observation.snr_db((start, stop), (low, high))
            places.append((start, stop - start, (low + high) / 2, high - low, snr_db))
        records, known = [], self._own_classes
        for number, (start_s, duration_s, center_hz, bandwidth_hz, snr_db) in enumerate(places):
            label = written.labels[number] if written.labels else UNKNOWN
            records.append(
                Record(
                    id=number,
                    final=True,
                    start_s=start_s,
                    duration_s=duration_s,
                    center_hz=center_hz,
                    bandwidth_hz=bandwidth_hz,
                    snr_db=snr_db,
                    label=label if label in known else UNKNOWN,
                    family=known.get(label, FAMILIES[UNKNOWN]),
                    confidence=round(reply.probability, 4),
                )
            )
        return records
