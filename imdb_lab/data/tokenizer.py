"""Text to tokens, tokens to ids, and ids to rows of one length."""

import json
import re
import string
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from imdb_lab.code.blame import place_of
from imdb_lab.config.offers import arguments_for, is_called_directly, load_callable
from imdb_lab.config.schema import BUILT_IN_SOURCES, Settings
from imdb_lab.data.corpus import CorpusInfo
from imdb_lab.errors import LabError
from imdb_lab.files import read_json, write_json

# The ids of `keras.datasets.imdb`: these four, then words by falling frequency.
PADDING, START, UNKNOWN, MASK = range(4)
SPECIAL_TOKENS = ("[PAD]", "[CLS]", "[UNK]", "[MASK]")
FIRST_WORD = len(SPECIAL_TOKENS)
SEPARATOR, SEPARATOR_TOKEN = FIRST_WORD, "[SEP]"  # only with `Settings.has_segments`
VOCABULARY_FORMAT = 1

SPACE = "▁"  # as a token, among characters

# For the linear models: words, and punctuation marks as words of their own.
TOKEN_PATTERN = r"[\w']+|[^\w\s]"
# Signs that stand inside words, and what becomes of them. U+02BC counts as a letter.
_INSIDE_WORDS = {
    r"(?<=\w)[\u2018\u2019\u055a](?=\w)": "'",
    r"(?<=[\u05d0-\u05ea])(\u05f3|[\u05f4\"](?=[\u05d0-\u05ea]))": "\u02bc",  # Hebrew
    r"(?<=[lL])\u00b7(?=[lL])": "\u02bc",  # Catalan
    r"[\u055b\u055c\u055e\u00ad\u2060]": "",  # Armenian stress marks; hints for breaking lines
    r"\u200b": " ",  # a space without width, as Thai and Khmer use
}
_PUNCTUATION_TO_SPACE = str.maketrans(dict.fromkeys(string.punctuation.replace("'", ""), " "))


def tokenize(text: str, characters: bool = False) -> list[str]:
    return list(text) if characters else text.lower().translate(_PUNCTUATION_TO_SPACE).split()


def tokenize_for(source: str, text: str) -> list[str]:
    """IMDB is split as Keras's copy is. Other texts may hold any script's punctuation."""
    if source not in BUILT_IN_SOURCES:
        text = unicodedata.normalize("NFC", text).translate(_other_punctuation())
    return tokenize(text, characters=source == "toy")


@cache
def _other_punctuation() -> dict[int, str]:
    marks = (code for code in range(128, 0x10000) if unicodedata.category(chr(code))[0] == "P")
    return dict.fromkeys(marks, " ") | {0x2019: "'"}  # a curly apostrophe


@cache
def _marks() -> str:
    """Vowel signs, accents and joiners. They belong to the letter before them."""
    signs = (chr(code) for code in range(0x300, 0x20000))
    return "".join(sign for sign in signs if unicodedata.category(sign)[0] == "M") + "\u200c\u200d"


@cache
def _with_marks(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.format(_marks()))


@dataclass(frozen=True)
class Tokenizer:
    """Splits a text as one run does."""

    source: str = "imdb"
    linear: bool = False
    characters: bool = False
    whole_words: bool = False  # in any script; see `whole_word_tokenizers`
    preprocess: Callable[[str], str] | None = None
    pieces: Callable[[str], list[str]] | None = None  # a published model's way of splitting

    @classmethod
    def of(cls, settings: Settings, data: CorpusInfo) -> Self:
        own = settings.own_code(["data.preprocess"])
        return cls(
            data.source,
            settings.is_linear,
            settings.used_value("data.tokens") == "characters",
            splits_whole_words(settings, data),
            _own_function(settings) if own else None,
        )

    def __call__(self, text: str) -> list[str]:
        text = self.preprocess(text) if self.preprocess else text
        if self.pieces:
            return self.pieces(text)
        if self.characters:
            text = SPACE.join(unicodedata.normalize("NFC", text).lower().split())
            return _with_marks(".[{}]*").findall(text)
        if self.whole_words:
            text = unicodedata.normalize("NFC", text)
            for sign, replacement in _INSIDE_WORDS.items():
                text = re.sub(sign, replacement, text)
        if not self.linear:
            return tokenize_for(self.source, text)
        if self.whole_words:
            return _with_marks(r"[\w'][\w'{}]*|[^\w\s]").findall(text.lower())
        return re.findall(TOKEN_PATTERN, text.lower())


def whole_word_tokenizers(source: str, texts: Iterable[str]) -> tuple[str, ...]:
    """Which of "neural" and "linear" would cut words of these texts apart without `whole_words`.

    Only they use it, so every other run keeps its tokens and its id.
    """
    others = [] if source in BUILT_IN_SOURCES else [text for text in texts if not text.isascii()]
    signs = set().union(*others)
    suspects = set(
        _marks() + "\u2018\u2019\u055a\u055b\u055c\u055e\u05f3\u05f4\u00b7\u00ad\u2060\u200b\u0130"
    )
    if not signs & suspects and not any("\u05d0" <= sign <= "\u05ea" for sign in signs):
        return ()
    return tuple(
        name
        for name, linear in (("neural", False), ("linear", True))
        for plain, whole in [
            (Tokenizer(source, linear), Tokenizer(source, linear, whole_words=True))
        ]
        if any(plain(text) != whole(text) for text in others)
    )


def splits_whole_words(settings: Settings, data: CorpusInfo) -> bool:
    family = "linear" if settings.is_linear else "neural"
    is_ours = settings.data.tokens == "words" and not settings.published
    return family in data.whole_words and is_ours


def _own_function(settings: Settings) -> Callable[[str], str]:
    target, reference = (
        load_callable(settings, "data.preprocess"),
        settings.value("data.preprocess"),
    )
    arguments = arguments_for(target, settings, "data.preprocess")
    is_direct = is_called_directly(target, settings, "data.preprocess")
    function = partial(target, **arguments) if is_direct else target(**arguments)

    def preprocess(text: str) -> str:
        result = function(text) if callable(function) else function
        if not isinstance(result, str):
            raise LabError(
                f"{place_of(reference)}: {reference.name} must take a text and return a text, but "
                f'it returned {type(result).__name__}. Join a list of words with " ".join(words).'
            )
        return result

    return preprocess


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]  # words[0] has the id FIRST_WORD
    characters: bool = False
    splitter: str = field(default="", repr=False)  # a published model's tokenizer, as JSON

    @cached_property
    def _splitter(self) -> Any:
        import tokenizers

        splitter = tokenizers.Tokenizer.from_str(self.splitter)
        splitter.no_padding()
        splitter.no_truncation()
        splitter.encode_special_tokens = True  # "[SEP]" in a review is just text
        return splitter

    def pieces(self, text: str) -> list[str]:
        """A published model's tokens: common words whole, and others in parts."""
        text = text.replace("<br />", " ").encode(errors="replace").decode()
        return list(self._splitter.encode(text, add_special_tokens=False).tokens)

    def splitting(self, tokenizer: Tokenizer) -> Tokenizer:
        """The tokenizer that gives this vocabulary's tokens."""
        return replace(tokenizer, pieces=self.pieces) if self.splitter else tokenizer

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words, FIRST_WORD)}

    def ids(self, tokens: Sequence[str]) -> np.ndarray:
        return np.array([self._ids.get(token, UNKNOWN) for token in tokens], dtype="int32")

    def token(self, token_id: int) -> str:
        if token_id < FIRST_WORD:
            return SPECIAL_TOKENS[token_id]
        return self.words[token_id - FIRST_WORD]

    def save(self, path: Path) -> None:
        published = {"splitter": self.splitter} if self.splitter else {}
        content = {"characters": self.characters, "words": self.words, **published}
        write_json(path, VOCABULARY_FORMAT, content)

    def as_array(self) -> np.ndarray:
        """To travel among a published model's weights."""
        return np.frombuffer(json.dumps([self.words, self.splitter]).encode(), dtype="uint8")

    @classmethod
    def from_array(cls, array: np.ndarray) -> Self:
        words, splitter = json.loads(array.tobytes())
        return cls(words, splitter=splitter)

    @classmethod
    def load(cls, path: Path) -> Self:
        content = read_json(path, VOCABULARY_FORMAT)
        if content is None:
            raise LabError(f"{path}: missing or damaged. Run the sweep again to rebuild it.")
        return cls(content["words"], content["characters"], content.get("splitter", ""))


@dataclass(frozen=True)
class Layout:
    """How a text is cut and padded to `maxlen` ids."""

    maxlen: int
    keep: str = "last"
    pad_front: bool = False
    start_first: bool = False  # the start token stands in column 0, whatever is cut or padded
    separator_last: bool = False

    @classmethod
    def of(cls, settings: Settings) -> Self:
        pools_cls = settings.model.pooling_row.first_token_only
        pools_cls |= "model.pooling" in settings.own_code()  # it may read the first token too
        pad_front, as_bert = not settings.model.mask_padding, settings.has_segments
        return cls(settings.maxlen, settings.data.keep, pad_front, pools_cls or as_bert, as_bert)

    def row(self, ids: np.ndarray) -> np.ndarray:
        """The start token and what survives of `ids`, padded: (maxlen,)."""
        row = np.full(self.maxlen, PADDING, dtype="int32")
        if self.start_first:
            row[0], free = START, row[1:]
        else:
            ids, free = np.concatenate([[START], ids]), row
        if len(ids) > (room := len(free) - self.separator_last):
            head = {"first": room, "last": 0, "both": room // 2}[self.keep]
            ids = np.concatenate([ids[:head], ids[len(ids) - (room - head) :]])
        if self.separator_last:
            ids = np.append(ids, SEPARATOR)
        offset = len(free) - len(ids) if self.pad_front else 0
        free[offset : offset + len(ids)] = ids
        return row

    def rows(self, texts: Sequence[np.ndarray]) -> np.ndarray:
        return np.stack([self.row(ids) for ids in texts])
