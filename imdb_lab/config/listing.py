"""The list of settings that `imdb-lab settings` prints, read from the schema."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from imdb_lab.config.experiment import Switches
from imdb_lab.config.schema import KINDS, NEURAL, SECTIONS
from imdb_lab.config.search import SearchOptions
from imdb_lab.config.values import OTHER_NAMES, describe, show
from imdb_lab.errors import LabError, did_you_mean

EXPERIMENT = "experiment"  # its keys stand at the top of the file
LISTED = SECTIONS | {"search": SearchOptions, EXPERIMENT: Switches}
# The schema's `CONDITIONS`, said as when a setting does count.
WHEN = {
    "text": "",
    "word tokens": "when they read words and don't start from a published model",
    "own data": "with your own data",
    "one file": "with your own data, if it has no separate test set",
    "divided": "if the data has no separate validation set",
    "held out": "if the validation set is split off the training set",
    "blocks": "with at least one block",
    "feed-forward": "with a block that has a feed-forward layer",
    "normalised": "with a block that normalises",
    "dropout": "",
    "pretrained": "when something is pretrained",
    "objective": "with a `pretrain.objective`",
    "words": "with skipgram or cbow pretraining",
    "passages": "with masked, causal, denoise or elmo pretraining",
    "masked": "with masked pretraining",
    "decoder": "with denoise pretraining",
}


def properties_of(model: Any) -> dict[str, Any]:
    return {k: v for k, v in model.model_json_schema()["properties"].items() if k != "options"}


class Entry(NamedTuple):
    key: str
    default: str
    values: str
    meaning: str
    used_by: str


OPTION = Entry(
    "model.options.NAME",
    "",
    "a number, a word, true or false, or a list",
    "An argument of your own part.",
    "your own code",
)


def entries_of(section: str, model: Any) -> Iterator[Entry]:
    for name, schema in properties_of(model).items():
        kinds = tuple(schema.get("kinds", KINDS))
        users = {KINDS: "all models", NEURAL: "neural networks"}.get(kinds, ", ".join(kinds))
        if when := schema.get("needs") and WHEN[schema["needs"]]:
            users += f", {when}"
        key = f"{section}.{name}".removeprefix(f"{EXPERIMENT}.")
        yield Entry(key, show(schema["default"]), describe(schema), schema["description"], users)
    if section == "model":
        yield OPTION


def list_settings(word: str = "") -> list[Entry]:
    """Every setting, or those whose key, values or meaning hold `word`; by key first."""
    word = word.strip().lower()
    entries = [entry for section, model in LISTED.items() for entry in entries_of(section, model)]
    by_key = [e for e in entries if word in e.key or e.key == OTHER_NAMES.get(word)]
    found = by_key + [
        e for e in entries if e not in by_key and word in f"{e.values} {e.meaning}".lower()
    ]
    if not found:
        hint = did_you_mean(word, [entry.key.rpartition(".")[2] for entry in entries])
        raise LabError(f"No setting mentions '{word}'.{hint} `imdb-lab settings` lists them all.")
    return found
