"""What a folder of the user's holds: parts of the data, or classes."""

import re
from pathlib import Path

from imdb_lab.data.tables import BINARY_READERS, TABLE_SUFFIXES
from imdb_lab.data.unpacking import NOTES, SYSTEM_FILES, unpacked_name
from imdb_lab.data.wording import some
from imdb_lab.errors import LabError

PARTS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("test", "testing"), "test"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "validation"),
}
NAME_THE_PARTS = "Name the parts with data.source, data.validation_source and data.test_source."


def entries(folder: Path) -> list[Path]:
    return sorted(
        (entry for entry in folder.iterdir() if not SYSTEM_FILES.fullmatch(entry.name)),
        key=lambda entry: (entry.name.casefold(), entry.name),  # the same order on every system
    )


def files_below(path: Path) -> list[Path]:
    return [file for e in entries(path) for file in files_below(e)] if path.is_dir() else [path]


def parts_inside(source: Path) -> dict[str, Path]:
    """Such as train/ and test/, or train.tsv and dev.tsv. Empty if it isn't laid out so."""
    inside = entries(source) if source.is_dir() else []
    folders = [entry for entry in inside if entry.is_dir()]
    if any(f.name.lower() == "train" and (f / "urls_pos.txt").exists() for f in folders):
        raise LabError(f"{source}: this is IMDB. Leave data.source out, and pass it with --data.")
    if len(folders) > 1:
        named = [(PARTS.get(folder.name.lower()), folder) for folder in folders]
    else:
        named = [
            (PARTS[word], entry)
            for entry in inside
            for word in PARTS.keys() & re.findall("[a-z]+", entry.name.lower())
        ]
    parts = {part: path for part, path in named if part}
    if "train" not in parts or len(parts) == 1:
        return {}
    if len(parts) < len(named):
        if len(folders) > 1 and "test" not in parts:
            return {}  # classes that happen to have such names
        names = some([path.name for _, path in named])
        raise LabError(f"{source}: can't tell the parts among {names}. {NAME_THE_PARTS}")
    return parts


def class_files(folder: Path) -> dict[str, Path]:
    """Each class's file: pos.txt and neg.txt, or reviews.pos and reviews.neg."""
    files = [file for file in entries(folder) if file.is_file() and not NOTES.fullmatch(file.name)]
    names = [unpacked_name(file) for file in files]
    formats = ("", ".txt", *TABLE_SUFFIXES, *BINARY_READERS)
    by_suffix = len({name.stem for name in names}) == 1 and all(
        name.suffix.lower() not in formats for name in names
    )
    labels = [name.suffix[1:] if by_suffix else name.stem for name in names]
    if len(set(labels)) < len(labels):
        raise LabError(
            f"{folder}: can't tell a class for each of {some([file.name for file in files])}. Keep "
            "one file for each class, such as good.txt, or name one table with data.source."
        )
    return dict(zip(labels, files, strict=True))
