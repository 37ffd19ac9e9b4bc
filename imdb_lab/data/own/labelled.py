"""Labelled texts from a file or a folder, before any split."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from imdb_lab.config.schema import DataSettings
from imdb_lab.data.own.columns import LABEL_NAMES, TEXT_NAMES, Request, chosen_column
from imdb_lab.data.own.folders import NAME_THE_PARTS, PART_NAMES, class_files, entries, files_below
from imdb_lab.data.own.formats import load, read_table
from imdb_lab.data.own.labels import (
    NO_LABEL,
    ONE_CLASS,
    SENTIMENT_WORDS,
    first_with_several,
    label_key,
    tidy_label,
)
from imdb_lab.data.own.text_files import texts_in
from imdb_lab.data.own.unpacking import unpack
from imdb_lab.errors import LabError
from imdb_lab.files import decode
from imdb_lab.messages import log, some, visible_errors
from imdb_lab.shipped_files import manual

ENCODING_FIX = (
    'Save it as UTF-8, or set data.encoding, such as cp1252, or utf-16 for Excel\'s "Unicode text".'
)
USUAL_NAMES = {"text": TEXT_NAMES, "label": LABEL_NAMES, "group": ()}
SENTIMENT_NUMBERS = (("0", "1"), ("-1", "1"))


class Example(NamedTuple):
    text: str
    label: str
    group: str  # empty: a group of its own
    where: str


@dataclass(frozen=True)
class Labelled:
    """Column by column, which takes far less memory than an `Example` for each row."""

    texts: list[str]
    labels: list[str]
    groups: list[str]  # empty without a group column
    where: Callable[[int], str]


def read_with_classes(
    path: Path, data: DataSettings, classes: Sequence[str]
) -> tuple[Labelled, np.ndarray]:
    """The rows whose label is one of a model's `classes`, and each one's index among those.

    `data` gives the columns, the header and the encoding.
    """
    with visible_errors():
        found = read_labelled(path, data.model_copy(update={"group_column": None}))
        counts = Counter(found.labels)
        if pair := _other_spelling(set(map(label_key, counts)), classes):
            log.info(
                f"{path}: {pair[0]} is taken for {classes[0]}, and {pair[1]} for {classes[1]}."
            )
        known = set(map(label_key, pair or classes))
        strange = {label: n for label, n in counts.items() if label_key(label) not in known}
        rows = [row for row, label in enumerate(found.labels) if label not in strange]
        if strange:
            first = found.where(found.labels.index(next(iter(strange))))
            named = some([f"'{label[:40]}' ({n:,})" for label, n in strange.items()])
            problem = f"{first}: the model knows {some(classes)}, but not {named}."
            if not rows:
                raise LabError(f"{problem} Rename the labels, or check data.label_column.")
            log.info(f"{problem} Rows left out for that: {len(found.labels) - len(rows):,}.")
        texts, labels = ([column[row] for row in rows] for column in (found.texts, found.labels))
        kept = Labelled(texts, labels, [], lambda index: found.where(rows[index]))
        return kept, class_indices(labels, pair or classes, kept.where)


def _other_spelling(keys: set[str], classes: Sequence[str]) -> tuple[str, str] | None:
    """How a file with these labels writes a sentiment model's classes, if not as the model does."""
    own = tuple(map(label_key, classes))
    if own not in SENTIMENT_WORDS or keys & set(own):
        return None
    words = (pair for pair in SENTIMENT_WORDS if keys & set(pair))
    numbers = (pair for pair in SENTIMENT_NUMBERS if keys <= set(pair))  # more would be ratings
    return next(words, None) or next(numbers, None)


def class_indices(
    labels: list[str], classes: Sequence[str], where: Callable[[int], str]
) -> np.ndarray:
    index = {label_key(name): number for number, name in enumerate(classes)}
    numbers = {label: index.get(label_key(label), -1) for label in set(labels)}
    indices = np.array([numbers[label] for label in labels], dtype=int)
    if strange := np.flatnonzero(indices < 0).tolist():
        raise LabError(
            f"{where(strange[0])}: the label '{labels[strange[0]][:40]}' is not in the training "
            f"data, which has {some(classes)}. Correct it or remove it ({len(strange):,} in all)."
        )
    return indices


def read_labelled(path: Path, data: DataSettings, checked: bool = True) -> Labelled:
    found = (_from_folder if path.is_dir() else _from_table)(path, data, checked)
    if not any(found.texts):
        raise LabError(f"{path}: holds no labelled text. {manual('data.md')} shows the layouts.")
    tidied = {label: tidy_label(label) for label in set(found.labels)}
    if checked:  # "good." is "good", where both occur
        keys = set(map(label_key, tidied.values()))
        stopped = (label for label, tidy in tidied.items() if tidy.endswith("."))
        tidied |= {s: tidied[s][:-1] for s in stopped if label_key(tidied[s][:-1]) in keys}
    labels = [tidied[label] for label in found.labels]
    if lacking := {label for label in tidied.values() if label.lower() in NO_LABEL}:
        places = [found.where(row) for row, label in enumerate(labels) if label in lacking]
        lines = [place.removeprefix(str(path)).removeprefix(":").lstrip(", ") for place in places]
        raise LabError(
            f"{places[0]}: no label. Rows without one: {len(places):,} of {len(labels):,}, on "
            f"{'lines ' * lines[0].isdecimal()}{some(lines)}. Label them or delete them."
        )
    if checked and (several := first_with_several([*islice(dict.fromkeys(labels), 10_000)])):
        raise LabError(
            f"{found.where(labels.index(several))}: '{several[:40]}' holds several labels. "
            f"{ONE_CLASS} If this is the name of one class, write it with _ between its parts."
        )
    return replace(found, labels=labels)


def _from_table(path: Path, data: DataSettings, checked: bool) -> Labelled:
    columns = [
        chosen_column(role, given, usual, f"data.{role}_column")
        for role, usual in USUAL_NAMES.items()
        if (given := getattr(data, f"{role}_column")) or usual
    ]
    suffix, content = load(path, data.encoding, ENCODING_FIX)
    if not content or content.isspace():
        raise LabError(f"{path}: the file is empty. Save or download it again.")
    table = read_table(Request(path, columns, data.header, checked), suffix, content)
    return Labelled(
        table.cells["text"], table.cells["label"], table.cells.get("group", []), table.where
    )


def _from_folder(root: Path, data: DataSettings, checked: bool) -> Labelled:
    if data.group_column:
        raise LabError(f"{root}: folders have no columns. Remove data.group_column.")
    folders = [entry for entry in entries(root) if entry.is_dir()]
    files = {} if folders else class_files(root)
    if unread := [e.name for e in entries(root) if not e.is_dir() and e not in files.values()]:
        log.info(f"{root}: not in a class's folder, so not read: {some(unread)}.")
    examples = [example for folder in folders for example in _class_folder(folder, data)]
    for label, file in files.items():
        examples += _class_file(file, label, data, checked)
    if len(examples) == len(files) > 2:
        raise LabError(
            f"{root}: each file holds one text, and nothing gives its class. Put the files in a "
            "folder for each class, and name the folder above those."
        )
    places = [example.where for example in examples]
    return Labelled([e.text for e in examples], [e.label for e in examples], [], places.__getitem__)


def _class_folder(folder: Path, data: DataSettings) -> Iterable[Example]:
    if folder.name.lower() in PART_NAMES and any(map(Path.is_dir, entries(folder))):
        raise LabError(f"{folder}: a part of the data, not a class. {NAME_THE_PARTS}")
    if not (files := files_below(folder)):
        raise LabError(f"{folder}: a class without texts. Add some, or remove the folder.")
    for file in files:
        text = decode(unpack(file)[1], file, data.encoding, ENCODING_FIX).strip()
        yield Example(text, folder.name, "", str(file))


def _class_file(file: Path, label: str, data: DataSettings, checked: bool) -> Iterable[Example]:
    loaded = load(file, data.encoding, ENCODING_FIX)
    table = texts_in(file, loaded, data, "data.text_column", checked=checked)
    if not table.lines:
        raise LabError(f"{file}: a class without texts. Add some, or remove the file.")
    if len(table.label_keys()) > 1:
        raise LabError(
            f"{file}: has labels of its own, so it isn't one class's file. Name this file, and not "
            "its folder."
        )
    for row, text in enumerate(table.cells["text"]):
        yield Example(text, label, "", table.where(row))
