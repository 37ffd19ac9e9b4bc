"""The files that notes name. Only those in the notes' own folder are ever read."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit
from xml.etree import ElementTree

from PIL import Image

PICTURE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")  # and SVG
COPY_IT = "Put a copy beside the notes, and name that."


class LinkError(Exception):
    """The message says why the file can't be used, and what to do."""


def is_local(target: str) -> bool:
    return bool(target) and not re.match(r"#|//|[a-zA-Z][a-zA-Z0-9+.-]+:", target)


def named_path(folder: Path, target: str) -> Path:
    return Path(os.path.normpath(folder.resolve() / unquote(urlsplit(target).path)))


def local_file(folder: Path, target: str) -> Path:
    if not is_local(target):
        raise LinkError(f"is on the web, and a report fetches nothing. {COPY_IT}")
    path, inside = named_path(folder, target), folder.resolve()
    if re.match(r"[a-zA-Z]:", target) or not all(
        place.is_relative_to(inside) for place in (path, path.resolve())
    ):
        raise LinkError(f"lies outside the notes' folder. {COPY_IT}")
    if not os.path.isfile(path):  # noqa: PTH113 (Path's raises on a name that is too long)
        raise LinkError("can't be found. Check its name and letter case; it goes beside the notes.")
    return path


def picture_format(path: Path) -> str:
    """By its content, since a browser's download is often misnamed."""
    try:
        if path.suffix.lower() == ".svg":
            ElementTree.parse(path)
            return "svg"
        with Image.open(path, formats=PICTURE_FORMATS) as picture:
            picture.load()
            return str(picture.format).lower().replace("mpo", "jpeg")  # a phone's photo
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise LinkError("is no whole PNG, JPEG, GIF, WebP or SVG. Save it as a PNG.") from None


def relative_link(path: Path, folder: Path) -> str:
    if path.resolve().drive != folder.resolve().drive:
        return path.resolve().as_uri()
    return quote(Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix())
