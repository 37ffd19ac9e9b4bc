"""What a folder of the user's holds: parts of the data, or classes."""

from pathlib import Path

from imdb_lab.data.own.formats import BINARY_READERS, TABLE_SUFFIXES
from imdb_lab.data.own.unpacking import NOTES, SYSTEM_FILES, unpacked_name
from imdb_lab.errors import LabError
from imdb_lab.messages import some

PART_NAMES = ("train", "training", "test", "testing", "val", "valid", "validation", "dev")
NAME_THE_PARTS = "Name the parts with data.source, data.validation_source and data.test_source."


def entries(folder: Path) -> list[Path]:
    return sorted(
        (entry for entry in folder.iterdir() if not SYSTEM_FILES.fullmatch(entry.name)),
        key=lambda entry: (entry.name.casefold(), entry.name),  # the same order on every system
    )


def files_below(path: Path) -> list[Path]:
    return [file for e in entries(path) for file in files_below(e)] if path.is_dir() else [path]


def parts_inside(source: Path) -> dict[str, Path]:
    """Its train/ and test/, if it has both."""
    inside = entries(source) if source.is_dir() else []
    folders = {entry.name.lower(): entry for entry in inside if entry.is_dir()}
    if "train" in folders and (folders["train"] / "urls_pos.txt").exists():
        raise LabError(f"{source}: this is IMDB. Leave data.source out, and pass it with --data.")
    if not {"train", "test"} <= folders.keys():
        return {}
    parts = {name: folders.pop(name) for name in ("train", "test")}
    if others := [folder.name for folder in folders.values()]:
        raise LabError(f"{source}: holds train/ and test/, beside {some(others)}. {NAME_THE_PARTS}")
    return parts


def class_files(folder: Path) -> dict[str, Path]:
    """Each class's file: pos.txt and neg.txt, or reviews.pos and reviews.neg."""
    files = [file for file in entries(folder) if file.is_file() and not NOTES.fullmatch(file.name)]
    names = [unpacked_name(file) for file in files]
    formats = ("", ".txt", *TABLE_SUFFIXES, *BINARY_READERS)
    by_suffix = all(name.suffix.lower() not in formats for name in names) and (
        len({name.suffix for name in names}) > 1
    )
    labels = [name.suffix[1:] if by_suffix else name.stem for name in names]
    if sum(label.lower() in PART_NAMES for label in labels) > 1:
        raise LabError(
            f"{folder}: {some([file.name for file in files])} look like parts of the data, not "
            f"classes. {NAME_THE_PARTS}"
        )
    if len(set(labels)) < len(labels):
        raise LabError(
            f"{folder}: can't tell a class for each of {some([file.name for file in files])}. Keep "
            "one file for each class, such as good.txt, or name one table with data.source."
        )
    return dict(zip(labels, files, strict=True))
