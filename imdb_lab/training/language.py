"""Pretraining an encoder to predict tokens: masked, causal or denoise."""

import math

import numpy as np
from scipy.special import log_softmax

from imdb_lab.config.schema import TrainSettings
from imdb_lab.data.batches import chunks
from imdb_lab.data.cache import CachedCorpus
from imdb_lab.data.passages import Exercise, cut_passages, join_reviews, make_exercise
from imdb_lab.data.pretraining_text import PretrainingText, load_pretraining_text
from imdb_lab.data.tokenizer import FIRST_WORD
from imdb_lab.files import atomic
from imdb_lab.machine import Stopwatch
from imdb_lab.models.language_model import LanguageModel
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.records import PretrainingScores
from imdb_lab.store.runs import MODEL, VOCABULARY, RunFolder
from imdb_lab.training.loop import fit, last
from imdb_lab.training.neural import seeded
from imdb_lab.training.scoring import Pretrained
from imdb_lab.training.steps import Inputs, Steps, build_steps
from imdb_lab.training.transfer import weights_by_layer

NEGATIVES = 128
HELD_OUT_PLACES = 20_000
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
        self.held_out = self._held_out(join_reviews(text.validation, self.settings.objective))

    def _exercise(
        self, stream: np.ndarray, starts: np.ndarray, random: np.random.RandomState
    ) -> Exercise:
        passages = cut_passages(stream, starts, self.length)
        return make_exercise(self.settings.objective, passages, self.settings.vocab_size, random)

    def _count_targets(self, ids_in_use: int) -> np.ndarray:
        """The unigram model: each class's share of the targets, smoothed by one count."""
        counts, random = np.ones(self.settings.vocab_size + 1), np.random.RandomState(0)
        counts[ids_in_use:-1] = 1e-6  # a small corpus leaves ids without a word
        row = self.settings.objective_row
        if not row.causal and not row.decoder:  # any token can be one, so all are counted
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

    def validate(self) -> tuple[float, float]:
        losses, right = [], []
        for inputs, targets in self.held_out:
            logits = self.steps.logits(inputs)
            losses.append(-log_softmax(logits, axis=1)[np.arange(len(targets)), targets])
            right.append(logits.argmax(axis=1) == targets)
        return float(np.concatenate(losses).mean()), float(np.concatenate(right).mean())

    def unigram_loss(self) -> float:
        targets = np.concatenate([exercise.targets for exercise in self.held_out])
        return float(-np.log(self.unigram[targets]).mean())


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
    )
    steps = build_steps(model, train, settings)
    task = TokenPrediction(text, steps, spec)
    model.token_logits.bias.assign(np.log(task.unigram))  # it starts as the unigram model
    preparing = watch.seconds()
    fitted = fit(steps, task, train, folder, last)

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
    )
    weights = weights_by_layer(model.encoder_layers(), settings)
    return Pretrained(weights, scores, fitted.history, preparing + fitted.total_seconds)
