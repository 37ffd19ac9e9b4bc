"""The user's own labelled texts, checked and divided into parts."""

from collections import Counter, defaultdict
from itertools import compress
from pathlib import Path

import numpy as np

from imdb_lab.config.schema import DataSettings
from imdb_lab.data.columns import LABEL_NAMES
from imdb_lab.data.corpus import Corpus, Reviews
from imdb_lab.data.folders import NAME_THE_PARTS, PART_NAMES, parts_inside
from imdb_lab.data.labelled import ENCODING_FIX, Example, Labelled, class_indices, read_labelled
from imdb_lab.data.labels import NO_LABEL, label_key, label_number
from imdb_lab.data.splits import SplitError, hold_out_groups
from imdb_lab.data.unpacking import SYSTEM_FILES
from imdb_lab.data.wording import MOST_LISTED, Say, some, visible, visibly
from imdb_lab.errors import LabError

# Most are defined in other modules, and stay importable from here.
__all__ = [
    "ENCODING_FIX",
    "LABEL_NAMES",
    "MOST_LISTED",
    "NO_LABEL",
    "PART_NAMES",
    "SYSTEM_FILES",
    "Example",
    "read_own",
]

MAX_CLASSES = 100


def read_own(data: DataSettings, say: Say) -> Corpus:
    source = Path(data.source)
    with visibly(say) as say:
        paths = _parts_of(source, data)
        found = {name: read_labelled(path, data, say) for name, path in paths.items()}
        classes = _classes(found["train"], paths["train"], needed=3 if len(found) == 1 else 2)
        parts = {
            name: Reviews(part.texts, class_indices(part.labels, classes, part.where), groups)
            for (name, part), groups in zip(found.items(), _groups([*found.values()]), strict=True)
        }
        counts = np.bincount(np.concatenate([part.labels for part in parts.values()]))
        if "test" not in parts:
            parts |= _divided(parts["train"], data.test_share, source)
        say(f"{source.name}: {some([f'{n:,} {c}' for c, n in zip(classes, counts, strict=True)])}.")
    return Corpus("own", visible(source.name), classes, parts)


def _parts_of(source: Path, data: DataSettings) -> dict[str, Path]:
    """The training data, then the test and validation data where they are separate."""
    paths = parts_inside(source) or {"train": source}
    if data.test_source and "test" in paths:
        raise LabError(
            f"{source}: holds train/ and test/, beside data.test_source. {NAME_THE_PARTS}"
        )
    given = {"test": data.test_source, "validation": data.validation_source}
    return paths | {name: Path(path) for name, path in given.items() if path}


def _groups(parts: list[Labelled]) -> list[np.ndarray]:
    """Numbered across the parts. A row without a group is one of its own."""
    ends = np.cumsum([len(part.texts) for part in parts])
    written = [group for part in parts for group in part.groups]
    numbers: dict[object, int] = {}
    groups = [
        numbers.setdefault(g.casefold() or row, len(numbers)) for row, g in enumerate(written)
    ]
    return np.split(np.array(groups) if groups else np.arange(ends[-1]), ends[:-1])


def _divided(whole: Reviews, test_share: float, source: Path) -> dict[str, Reviews]:
    try:
        is_test = hold_out_groups(whole.groups, whole.labels, test_share)
    except SplitError as error:
        raise LabError(f"{source}: for the test set, {error}") from None
    return {
        name: Reviews([*compress(whole.texts, chosen)], whole.labels[chosen], whole.groups[chosen])
        for name, chosen in (("train", ~is_test), ("test", is_test))
    }


def _classes(train: Labelled, path: Path, needed: int) -> tuple[str, ...]:
    """In numeric or alphabetical order, each in its commonest spelling."""
    spellings: dict[str, dict[str, int]] = defaultdict(dict)
    for label, count in Counter(train.labels).items():
        spellings[label_key(label)][label] = count
    sizes = {
        max(counts, key=lambda name: (counts[name], name)): sum(counts.values())
        for counts in spellings.values()
    }
    if len(sizes) == 1:
        raise LabError(
            f"{path}: all {len(train.labels):,} texts have the label '{train.labels[0][:40]}'. A "
            "classifier needs two classes or more; check data.label_column."
        )
    if len(sizes) > MAX_CLASSES:
        raise LabError(
            f"{path}: {len(sizes):,} different labels, and the limit is {MAX_CLASSES}. "
            "Check data.label_column."
        )
    if rare := [name for name, size in sizes.items() if size < needed]:
        row = train.labels.index(rare[0])
        counts = some([f"'{name[:40]}' has {sizes[name]}" for name in rare])
        on_top = train.where(row) == f"{path}:1"
        hint = " If this line names the columns, set data.header: true." if on_top else ""
        raise LabError(
            f"{train.where(row)}: too few rows to split. Each class needs at least {needed}, but "
            f"{counts}. Add rows, or correct the label.{hint}"
        )
    numbers = {name: number for name in sizes if (number := label_number(name)) is not None}
    if len(numbers) == len(sizes):
        return tuple(sorted(sizes, key=numbers.__getitem__))
    return tuple(sorted(sizes, key=str.casefold))
