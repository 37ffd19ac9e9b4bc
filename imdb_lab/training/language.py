"""Pretraining an encoder to predict tokens: masked, causal, denoise or elmo."""

import math

import numpy as np
from keras import ops
from scipy.special import log_softmax

from imdb_lab.config.schema import TrainSettings
from imdb_lab.data.batches import chunks
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.pretraining.exercises import (
    Exercise,
    cut_passages,
    join_reviews,
    make_exercise,
    next_sentence,
    rebuilding,
)
from imdb_lab.data.pretraining.texts import PretrainingText, load_pretraining_text
from imdb_lab.data.text.vocabulary import FIRST_WORD
from imdb_lab.files import atomic
from imdb_lab.machine import Stopwatch
from imdb_lab.networks.language_model import LanguageModel
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.records import PretrainingScores
from imdb_lab.store.runs import MODEL, VOCABULARY, RunFolder
from imdb_lab.training.loop import fit
from imdb_lab.training.scoring import Pretrained
from imdb_lab.training.steps import Inputs, Steps, build_steps, seeded
from imdb_lab.training.transfer import weights_by_layer

NEGATIVES = 128
HELD_OUT_PLACES = 20_000
REBUILT_WORDS = 4000  # at each length
HELD_OUT_BATCH_TOKENS = 256  # a full softmax needs 80 kB a place


class TokenPrediction:
    """The task of predicting tokens. Validation uses the full softmax, training a sampled one."""

    section = "pretrain"

    def __init__(self, text: PretrainingText, steps: Steps, spec: RunSpec) -> None:
        self.steps, self.settings, self.seed = steps, spec.settings, spec.seed
        self.length = spec.settings.passage_length
        self.batch_size = spec.settings.pretrain.batch_size
        self.stream = join_reviews(text.reviews, self.settings.objective)
        self.steps_per_epoch = math.ceil(len(self.stream) / (self.length * self.batch_size))
        self._epoch, self._starts = -1, np.empty((0, self.batch_size), int)
        self.unigram = self._count_targets(FIRST_WORD + len(text.vocabulary.words))
        # Flattened as in word2vec, so that rare words are drawn now and then.
        self._chances = self.unigram**0.75 / np.sum(self.unigram**0.75)
        self._cumulative = np.cumsum(self._chances)[:-1]
        self._held_out_stream = join_reviews(text.validation, self.settings.objective)
        self.held_out = self._held_out(self._held_out_stream)

    def _exercise(
        self, stream: np.ndarray, starts: np.ndarray, random: np.random.RandomState
    ) -> Exercise:
        passages = cut_passages(stream, starts, self.length)
        if self.settings.has_segments:
            others = cut_passages(
                stream, random.randint(len(stream), size=len(starts)), self.length
            )
            return next_sentence(passages, others, self.settings.vocab_size, random)
        return make_exercise(self.settings.objective, passages, self.settings.vocab_size, random)

    def _count_targets(self, ids_in_use: int) -> np.ndarray:
        """The unigram model: each class's share of the targets, smoothed by one count."""
        counts, random = np.ones(self.settings.vocab_size + 1), np.random.RandomState(0)
        counts[ids_in_use:-1] = 1e-6  # a small corpus leaves ids without a word
        if self.settings.objective == "masked":
            np.add.at(counts, self.stream, 1)
        else:
            for starts in chunks(np.arange(0, len(self.stream), self.length), self.batch_size):
                np.add.at(counts, self._exercise(self.stream, starts, random).targets, 1)
        return counts / counts.sum()

    def _held_out(self, stream: np.ndarray) -> list[Exercise]:
        random, exercises, places = np.random.RandomState(0), list[Exercise](), 0
        starts = random.permutation(np.arange(0, len(stream), self.length))
        for batch in chunks(starts, max(HELD_OUT_BATCH_TOKENS // self.length, 1)):
            if places < HELD_OUT_PLACES:
                exercises.append(self._exercise(stream, batch, random))
                places += len(exercises[-1].targets)
        return exercises

    def batch(self, step: int) -> tuple[Inputs, np.ndarray]:
        epoch, index = divmod(step, self.steps_per_epoch)
        if epoch != self._epoch:
            random = np.random.RandomState([self.seed, epoch])
            order = random.permutation(self.steps_per_epoch * self.batch_size)
            starts = order * self.length + random.randint(self.length)
            self._epoch, self._starts = epoch, starts.reshape(-1, self.batch_size)
        random = np.random.RandomState([self.seed, epoch, index + 1])
        inputs, targets = self._exercise(self.stream, self._starts[index], random)
        negatives = np.searchsorted(self._cumulative, random.random(NEGATIVES)).astype("int32")
        log_expected = np.log(NEGATIVES * self._chances[negatives]).astype("float32")
        sampled = {"targets": targets, "negatives": negatives, "log_expected": log_expected}
        return inputs | sampled, np.zeros_like(targets)

    def validate(self) -> dict[str, float]:
        losses, right = [], []
        for inputs, targets in self.held_out:
            logits = self.steps.logits(inputs)
            losses.append(-log_softmax(logits, axis=1)[np.arange(len(targets)), targets])
            right.append(logits.argmax(axis=1) == targets)
        loss, accuracy = (float(np.concatenate(part).mean()) for part in (losses, right))
        return {"val_loss": loss, "val_accuracy": accuracy}

    def unigram_loss(self) -> float:
        targets = np.concatenate([exercise.targets for exercise in self.held_out])
        return float(-np.log(self.unigram[targets]).mean())

    def next_sentence_accuracy(self, model: LanguageModel) -> float:
        ids, is_next = (
            np.concatenate([exercise.inputs[name] for exercise in self.held_out])
            for name in ("ids", "is_next")
        )
        first = [model.body({"ids": rows})[:, 0] for rows in chunks(ids, self.batch_size)]
        logits = ops.convert_to_numpy(model.next_sentence(ops.concatenate(first)))
        return float(np.mean(logits.argmax(axis=1) == is_next))

    def reconstruction(self) -> dict[int, float]:
        """By passage length, the share of words that the decoder gets right, given those before."""
        longest, random, shares = max(self.length - 3, 1), np.random.RandomState(0), {}
        for length in sorted({*(2**n for n in range(longest.bit_length() - 1)), longest}):
            starts = random.randint(len(self._held_out_stream), size=-(-REBUILT_WORDS // length))
            right = []
            for batch in chunks(starts, max(HELD_OUT_BATCH_TOKENS // length, 1)):
                text = cut_passages(self._held_out_stream, batch, length - 1)
                inputs, _ = rebuilding(text, self.settings.vocab_size, random)
                logits = self.steps.logits({k: v.astype("int32") for k, v in inputs.items()})
                right.append(logits.argmax(axis=1).reshape(len(text), -1)[:, :-1] == text)
            shares[length] = float(np.concatenate(right).mean())
        return shares


def train_language_model(spec: RunSpec, folder: RunFolder) -> Pretrained:
    settings, watch = spec.settings, Stopwatch()
    text = load_pretraining_text(CachedCorpus(spec.data), spec.pretraining_data, settings)
    with seeded(spec):
        model = LanguageModel(settings.used())
    train = TrainSettings(
        epochs=settings.pretrain.epochs,
        learning_rate=settings.pretrain.learning_rate,
        schedule="linear",
        warmup=0.03,
        average=False,  # the rate falls to 0, which steadies the last weights as well
        checkpoint="last",
    )
    steps = build_steps(model, train, settings)
    task = TokenPrediction(text, steps, spec)
    model.token_logits.bias.assign(np.log(task.unigram))  # it starts as the unigram model
    preparing = watch.seconds()
    fitted = fit(steps, task, train, folder)

    with atomic(folder.path / MODEL) as partial:
        model.save(partial)
    text.vocabulary.save(folder.path / VOCABULARY)
    scores = PretrainingScores(
        train_seconds=fitted.chosen.seconds,
        reviews=len(text.reviews),
        tokens=text.tokens,
        removed=text.removed,
        held_out_loss=fitted.chosen.val_loss,
        unigram_loss=task.unigram_loss(),
        next_sentence_accuracy=task.next_sentence_accuracy(model)
        if settings.has_segments
        else None,
        reconstruction=task.reconstruction() if settings.objective_row.decoder else {},
    )
    weights = weights_by_layer(model.encoder_layers(), settings)
    return Pretrained(weights, scores, fitted.history, preparing + fitted.total_seconds)
