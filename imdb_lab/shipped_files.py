"""The experiments, manual and notebook that come with imdb-lab, wherever it is installed."""

import os
import shutil
from pathlib import Path

PACKAGE_FOLDER = Path(__file__).parent
# pyproject.toml puts the same into a wheel.
PATTERNS = (
    *("configs/**/*.yaml", "configs/*.py", "configs/*.json", "sweeps/*.yaml", "notebooks/*.ipynb"),
    "configs/assignments/gradescope/*",
    *("README.md", "docs/*.md", "docs/images/*.png"),
    *(f"results/reference/*/{name}" for name in ("report.md", "summary.csv", "*.png")),
)


def shipped_root() -> Path:
    """A wheel carries them inside the package; in a checkout they lie beside it."""
    return (
        PACKAGE_FOLDER / "shipped"
        if (PACKAGE_FOLDER / "shipped").is_dir()
        else PACKAGE_FOLDER.parent
    )


def manual(page: str) -> str:
    """Where a page of the manual can be opened from here."""
    nearby = Path("docs", page)
    return (nearby if nearby.is_file() else shipped_root() / nearby).as_posix()


def copy_shipped(destination: str | Path = ".") -> tuple[list[Path], list[Path]]:
    """Returns the files copied, and those kept because they were there already."""
    copied, kept, root = list[Path](), list[Path](), shipped_root()
    for source in (path for pattern in PATTERNS for path in sorted(root.glob(pattern))):
        target = Path(destination, source.relative_to(root))
        if os.path.lexists(target):
            kept.append(target)
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.parent.name == "docs":  # its links to the code must lead to the installed one
            text = source.read_text("utf-8").replace(
                "](../imdb_lab/", f"]({PACKAGE_FOLDER.as_uri()}/"
            )
            target.write_text(text, "utf-8")
        else:
            shutil.copyfile(source, target)
        copied.append(target)
    return copied, kept
