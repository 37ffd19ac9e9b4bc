"""Who hands a report in, and for what."""

import re
import unicodedata
import zlib
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ValidationError

from imdb_lab.files import read_json, write_json
from imdb_lab.messages import visible
from imdb_lab.report.notes.writing import NOTES
from imdb_lab.store.submission import read_submission

COVER = "cover.json"
COVER_FORMAT = 1
PARTNERS = "_partners"  # in the results folder; their zips are unpacked there
LONGEST_NAME = 40  # of each part of a file's name

Line = Annotated[str, AfterValidator(lambda text: visible(" ".join(text.split())))]


class Cover(BaseModel):
    authors: list[Line] = []
    title: Line = ""
    course: Line = ""
    student: Line = ""  # the id that an assignment derives seeds from

    def byline(self, course: bool = True) -> str:
        student = self.student and f"Student id {self.student}"
        return " · ".join(filter(None, [", ".join(self.authors), student, self.course * course]))

    def file_stem(self) -> str:
        """Safe on every system, whatever the names hold."""

        def safe(part: str) -> str:
            signs = (s if unicodedata.category(s)[0] in "LMN" else " " for s in part)
            return re.sub(" +", "-", "".join(signs)[:LONGEST_NAME].strip())

        parts = map(safe, [*self.authors[:4], self.student, self.course, self.title])
        return "_".join(filter(None, parts)).encode()[:200].decode(errors="ignore") or "submission"

    def updated(self, other: "Cover") -> "Cover":
        return self.model_copy(update=other.model_dump(exclude_defaults=True))


def read_cover(folder: Path, name: str = COVER) -> Cover:
    """What `report` or `sweep` was last told, so that later reports keep it."""
    try:
        return Cover.model_validate(read_json(folder / name, COVER_FORMAT))
    except ValidationError:
        return Cover()


def _name_for(folders: list[Path]) -> str:
    """The first folder also remembers the cover of each report that it shares with others."""
    others = "/".join(folder.resolve().name for folder in folders[1:])
    return f".cover-{zlib.crc32(ascii(others).encode()):08x}.json" if others else COVER


def remember_cover(folders: list[Path], cover: Cover) -> None:
    write_json(folders[0] / _name_for(folders), COVER_FORMAT, cover.model_dump())


def cover_of(folders: list[Path], given: Cover | None) -> Cover:
    """What is given, and else what the folders remember. One's title is no title for several."""
    cover = Cover()
    for folder in reversed(folders):
        cover = cover.updated(read_cover(folder))
    if len(folders) > 1:
        shared = read_cover(folders[0], _name_for(folders))
        cover.title = shared.student = ""  # the id is the one that `sweep` was last given
        cover = cover.updated(shared)
    return cover.updated(given or Cover())


def partner_of(writing: Path, cover: Cover) -> list[str]:
    """Who wrote a file that came in a zip, unless they are all among the cover's authors."""
    root = writing.absolute().parents[writing.name == NOTES]
    if not (record := read_submission(root)):
        return []
    names = record.written_by.get(writing.absolute().relative_to(root).as_posix())
    names = Cover(authors=names or record.cover.get("authors", [])).authors
    names = names or ["a partner"] * (root.parent.name == PARTNERS)
    return [] if {*map(str.casefold, names)} <= {*map(str.casefold, cover.authors)} else names
