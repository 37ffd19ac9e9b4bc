"""The experiments and the manual that come with imdb-lab, wherever it is installed."""

import os
import re
import shutil
from pathlib import Path

PACKAGE_FOLDER = Path(__file__).parent
# What `init` copies. pyproject.toml puts these into a wheel, with all that the pages link to.
PATTERNS = (
    *("configs/**/*.yaml", "configs/*.py", "configs/*.json", "configs/assignments/gradescope/*"),
    *("sweeps/*.yaml", "README.md", "docs/*.md"),
)
LINK = re.compile(r"(!?)(\[[^]]*\]\()([^)#:]+)")  # a picture or a link, up to the end of its path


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
    root = shipped_root()
    files = {path.relative_to(root): path for each in PATTERNS for path in sorted(root.glob(each))}
    pages = {name: _relinked(name, files) for name in [*files] if name.suffix == ".md"}
    copied, kept = list[Path](), list[Path]()
    for name, source in files.items():
        if os.path.lexists(target := Path(destination, name)):
            kept.append(target)
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if name in pages:
            target.write_text(pages[name], "utf-8")
        else:
            shutil.copyfile(source, target)
        copied.append(target)
    return copied, kept


def _relinked(page: Path, files: dict[Path, Path]) -> str:
    """The page's text. Its pictures are added to `files`; other links lead to the installation."""

    def relink(link: re.Match[str]) -> str:
        is_picture, start, path = link.groups()
        name = Path(os.path.normpath(page.parent / path))
        root = PACKAGE_FOLDER.parent if name.is_relative_to("imdb_lab") else shipped_root()
        if name in files or not (source := root / name).exists():
            return link[0]
        if not is_picture:
            return start + source.as_uri()
        if not name.is_relative_to("docs"):  # results/ is for the student's own
            name = Path("docs", "images", f"{name.parent.name}-{name.name}")
        files[name] = source
        return f"!{start}{name.relative_to(page.parent).as_posix()}"

    return LINK.sub(relink, files[page].read_text("utf-8"))
