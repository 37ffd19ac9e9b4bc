"""Text to tokens."""

import inspect
import re
import string
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Self

from imdb_lab.config.offers import arguments_for, is_called_directly, load_callable
from imdb_lab.config.schema import BUILT_IN_SOURCES, Settings
from imdb_lab.data.corpus import CorpusInfo
from imdb_lab.data.text.vocabulary import Vocabulary
from imdb_lab.errors import LabError
from imdb_lab.usercode.blame import place_of
from imdb_lab.usercode.following import inside
from imdb_lab.usercode.loading import own_randomness

SPACE = "▁"  # as a token, among characters
UNLESS_CUT = " unless cut"

# Words, and punctuation marks as words of their own.
TOKEN_PATTERN = r"[\w']+|[^\w\s]"
# Signs that stand inside words, and what becomes of them. U+02BC counts as a letter.
_INSIDE_WORDS = {
    r"(?<=\w)[\u2018\u2019\u055a](?=\w)": "'",
    r"(?<=[\u05d0-\u05ea])(\u05f3|[\u05f4\"](?=[\u05d0-\u05ea]))": "\u02bc",  # Hebrew
    r"(?<=[lL])\u00b7(?=[lL])": "\u02bc",  # Catalan
    r"[\u055b\u055c\u055e\u00ad\u2060]": "",  # Armenian stress marks; hints for breaking lines
    r"\u200b": " ",  # a space without width, as Thai and Khmer use
}
# The letters of scripts that put no spaces between words: Thai, Lao, Tibetan, Burmese and Khmer,
# Japanese kana, and Chinese characters.
_UNSPACED = (
    "[\u0e01-\u0eff\u0f40-\u0fbc\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc\uff66-\uff9f"
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
)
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
    linear: bool = False  # the linear models' way, in which punctuation marks are tokens
    characters: bool = False
    whole_words: bool = False  # in any script; see `whole_word_tokenizers`
    preprocess: Callable[[str], str] | None = None
    pieces: Callable[[str], list[str]] | None = None  # a published model's way of splitting
    mixed: bool = False  # characters in the scripts without spaces, and words in the others
    unless_cut: bool = False  # words after all, in a text that `preprocess` cuts into words

    @classmethod
    def of(cls, settings: Settings, data: CorpusInfo) -> Self:
        own = settings.own_code(["data.preprocess"])
        tokens = tokens_of(settings, data)
        return cls(
            data.source,
            settings.keeps_punctuation,
            tokens.startswith("characters"),
            splits_whole_words(settings, data),
            _own_function(settings) if own else None,
            mixed=tokens.startswith("mixed"),
            unless_cut=tokens.endswith(UNLESS_CUT),
        )

    def suited_to(self, vocabulary: Vocabulary) -> Self:
        return replace(self, pieces=vocabulary.pieces) if vocabulary.splitter else self

    def __call__(self, text: str) -> list[str]:
        before, text = text, self.preprocess(text) if self.preprocess else text
        if self.unless_cut and _word_count(text) > 1.5 * _word_count(before):
            return Tokenizer(self.source, self.linear, whole_words=self.whole_words)(text)
        if self.pieces:
            return self.pieces(text)
        if self.characters:
            text = SPACE.join(unicodedata.normalize("NFC", text).lower().split())
            return _with_marks(".[{}]*").findall(text)
        if self.whole_words:
            text = unicodedata.normalize("NFC", text)
            for sign, replacement in _INSIDE_WORDS.items():
                text = re.sub(sign, replacement, text)
        if self.mixed:
            text = _with_marks(_UNSPACED + "[{}]*").sub(r" \g<0> ", text)
        if not self.linear:
            return tokenize_for(self.source, text)
        if self.whole_words:
            return _with_marks(r"[\w'][\w'{}]*|[^\w\s]").findall(text.lower())
        return re.findall(TOKEN_PATTERN, text.lower())


def _word_count(text: str) -> int:
    return len(tokenize_for("own", text))


def tokens_of(settings: Settings, data: CorpusInfo) -> str:
    """What `data.tokens` comes to. A student's own function may put the spaces in itself."""
    if settings.data.tokens != "auto":
        return settings.used_value("data.tokens") or "words"
    if settings.published or data.auto_tokens == "words":
        return "words"
    return data.auto_tokens + UNLESS_CUT * bool(settings.own_code(["data.preprocess"]))


def suited_tokens(texts: Sequence[str]) -> str:
    """One of "words", "characters" and "mixed", by where the training texts have spaces."""
    sample = [text for text in texts[:: len(texts) // 2000 + 1] if text]
    words = [tokenize_for("own", text) for text in sample]
    letters = sum(len(word) for text in words for word in text)
    unspaced = [len(re.findall(_UNSPACED, text)) for text in sample]
    # Chinese that is cut into words has a space after every second letter, Thai every fifth.
    gaps = len(re.findall(rf"{_UNSPACED}[ \u3000\u200b](?={_UNSPACED})", "\n".join(sample)))
    if gaps < 0.15 * sum(unspaced) and sum(map(bool, unspaced)) > 0.05 * len(sample):
        if sum(unspaced) > 0.8 * letters:
            return "characters"
        if sum(unspaced) > 0.02 * letters:
            return "mixed"
    is_one_word = sum(len(text) == 1 for text in words) > 0.9 * len(sample)  # names, or DNA
    return "characters" if is_one_word else "words"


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
    family = "linear" if settings.keeps_punctuation else "neural"
    is_ours = tokens_of(settings, data) != "characters" and not settings.published
    return family in data.whole_words and is_ours


def _own_function(settings: Settings) -> Callable[[str], str]:
    target, reference = (
        load_callable(settings, "data.preprocess"),
        settings.value("data.preprocess"),
    )
    arguments = arguments_for(target, settings, "data.preprocess")
    is_direct = is_called_directly(target, settings, "data.preprocess")
    with inside(reference), own_randomness(0):
        function = partial(target, **arguments) if is_direct else target(**arguments)
    if isinstance(function, str) and inspect.signature(target).parameters:  # its text has a default
        function = partial(target, **arguments)

    def preprocess(text: str) -> str:
        # Seeded by the text, so that pretraining, training and `predict` all see the same words.
        with inside(reference), own_randomness(zlib.crc32(text.encode(errors="replace"))):
            result = function(text) if callable(function) else function
        if not isinstance(result, str):
            raise LabError(
                f"{place_of(reference)}: {reference.name} must take a text and return a text, but "
                f'it returned {type(result).__name__}. Join a list of words with " ".join(words).'
            )
        return result

    return preprocess
