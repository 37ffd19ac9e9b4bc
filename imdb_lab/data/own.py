"""The user's own labelled texts, checked and divided into a training and a test part."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from imdb_lab.config.schema import DataSettings
from imdb_lab.data.corpus import Corpus, Reviews
from imdb_lab.data.splits import SplitError, hold_out_groups
from imdb_lab.data.tables import TABLE_SUFFIXES, TEXT_NAMES, Column, read_rows, read_text
from imdb_lab.errors import LabError

LABEL_NAMES = (
    ("label", "sentiment", "labels"),
    ("class", "category", "target", "polarity"),
    ("rating", "stars", "score"),
)
ENCODING_FIX = "Save it as UTF-8, or set data.encoding, such as cp1252 or utf-16."
SYSTEM_FILES = re.compile(r"\..*|__MACOSX|Thumbs\.db|desktop\.ini")
PART_NAMES = ("train", "training", "test", "testing", "val", "valid", "validation", "dev")
NO_LABEL = ("", "na", "n/a", "#n/a", "nan", "null")  # as R, pandas and spreadsheets write it
MAX_CLASSES = 100
MOST_LISTED = 8


class Example(NamedTuple):
    text: str
    label: str
    group: str  # empty: a group of its own
    where: str


def read_own(data: DataSettings, say: Callable[[str], None]) -> Corpus:
    source = Path(data.source)
    paths = _parts_of(source, data)
    parts = [_read_examples(path, data, say) for path in paths]
    classes = _classes(parts[0], paths[0], needed=4 - len(parts))
    index = {name.casefold(): number for number, name in enumerate(classes)}
    examples = [example for part in parts for example in part]
    if strange := [e for e in examples if e.label.casefold() not in index]:
        raise LabError(
            f"{strange[0].where}: the label '{strange[0].label}' is not in the training data, "
            f"which has {_some(list(classes))}. Correct it or remove it ({len(strange):,} in all)."
        )

    labels = np.array([index[example.label.casefold()] for example in examples])
    numbers: dict[object, int] = {}
    keys = [example.group.casefold() or row for row, example in enumerate(examples)]
    groups = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    try:
        is_test = np.arange(len(examples)) >= len(parts[0])
        is_test = is_test if len(parts) == 2 else hold_out_groups(groups, labels, data.test_share)
    except SplitError as error:
        raise LabError(f"{source}: for the test set, {error}") from None

    def reviews(chosen: np.ndarray) -> Reviews:
        texts = [examples[row].text for row in np.flatnonzero(chosen)]
        return Reviews(texts, labels[chosen], groups[chosen])

    counts = np.bincount(labels)
    say(f"{source.name}: {_some([f'{n:,} {c}' for c, n in zip(classes, counts, strict=True)])}.")
    return Corpus(
        "own", source.name, classes, {"train": reviews(~is_test), "test": reviews(is_test)}
    )


def _parts_of(source: Path, data: DataSettings) -> list[Path]:
    """The training data, then the test data if it is separate."""
    inside = {entry.name.lower(): entry for entry in _entries(source)} if source.is_dir() else {}
    if "train" in inside and (inside["train"] / "urls_pos.txt").exists():
        raise LabError(f"{source}: this is IMDB. Leave data.source out, and pass it with --data.")
    if {"train", "test"} <= inside.keys():
        others = [
            path.name
            for name, path in inside.items()
            if name not in ("train", "test") and path.is_dir()
        ]
        if others or data.test_source:
            raise LabError(
                f"{source}: holds train/ and test/, beside {_some(others) or 'data.test_source'}. "
                "Name the two folders to use with data.source and data.test_source."
            )
        return [inside["train"], inside["test"]]
    return [source, *([Path(data.test_source)] if data.test_source else [])]


def _entries(folder: Path) -> list[Path]:
    return sorted(
        (entry for entry in folder.iterdir() if not SYSTEM_FILES.fullmatch(entry.name)),
        key=lambda entry: (entry.name.casefold(), entry.name),  # the same order on every system
    )


def _read_examples(path: Path, data: DataSettings, say: Callable[[str], None]) -> list[Example]:
    examples = _from_folders(path, data, say) if path.is_dir() else _from_table(path, data, say)
    if not examples:
        raise LabError(f"{path}: holds no labelled text. docs/data.md shows the layouts.")
    if unlabelled := [e.where.rpartition(":")[2] for e in examples if e.label.lower() in NO_LABEL]:
        raise LabError(
            f"{path}:{unlabelled[0]}: no label. Rows without one: {len(unlabelled):,} of "
            f"{len(examples):,}, on lines {_some(unlabelled)}. Label them or delete them."
        )
    return examples


def _from_table(path: Path, data: DataSettings, say: Callable[[str], None]) -> list[Example]:
    if path.suffix.lower() not in (*TABLE_SUFFIXES, ".txt"):
        raise LabError(f"{path}: not a .csv, .tsv or .jsonl file. Unpack it, or save it as CSV.")
    columns = [
        Column(role, [[given]] if given else usual, f"data.{role}_column")
        for role, given, usual in [
            ("text", data.text_column, TEXT_NAMES),
            ("label", data.label_column, LABEL_NAMES),
            ("group", data.group_column, ()),
        ]
        if given or usual
    ]
    rows = read_rows(path, read_text(path, data.encoding, ENCODING_FIX), columns, say)
    examples = [
        Example(text, _label(label), "".join(group), f"{path}:{line}")
        for line, (text, label, *group) in rows
    ]
    if merged := _like_several_rows(examples):
        say(
            f"{merged[0].where}: this quoted text runs over lines that end in a label, like rows "
            f"({len(merged):,} such texts). If they are rows, remove the stray quote."
        )
    return examples


def _like_several_rows(examples: list[Example]) -> list[Example]:
    labels = {example.label.casefold() for example in examples}
    inner_ends = (re.findall(r"[,;\t|]([^,;\t|\n]+)\n", e.text.casefold()) for e in examples)
    return [e for e, ends in zip(examples, inner_ends, strict=True) if labels & set(ends)]


def _from_folders(root: Path, data: DataSettings, say: Callable[[str], None]) -> list[Example]:
    def files_below(folder: Path) -> list[Path]:
        return [f for e in _entries(folder) for f in (files_below(e) if e.is_dir() else [e])]

    if data.group_column:
        raise LabError(f"{root}: folders have no columns. Remove data.group_column.")
    if loose := [entry.name for entry in _entries(root) if not entry.is_dir()]:
        say(f"{root}: not in a class's folder, so not read: {_some(loose)}.")
    examples = []
    for folder in filter(Path.is_dir, _entries(root)):
        if folder.name.lower() in PART_NAMES and any(map(Path.is_dir, _entries(folder))):
            raise LabError(
                f"{folder}: a part of the data, not a class. Name the folders that hold the "
                "classes with data.source and data.test_source."
            )
        if not (files := files_below(folder)):
            raise LabError(f"{folder}: a class without texts. Add some, or remove the folder.")
        for file in files:
            text = read_text(file, data.encoding, ENCODING_FIX).strip()
            examples.append(Example(text, _label(folder.name), "", str(file)))
    return examples


def _label(written: str) -> str:
    """Without stray spaces, with accents in one form, and with a spreadsheet's 1.0 as 1."""
    label = unicodedata.normalize("NFC", " ".join(written.split()))
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", label)


def _classes(examples: list[Example], path: Path, needed: int) -> tuple[str, ...]:
    """In numeric or alphabetical order, each in its commonest spelling."""
    members = defaultdict(list)
    for example in examples:
        members[example.label.casefold()].append(example)
    if len(members) == 1:
        raise LabError(
            f"{path}: all {len(examples):,} texts have the label '{examples[0].label}'. A "
            "classifier needs two classes or more; check data.label_column."
        )
    if len(members) > MAX_CLASSES:
        raise LabError(
            f"{path}: {len(members):,} different labels, and the limit is {MAX_CLASSES}. "
            "Check data.label_column."
        )
    if rare := [found for found in members.values() if len(found) < needed]:
        counts = _some([f"'{found[0].label[:40]}' has {len(found)}" for found in rare])
        raise LabError(
            f"{rare[0][0].where}: too few rows to split. Each class needs at least {needed}, but "
            f"{counts}. Add rows, or correct the label."
        )
    numeric = all(re.fullmatch(r"-?\d+(\.\d+)?", key) for key in members)
    spellings = (
        Counter(example.label for example in members[key])
        for key in sorted(members, key=lambda key: (float(key) if numeric else 0, key))
    )
    return tuple(max(counts, key=lambda name: (counts[name], name)) for counts in spellings)


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
    return ", ".join(names[:MOST_LISTED]) + more
