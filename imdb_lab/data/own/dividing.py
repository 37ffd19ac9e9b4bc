"""The user's own labelled texts, checked and divided into parts."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from imdb_lab.config.schema import DataSettings
from imdb_lab.data.copies import copy_numbers
from imdb_lab.data.corpus import LEFT_OUT, Corpus, Reviews
from imdb_lab.data.own.folders import NAME_THE_PARTS, parts_inside
from imdb_lab.data.own.labelled import Labelled, class_indices, read_labelled
from imdb_lab.data.own.labels import label_key, label_number
from imdb_lab.data.splits import SplitError, hold_out_groups
from imdb_lab.errors import LabError
from imdb_lab.messages import log, some, visible, visible_errors

MAX_CLASSES = 100
LARGEST_JOINED = 0.25  # of all rows; a larger group would leave a lopsided split


def read_own(data: DataSettings, checked: bool = True) -> Corpus:
    """Without `checked`, it reads as the releases did that let copies cross the splits."""
    source = Path(data.source)
    with visible_errors():
        paths = _parts_of(source, data)
        found = {name: read_labelled(path, data, checked) for name, path in paths.items()}
        classes = _classes(found["train"], paths["train"], needed=3 if len(found) == 1 else 2)
        parts = {
            name: Reviews(part.texts, class_indices(part.labels, classes, part.where), groups)
            for (name, part), groups in zip(found.items(), _groups([*found.values()]), strict=True)
        }
        if checked:
            parts = _kept_apart(parts, paths)
        if left_out := sum(len(found[name].texts) - len(parts[name].texts) for name in parts):
            log.info(f"{source.name}: {LEFT_OUT.format(left_out)}")
        counts = np.bincount(np.concatenate([part.labels for part in parts.values()]))
        if "test" not in parts:
            parts |= _divided(parts["train"], data.test_share, source)
        sizes = [f"{count:,} {name}" for name, count in zip(classes, counts, strict=True)]
        log.info(f"{source.name}: {some(sizes)}.")
    return Corpus("own", visible(source.name), classes, parts, checked, left_out)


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


def _kept_apart(parts: dict[str, Reviews], paths: dict[str, Path]) -> dict[str, Reviews]:
    """No text or group in two parts. The test part stays whole, and training yields to both."""
    ends = np.cumsum([len(part.texts) for part in parts.values()])
    numbers = copy_numbers([text for part in parts.values() for text in part.texts])
    copies = dict(zip(parts, np.split(numbers, ends[:-1]), strict=True))
    kept: dict[str, Reviews] = {}
    for name in (name for name in ("test", "validation", "train") if name in parts):
        part = parts[name]
        for other in kept:
            fresh = ~np.isin(copies[name], copies[other])
            fresh &= ~np.isin(part.groups, kept[other].groups)
            needed = part.labels if name == "train" else ()
            if not fresh.any() or not np.isin(needed, part.labels[fresh]).all():
                raise LabError(
                    f"{paths[name]}: all {'of a class' if fresh.any() else 'rows'} would be left "
                    f"out, because their text or group appears in {paths[other]} too. Give parts "
                    f"that differ, or remove data.{other}_source or data.group_column."
                )
            part, copies[name] = _rows(part, fresh), copies[name][fresh]
        kept[name] = part
    if len(parts) < 3:  # another part is yet to be split off
        kept["train"] = _copies_grouped(kept["train"], copies["train"])
    return {name: kept[name] for name in parts}


def _copies_grouped(part: Reviews, copies: np.ndarray) -> Reviews:
    """Joins the groups that share a text, so that no split parts its copies."""
    _, firsts, which = np.unique(copies, return_index=True, return_inverse=True)
    if np.array_equal(homes := part.groups[firsts[which]], part.groups):
        return part
    if (largest := np.bincount(part.groups).max()) == 1:
        return replace(part, groups=homes)
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(homes)), (part.groups, homes)), [part.groups.max() + 1] * 2)
    joined = csgraph.connected_components(links, directed=False)[1][part.groups]
    # A text such as "Great!" can link nearly all groups. Then only its first group keeps it.
    if np.bincount(joined).max() > max(LARGEST_JOINED * len(joined), 2 * largest):
        return _rows(part, homes == part.groups)
    return replace(part, groups=joined)


def _rows(part: Reviews, chosen: np.ndarray) -> Reviews:
    texts = [*compress(part.texts, chosen.tolist())]
    return Reviews(texts, part.labels[chosen], part.groups[chosen])


def _divided(whole: Reviews, test_share: float, source: Path) -> dict[str, Reviews]:
    try:
        is_test = hold_out_groups(whole.groups, whole.labels, test_share)
    except SplitError as error:
        raise LabError(f"{source}: for the test set, {error}") from None
    return {"train": _rows(whole, ~is_test), "test": _rows(whole, is_test)}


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
