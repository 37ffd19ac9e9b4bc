"""The shipped configs/ and sweeps/, wherever imdb-lab is installed."""

import shutil
from pathlib import Path

FOLDERS = ("configs", "sweeps")


def shipped_root() -> Path:
    """A wheel carries them inside the package; in a checkout they lie beside it."""
    package = Path(__file__).parent
    return package / "shipped" if (package / "shipped").is_dir() else package.parent


def copy_shipped(destination: str | Path = ".") -> tuple[list[Path], list[Path]]:
    """Returns the files copied, and those kept because they were there already."""
    copied, kept = list[Path](), list[Path]()
    for folder in FOLDERS:
        Path(destination, folder).mkdir(parents=True, exist_ok=True)
        for source in sorted(filter(Path.is_file, (shipped_root() / folder).iterdir())):
            target = Path(destination, folder, source.name)
            if target.exists():
                kept.append(target)
            else:
                copied.append(Path(shutil.copyfile(source, target)))
    return copied, kept
