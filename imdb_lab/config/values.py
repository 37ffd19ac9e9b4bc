"""Checking one written key or value against the schema, and describing what it allows."""

import math
import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ValidationError

from imdb_lab.config.located import Blank, Located
from imdb_lab.config.offers import ALIASES, NO_CALLBACKS
from imdb_lab.config.paths import find_code, find_model, find_path, is_path
from imdb_lab.config.schema import CODE_KEYS, FIELDS, OPTIONS, SECTIONS, frozen, is_own, is_setting
from imdb_lab.config.spelling import NOTHING
from imdb_lab.shipped_files import manual

BOUNDS = {
    "minimum": "from",
    "exclusiveMinimum": "above",
    "maximum": "up to",
    "exclusiveMaximum": "below",
}
TYPE_NAMES = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "text",
    "null": "none",
}
FORMATS = {
    "path": "a path",
    "code": "your own file.py:Name",
    "model": "a Hugging Face name or a folder",
}
# Names from the keras.io example and from habit, which spelling alone would not find.
OTHER_NAMES = {
    "lr": "train.learning_rate",
    "seed": "seeds",
    "rate": "model.dropout",
    "key_dim": "model.head_dim",
    "patience": "train.early_stopping",
    "kernel_size": "model.filter_width",
    "filters": "model.units",
    "scheduler": "train.schedule",
    "lr_schedule": "train.schedule",
    "skip_connections": "model.residual",
}
# Values that people try, and what the lab calls them.
OTHER_VALUES = {
    ("model.pooling", "none"): "flatten",
    ("model.pooling", "avg"): "average",
    ("model.pooling", "mean"): "average",
    ("model.positional", "rope"): "rotary",
    ("model.block", "none"): "model.num_blocks: 0",
}
# Guesses that another setting answers.
ADVICE = {
    "adamw": "For AdamW, keep train.optimizer: adam, and set train.weight_decay, such as 0.01.",
    "bi-?(lstm|gru|rnn)|bidirectional.+": "Use model.kind: lstm, gru or rnn, with "
    "model.bidirectional: true.",
    "bert|distilbert|minilm": "Keep model.kind: transformer, and name the model in pretrain.model.",
    "glove|word2vec|fasttext": "Name the file of word vectors in pretrain.vectors.",
    "warm_?up.+|.+warm_?up": "train.warmup is the share of the steps over which the rate rises.",
    "callbacks?|early_?stop.*|reduce_?lr.*|.*plateau|model_?checkpoint": NO_CALLBACKS,
    "momentum|clip_?(norm|value)|beta_?[12]": "Write a function that returns such an optimizer, "
    "and name it in train.optimizer as file.py:Name.",
    "class_weights?|label_smoothing": "Write such a loss, and name it in train.loss as "
    "file.py:Name.",
    "(binary|(sparse_)?categorical)_cross_?entropy": "The lab's `crossentropy` is that loss.",
}
# Their choices are a few of many, and a part of one's own can be any other.
OPEN_ENDED = (*CODE_KEYS, "model.positional", "model.activation", "model.norm")


def _advice(word: str) -> str:
    return next((f" {text}" for guess, text in ADVICE.items() if re.fullmatch(guess, word)), "")


def _own_parts() -> str:
    return f"{manual('own-parts.md')} shows how to write your own."


def normal_key(key: str) -> str:
    return key.strip().lower()


def dotted(mapping: dict[str, Located], leaves: tuple[str, ...] = ()) -> dict[str, Located]:
    """Settings by dotted key, whether written `model.norm:` or as `norm:` under `model:`."""
    flat: dict[str, Located] = {}
    for key, value in _entries(mapping):
        if not is_setting(key) and key not in leaves:
            value.fail(f"unknown setting '{key}'.{_suggest_key(key, leaves)}")
        if key in flat:
            value.fail(f"duplicate key '{key}', first set at {flat[key].where}. Keep one.")
        flat[key] = value
    return flat


def _entries(mapping: dict[str, Located], prefix: str = "") -> Iterator[tuple[str, Located]]:
    for written, item in mapping.items():
        key = prefix + normal_key(written)
        if key not in (*SECTIONS, "model.options"):
            yield key, item
        elif not isinstance(item.value, Blank):
            example = next(iter(SECTIONS[key].model_fields)) if key in SECTIONS else "width"
            yield from _entries(item.mapping(key, f"{example}: ..."), f"{key}.")


def _suggest_key(key: str, leaves: tuple[str, ...]) -> str:
    by_name = {known.split(".")[-1]: known for known in (*FIELDS, *leaves)} | OTHER_NAMES
    name = key.split(".")[-1]
    if name in by_name:
        return f" Did you mean '{by_name[name]}'?"
    if (name := ALIASES.get(name, name)) in by_name or _advice(name):
        return _advice(name) or f" Did you mean '{by_name[name]}'?"
    if key.startswith(OPTIONS):
        return " An option is named like an argument in Python, such as model.options.width."
    # Without the section, which would make any two keys look alike.
    # A short alias is one letter from too many other words.
    names = [n for n in (*by_name, *SECTIONS) if n not in OTHER_NAMES or len(n) > 4]
    near = get_close_matches(name, names, n=1, cutoff=0.75)
    if near := near or [n for n in by_name if name and name in n]:
        return f" Did you mean '{by_name.get(near[0], near[0])}'?"
    own = f" An argument of your own part goes in {OPTIONS}{name}; {_own_parts()}"
    return " `imdb-lab settings` lists them all." + own * key.startswith(("model.", "train."))


def checked_setting(key: str, written: Located) -> Located:
    """The setting's value in its canonical spelling."""
    if key.startswith(OPTIONS):
        return Located(_option(key, written), written.where)
    if isinstance(written.value, list):
        written.fail(f"{key} takes one value here. To try several, move it under `sweep:`.")
    section, name = key.split(".")
    value = checked_field(SECTIONS[section], name, written, key)
    if key in CODE_KEYS and is_own(value):
        value = find_code(key, value, written)
    elif key == "pretrain.model" and value:
        value = find_model(value, written)
    elif is_path(key, value):
        value = find_path(key, value, written)
    return Located(value, written.where)


def _option(key: str, written: Located) -> Any:
    value = written.value
    if isinstance(value, list):
        return frozen([_option(key, item) for item in value])
    is_plain = value is None or isinstance(value, int | float | str)
    if not is_plain or isinstance(value, Blank) or value in (math.inf, -math.inf) or value != value:
        written.fail(f"{key} needs a number, a word, true or false, or a list of those.")
    return value


def checked_field(model: type[BaseModel], name: str, written: Located, shown_as: str) -> Any:
    value = written.plain()
    try:
        if not isinstance(value, Blank):
            return getattr(model.model_validate({name: value}), name)
    except ValidationError:
        pass
    schema = model.model_json_schema()["properties"][name]
    problem = "has no value" if isinstance(value, Blank) else f"can't be {str(value)[:60]!r}"
    written.fail(f"{shown_as} {problem}. Use {describe(schema)}.{_hint(shown_as, value, schema)}")


def _hint(key: str, value: Any, schema: dict[str, Any]) -> str:
    word = show(value).lower()
    if key == "distribution" and "log" in word:
        return " For a logarithmic scale, write `log: true` in its place."
    word = "none" if word in NOTHING else word
    if key in CODE_KEYS and _advice(word):
        return _advice(word)
    near = get_close_matches(word, _words(schema), n=1, cutoff=0.75)
    if meant := OTHER_VALUES.get((key, word), near[0] if near else None):
        return f" Did you mean '{meant}'?"
    if key in CODE_KEYS and word.endswith(".py"):
        return f" Add the name of a class or function in it, such as {value}:Name."
    return f" {_own_parts()}" if key in OPEN_ENDED else ""


def _words(schema: dict[str, Any]) -> list[str]:
    inner = [word for option in schema.get("anyOf", []) for word in _words(option)]
    return inner + schema.get("enum", []) + ([schema["const"]] if "const" in schema else [])


def describe(schema: dict[str, Any]) -> str:
    """The values that a JSON Schema allows, in words."""
    if "anyOf" in schema:
        return ", or ".join(describe(option) for option in schema["anyOf"])
    if words := _words(schema):
        return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
    if "format" in schema:
        return FORMATS[schema["format"]]
    bounds = [f"{word} {schema[bound]:,}" for bound, word in BOUNDS.items() if bound in schema]
    return (
        " ".join([TYPE_NAMES[schema["type"]], " and ".join(bounds)]).replace("and up", "up").strip()
    )


def show(value: Any) -> str:
    """A value as one would write it in YAML."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(show, value))}]"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
