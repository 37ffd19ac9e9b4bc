"""Word vectors for the embedding to start from: word2vec's, or those of a user's file."""

from importlib.util import find_spec

import numpy as np

from imdb_lab.data.cache import CachedArrays, CachedCorpus, tokenized
from imdb_lab.data.dataset import build_vocabulary
from imdb_lab.data.pretraining.texts import PretrainingText, load_pretraining_text
from imdb_lab.data.splits import split
from imdb_lab.data.text.tokenizer import Tokenizer
from imdb_lab.data.text.vocabulary import FIRST_WORD, Vocabulary
from imdb_lab.errors import LabError
from imdb_lab.machine import Stopwatch
from imdb_lab.store.identity import RunSpec
from imdb_lab.store.records import PretrainingScores
from imdb_lab.store.runs import CHECKPOINT, VOCABULARY, RunFolder
from imdb_lab.training.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from imdb_lab.training.scoring import Pretrained
from imdb_lab.training.transfer import WORD_VECTORS

# Vectors from any source are centred and given this standard deviation. It is ten times that of a
# random start, so that the classifier's first steps don't wash them out.
SPREAD = 0.3
FIRST_RATES = {"skipgram": 0.025, "cbow": 0.05}  # word2vec's own
PIECES_PER_EPOCH = 8  # each ends in a checkpoint
# word2vec thins out the words that are commoner than this. On IMDB that is its usual threshold of
# 1 in 10,000; as a count, it leaves a small corpus something to read.
COMMON_COUNT = 1700
LONGEST_SENTENCE = 10_000  # gensim ignores the rest, so a longer text is given in pieces


def train_word_vectors(spec: RunSpec, folder: RunFolder) -> Pretrained:
    corpus, settings = CachedCorpus(spec.data), spec.settings
    if settings.objective == "none":
        watch = Stopwatch()
        tokens = tokenized(corpus.fingerprint, Tokenizer.of(settings, spec.data))
        vocabulary = build_vocabulary(tokens, split(corpus, settings)["train"], settings)
        file = CachedArrays(spec.pretraining_data)
        words, vectors = file.words(), file.vectors()
        coverage = len(set(words) & set(vocabulary.words)) / len(vocabulary.words)
        scores = PretrainingScores(train_seconds=watch.seconds(), coverage=coverage)
    else:
        text = load_pretraining_text(corpus, spec.pretraining_data, settings)
        vocabulary = text.vocabulary
        words, vectors, seconds = _word2vec(text, spec, folder)
        scores = PretrainingScores(
            train_seconds=seconds,
            reviews=len(text.reviews),
            tokens=text.tokens,
            removed=text.removed,
        )
    vocabulary.save(folder.path / VOCABULARY)
    table = _embedding_table(vocabulary, words, vectors, settings.vocab_size)
    return Pretrained({WORD_VECTORS: table}, scores, [], scores.train_seconds)


def _embedding_table(
    vocabulary: Vocabulary, words: list[str], vectors: np.ndarray, vocab_size: int
) -> np.ndarray:
    """(vocab_size, width). Tokens without a vector start small and random, as they always do."""
    table = np.random.RandomState(0).uniform(-0.05, 0.05, (vocab_size, vectors.shape[1]))
    ids = vocabulary.ids(words)
    known = vectors[ids >= FIRST_WORD]
    if len(known) < 2 or not (spread := (known - known.mean(axis=0)).std()):
        raise LabError("fewer than two words of the vocabulary have vectors of their own.")
    table[ids[ids >= FIRST_WORD]] = (known - known.mean(axis=0)) * (SPREAD / spread)
    return table.astype("float32")


def _word2vec(
    text: PretrainingText, spec: RunSpec, folder: RunFolder
) -> tuple[list[str], np.ndarray, float]:
    """Words, their vectors, and the seconds spent."""
    if find_spec("gensim") is None:
        raise LabError("skipgram and cbow need gensim. Install it, or use Python 3.13 or older.")
    from gensim.models import Word2Vec

    pretrain = spec.settings.pretrain
    model = Word2Vec(
        vector_size=spec.settings.model.embed_dim,
        sg=pretrain.objective == "skipgram",
        window=pretrain.context,
        negative=5,
        sample=COMMON_COUNT / max(text.tokens, 2 * COMMON_COUNT),
        min_count=1,
        workers=1,  # more would make the result depend on timing
        seed=spec.seed,
    )
    counts = np.bincount(np.concatenate(text.reviews))[FIRST_WORD:].tolist()
    model.build_vocab_from_freq(
        {word: n for word, n in zip(text.vocabulary.words, counts, strict=False) if n}
    )
    variables = [model.wv.vectors, model.syn1neg]
    state = load_checkpoint(folder.path / CHECKPOINT) or Checkpoint()
    for variable, value in zip(variables, state.variables, strict=False):
        variable[:] = value

    pieces = pretrain.epochs * PIECES_PER_EPOCH
    rates = np.linspace(FIRST_RATES[pretrain.objective], 1e-4, pieces + 1)
    for piece in range(state.step, pieces):
        folder.write_progress(piece / pieces)
        watch = Stopwatch()
        reviews = text.reviews[piece % PIECES_PER_EPOCH :: PIECES_PER_EPOCH]
        model.random = np.random.RandomState([spec.seed, piece])  # so that it resumes exactly
        sentences = _as_words(reviews, text.vocabulary)
        model.train(
            sentences,
            total_examples=max(len(sentences), 1),
            epochs=1,
            start_alpha=rates[piece],
            end_alpha=rates[piece + 1],
        )
        state.step, state.variables = piece + 1, variables
        state.total_seconds += watch.seconds()
        save_checkpoint(folder.path / CHECKPOINT, state)
    return model.wv.index_to_key, model.wv.vectors, state.total_seconds


def _as_words(reviews: list[np.ndarray], vocabulary: Vocabulary) -> list[list[str]]:
    words = np.array(vocabulary.words, dtype=object)
    whole = (words[ids[ids >= FIRST_WORD] - FIRST_WORD].tolist() for ids in reviews)
    return [
        review[start : start + LONGEST_SENTENCE]
        for review in whole
        for start in range(0, max(len(review), 1), LONGEST_SENTENCE)
    ]
