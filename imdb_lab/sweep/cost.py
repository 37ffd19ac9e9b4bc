"""Rough sizes of a run, to order runs, choose a number of workers and estimate times."""

import heapq
import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from imdb_lab import machine
from imdb_lab.config.schema import Settings
from imdb_lab.errors import LabError
from imdb_lab.store.records import RunRecord, stored_settings
from imdb_lab.training.progress import SCORED_PER_TRAINED, reviews_read

WORKER_BYTES = 1_200_000_000  # Python, TensorFlow and the corpus
LEAST_GROWTH_BYTES = 200_000_000
IMDB_CACHED_BYTES = 115_000_000
EVIDENCE_BYTES = 600_000_000
GATES = {"rnn": 1, "lstm": 4, "gru": 3}
STARTUP_SECONDS = 12
RECENT_RUNS = 200
REORDERED_PER_WORKER = 4
MEAN_REVIEW_TOKENS = 240
MEAN_REVIEW_PIECES = 300  # for a published model's tokenizer
# Published encoders are large enough for their time to follow from their arithmetic. This is one
# core of an AMD EPYC; it stands until a run has been timed here.
PUBLISHED_SECONDS_PER_WORK = 9e-11
LOADING_WORK, HEAD_STEP_WORK = 2e10, 1e7


def _weights_per_token(settings: Settings) -> int:
    """The weights that each token is multiplied by."""
    model = settings.model
    if model.kind == "cnn":
        inputs = model.embed_dim + (model.num_layers - 1) * model.units
        return model.filter_width * inputs * model.units
    if model.kind in GATES:
        per_layer = GATES[model.kind] * model.units * (model.units + model.embed_dim)
        return per_layer * model.num_layers * (1 + model.bidirectional)
    if model.kind == "mlp" or settings.is_linear:
        return 0
    # Where the cost is unknown, as for a student's own model, a transformer's stands in.
    inner = 4 * model.num_heads * model.head_size + 2 * model.ff_dim
    return model.num_blocks * model.embed_dim * inner


def _scores_per_token(settings: Settings, length: int) -> int:
    model = settings.model
    if not model.has_blocks:
        return 0
    full_blocks = model.num_blocks - (model.pools_by == "cls")
    return full_blocks * model.num_heads * min(length, model.window or length)


def _work_per_token(settings: Settings, length: int) -> int:
    model = settings.model
    attention = _scores_per_token(settings, length) * (2 * model.head_size + 16)
    return 300 * model.embed_dim + _weights_per_token(settings) + attention


def _pretraining_work(settings: Settings, reviews: int) -> float:
    row = settings.objective_row
    scale = _work_per_token(settings, settings.passage_length) if row.passages else 1
    return row.work * scale * settings.pretrain.epochs * reviews * MEAN_REVIEW_TOKENS


def work(settings: Settings, sizes: dict[str, int]) -> float:
    """In arbitrary units, roughly proportional to time among models of one kind."""
    if settings.published:
        return _published_work(settings, sizes)
    if "pretraining" in sizes:
        return _pretraining_work(settings, sizes["pretraining"])
    if settings.is_linear:
        return 3e6 * settings.model.ngrams * sum(sizes.values())
    trained, scored = _reviews_read(settings, sizes)
    per_token = _work_per_token(settings, settings.maxlen)
    if settings.objective_row.two_way:  # the classifier runs it too
        per_token *= int(settings.objective_row.work)
    return (
        min(settings.maxlen, MEAN_REVIEW_TOKENS)
        * per_token
        * (trained + scored / SCORED_PER_TRAINED)
    )


def _reviews_read(settings: Settings, sizes: dict[str, int]) -> tuple[float, float]:
    """In training steps, and in scoring."""
    trained, scored = zip(*reviews_read(settings, sizes).values(), strict=True)
    return sum(trained), sum(scored)


def _needs_gradients(settings: Settings) -> bool:
    """Through a published encoder's blocks. Evidence is learned below them."""
    return bool(settings.model.evidence) or not settings.pretrain.freeze


def _published_work(settings: Settings, sizes: dict[str, int]) -> float:
    # About the mean length of IMDB's reviews once they are cut to `maxlen`.
    tokens = MEAN_REVIEW_PIECES * math.tanh(settings.maxlen / MEAN_REVIEW_PIECES)
    per_review = tokens * _work_per_token(settings, settings.maxlen)
    if "pretraining" in sizes:
        return LOADING_WORK + per_review * sizes["pretraining"] / SCORED_PER_TRAINED
    trained, scored = _reviews_read(settings, sizes)
    if settings.shares_features:
        return LOADING_WORK + HEAD_STEP_WORK * trained / settings.train.batch_size
    return LOADING_WORK + per_review * (
        trained / (1 if _needs_gradients(settings) else SCORED_PER_TRAINED)
        + scored / SCORED_PER_TRAINED
    )


def data_memory(settings: Settings, texts: int, cached_bytes: int) -> int:
    """Bytes for a corpus, beyond what one of IMDB's size takes."""
    if settings.is_linear:  # most of its memory is the counts, which grow with the text
        return int(memory(settings) * max(cached_bytes / IMDB_CACHED_BYTES - 1, 0))
    # Ids are int32, and the training part's are held twice while they are stacked.
    needed = (texts + 2 * settings.self_training) * (4 * settings.maxlen * 1.7 + 300) + cached_bytes
    return int(max(needed - 2 * IMDB_CACHED_BYTES, 0))


def weights(settings: Settings) -> int:
    """Roughly how many a network has."""
    model = settings.model
    pooled = model.embed_dim * (settings.maxlen if model.pools_by == "flatten" else 1)
    head = model.hidden_dim * pooled
    if "hidden_dim" not in model.kind_row.uses:
        head = model.units * (pooled + (model.num_layers - 1) * model.units)
    return settings.vocab_size * model.embed_dim + _weights_per_token(settings) + head


def memory(settings: Settings) -> int:
    """Bytes that a worker needs for the model, and for a corpus of up to IMDB's size."""
    model = settings.model
    if settings.is_linear:
        return WORKER_BYTES * model.ngrams**2 // 3
    per_token = 3 * _scores_per_token(settings, settings.maxlen)
    per_token += 4 * _weights_per_token(settings) // model.embed_dim + 10 * model.embed_dim
    rows = max(settings.train.batch_size, settings.used_value("pretrain.batch_size") or 0)
    activations = rows * settings.maxlen * per_token
    if settings.published:  # measured: wide layers keep half as much, and frozen ones nothing
        activations //= 2 * (1 if _needs_gradients(settings) else max(model.num_blocks, 1))
    # Each weight also has a gradient, two moments, and copies for the checkpoint.
    numbers = 10 * weights(settings) + activations
    evidence = EVIDENCE_BYTES * bool(model.evidence) * (2 if settings.self_training else 1)
    return WORKER_BYTES + evidence + 4 * numbers


def default_workers(
    settings: Iterable[Settings],
    threads: int,
    data_bytes: int = 0,
    only_networks: bool = True,
    any_networks: bool = True,
) -> int:
    fit_in_memory = machine.free_memory() // (max(map(memory, settings)) + data_bytes)
    gpus, cores = len(machine.gpus()) if any_networks else 0, machine.cores() // threads
    return max(1, min(gpus if gpus and only_networks else max(gpus, cores), fit_in_memory))


def allowed_growth(workers: int) -> int:
    """Bytes that a worker may gain after its first run, before a new one takes its place.

    It keeps each model's traced steps, which saves time. Half of the spare memory is for that.
    """
    return max((machine.free_memory() // workers - WORKER_BYTES) // 2, LEAST_GROWTH_BYTES)


class Speeds:
    """Seconds per unit of work, as measured by earlier runs on this kind of processor."""

    def __init__(self, earlier: Iterable[RunRecord]) -> None:
        self._rates: dict[object, list[float]] = defaultdict(list)
        for record in itertools.islice(earlier, RECENT_RUNS):
            if record.environment.get("processor") == machine.processor():
                with suppress(LabError, KeyError):  # a newer or damaged record tells us nothing
                    self.add(record)

    def add(self, record: RunRecord) -> None:
        if record.status == "done" and any(record.sizes.values()):
            settings = stored_settings(record.settings)
            for likeness in self._likenesses(settings, record.sizes):
                self._rates[likeness].append(record.total_seconds / work(settings, record.sizes))

    def seconds(self, settings: Settings, sizes: dict[str, int]) -> float | None:
        for likeness in self._likenesses(settings, sizes):
            if rates := self._rates.get(likeness):
                return statistics.median(rates) * work(settings, sizes)
        if settings.published and not machine.gpus():
            return PUBLISHED_SECONDS_PER_WORK * work(settings, sizes)
        return None

    @staticmethod
    def _likenesses(settings: Settings, sizes: dict[str, int]) -> list[object]:
        """From the closest match to the loosest."""
        same = (settings.model, settings.maxlen, settings.train.precision)
        if settings.published:  # the lab's small models say little about these
            is_encoding = sizes.get("pretraining", not settings.shares_features)
            return [(*same, True), "published"] if is_encoding else []
        if "pretraining" in sizes:
            return [(settings.objective, settings.model.kind), None]
        return [same, (settings.model.kind, settings.is_toy), None]


def makespan(durations: Iterable[float], workers: int) -> float:
    """When the last run ends, if each goes to the first worker that is free."""
    busy_until = [0.0] * max(workers, 1)
    for duration in durations:
        heapq.heapreplace(busy_until, busy_until[0] + duration)
    return max(busy_until)


def ending_together(durations: list[float], workers: int) -> list[int]:
    """An order for the runs: the given one, but with the last few longest first if that ends
    sooner. Otherwise one long run could keep all the other workers waiting."""
    given = list(range(len(durations)))
    if workers < 2:
        return given
    orders = (
        given[:kept] + sorted(given[kept:], key=lambda index: -durations[index])
        for kept in range(len(given), max(len(given) - REORDERED_PER_WORKER * workers, 0) - 1, -1)
    )
    return min(orders, key=lambda order: makespan((durations[i] for i in order), workers))
