"""Running a variant's stored models on changed texts, or with a part of them switched off."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from imdb_lab.analysis.variant import VariantResult
from imdb_lab.data.batches import may_trim, trimmed
from imdb_lab.data.splits import fixed_order
from imdb_lab.data.text.vocabulary import PADDING, SEPARATOR, START
from imdb_lab.diagnosis import behaviour, heads
from imdb_lab.diagnosis.measures import average, changed_share, share
from imdb_lab.explain.readers import LinearReader, NeuralReader
from imdb_lab.explain.trained_run import each_model
from imdb_lab.store.diagnosis import (
    BEHAVIOUR,
    EVENNESS,
    HEAD_OFF,
    LIKENESS,
    SHUFFLED,
    UNIFORM,
    Measure,
)
from imdb_lab.usercode.blame import blamed

MOST_MODELS = 3  # a variant's first seeds; the texts are dealt out among them
TEXTS = 2000
FEWEST_TEXTS_PER_HEAD = 300  # the heads share TEXTS, so that many heads take no longer than two
PATTERN_SCORES = 6_000_000  # about as many attention weights as are looked at, for each model
MOST_PATTERN_TEXTS = 20


def probe(variant: VariantResult, texts: list[str], trust_code: bool) -> list[Measure]:
    """`texts` is the variant's test set."""
    runs, stored = variant.done[:MOST_MODELS], variant.predictions()
    labels, right = stored[1], stored[0].argmax(axis=2) == stored[1]
    sample, tally = fixed_order(len(texts))[:TEXTS], Tally()
    for index, run in enumerate(each_model(variant, runs, trust_code)):
        if len(rows := sample[index :: len(runs)]):
            dealt = Dealt([texts[row] for row in rows], labels[rows], right[index, rows], len(runs))
            with blamed():
                _probe_model(run.reader, dealt, tally)
                _test_behaviour(run.reader, variant, tally)
    return tally.measures()


class Dealt:
    """One model's share of the sampled test texts, and which it gets right as they are."""

    def __init__(
        self, texts: list[str], labels: np.ndarray, right: np.ndarray, models: int
    ) -> None:
        self.texts, self.labels, self.right, self.models = texts, labels, right, models

    def outcome(self, logits: np.ndarray) -> np.ndarray:
        """(2, texts): right now, and right as they were."""
        count = len(logits)
        return np.array([logits.argmax(axis=1) == self.labels[:count], self.right[:count]])


class Tally:
    """What each model gave, by probe and case."""

    def __init__(self) -> None:
        self.outcomes: dict[tuple[str, str], list[np.ndarray]] = defaultdict(list)
        self.values: dict[tuple[str, str], list[float]] = defaultdict(list)
        self.passes: dict[str, list[np.ndarray]] = defaultdict(list)
        self.skipped: dict[tuple[str, str], Measure] = {}

    def skip(self, why: str, *probes: str, case: str = "") -> None:
        for probe in probes:
            self.skipped[probe, case] = Measure(probe=probe, case=case, note=why)

    def measures(self) -> list[Measure]:
        return [
            *(changed_share(*key, *np.hstack(parts)) for key, parts in self.outcomes.items()),
            *(average(*key, np.array(values)) for key, values in self.values.items()),
            *(share(BEHAVIOUR, case, np.mean(rows, axis=0)) for case, rows in self.passes.items()),
            *self.skipped.values(),
        ]


def _probe_model(reader: LinearReader | NeuralReader, dealt: Dealt, tally: Tally) -> None:
    random = np.random.RandomState(0)
    if isinstance(reader, LinearReader):
        words = (reader.read(text).words for text in dealt.texts)
        texts = [" ".join(each[i] for i in random.permutation(len(each))) for each in words]
        logits = reader.model.logits(replace(reader.model, tokenizer=str.split).features(texts))
        tally.outcomes[SHUFFLED, ""].append(dealt.outcome(logits))
        return tally.skip("it has no attention", UNIFORM, HEAD_OFF, EVENNESS, LIKENESS)

    ids = reader.ids(dealt.texts)
    mixed = shuffled(ids, random, reader.settings.has_segments)
    tally.outcomes[SHUFFLED, ""].append(dealt.outcome(reader.logits_of_ids(mixed)))
    if not (layers := heads.attention_layers(reader.model)):
        why = "none of the lab's or Keras's" if reader.settings.has_own_layers else "no"
        return tally.skip(f"it has {why} attention", UNIFORM, HEAD_OFF, EVENNESS, LIKENESS)

    count = sum(layer.output_kernel.shape[0] for layer in layers)
    some = ids[: max(TEXTS // count, FEWEST_TEXTS_PER_HEAD) // dealt.models]
    for block, layer in enumerate(layers):
        for head in range(layer.output_kernel.shape[0]):
            with heads.zeroed([layer.output_kernel], head):
                outcome = dealt.outcome(reader.logits_of_ids(some))
            tally.outcomes[HEAD_OFF, heads.head_name(block, head, len(layers))].append(outcome)

    few = ids[: np.clip(PATTERN_SCORES // (count * ids.shape[1] ** 2), 2, MOST_PATTERN_TEXTS)]
    patterns = _patterns(reader, few)
    with heads.zeroed([weight for layer in layers for weight in layer.queries]):
        uniform = _patterns(reader, few)
        if len(uniform) != len(layers) or not all(heads.is_uniform(p) for b in uniform for p in b):
            why = "its attention doesn't come from a softmax of queries and keys alone"
            return tally.skip(why, UNIFORM, EVENNESS, LIKENESS)
        tally.outcomes[UNIFORM, ""].append(dealt.outcome(reader.logits_of_ids(ids)))
    for block, pairs in enumerate(zip(patterns, uniform, strict=True)):
        for pattern, level in zip(*pairs, strict=True):
            for head, value in enumerate(heads.evenness(pattern, level)):
                tally.values[EVENNESS, heads.head_name(block, head, len(layers))].append(value)
            if len(pattern) > 1:
                case = f"block {block}" * (len(layers) > 1)
                tally.values[LIKENESS, case].append(heads.likeness(pattern))
    if count == len(layers):
        tally.skip("it has one head", LIKENESS)


def shuffled(
    ids: np.ndarray, random: np.random.RandomState, has_separator: bool = False
) -> np.ndarray:
    """The words that survived cutting, in another order. Special tokens and padding stay."""
    rows = ids.copy()
    for row in rows:
        is_word = ~np.isin(row, [PADDING, START, *[SEPARATOR] * has_separator])
        row[is_word] = random.permutation(row[is_word])
    return rows


def _patterns(reader: NeuralReader, ids: np.ndarray) -> list[list[np.ndarray]]:
    """By block, then text: (heads, the queries that count, keys)."""
    from imdb_lab.networks.intermediates import activations

    ids = trimmed(ids, multiple=1) if may_trim(reader.settings) else ids
    steps = activations(reader.model, ids)
    blocks = [
        values.astype("float32")
        for name, values in steps.items()
        if name.endswith(".pattern") and values.shape[2:] == (ids.shape[1],) * 2
    ]
    patterns = [[p[:, row != PADDING] for p, row in zip(b, ids, strict=True)] for b in blocks]
    if patterns and reader.settings.model.pools_by == "cls":
        patterns[-1] = [pattern[:, :1] for pattern in patterns[-1]]  # nothing reads the others
    return patterns


def _test_behaviour(
    reader: LinearReader | NeuralReader, variant: VariantResult, tally: Tally
) -> None:
    if not behaviour.is_sentiment(variant.record.data):
        return tally.skip("its classes are not negative and positive", BEHAVIOUR)

    def is_known(text: str) -> bool:
        reading = reader.read(text)
        pairs = zip(reading.words, reading.known, strict=True)
        return all(known or not word.isalpha() for word, known in pairs)

    for skill, cases in behaviour.readable_cases(is_known).items():
        if len(cases) < behaviour.FEWEST_TEXTS:
            tally.skip("it doesn't know the English words of this test", BEHAVIOUR, case=skill)
        else:
            passed = behaviour.passes(cases, lambda texts: reader.logits(texts).argmax(axis=1))
            tally.passes[skill].append(passed)
