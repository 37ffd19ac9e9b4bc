"""The parts of a document. Every string in them is plain text, except a student's notes."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Heading:
    text: str
    level: int


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: list[str]


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]
    align: str  # a letter for each column: l or r


@dataclass(frozen=True)
class Picture:
    path: Path  # a PNG
    caption: str


@dataclass(frozen=True)
class Box:
    name: str
    shape: str = ""  # of what it passes on
    varied: str = ""


@dataclass(frozen=True)
class Diagram:
    rows: dict[str, list[Box]]  # by the model's name; each box feeds the next
    caption: str


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Quote:
    text: str
    source: str


@dataclass(frozen=True)
class Notes:
    markdown: str
    folder: Path  # where the files that it names are
    name: str = "notes.md"


Block = Heading | Paragraph | Bullets | Table | Picture | Diagram | Code | Quote | Notes


def section(title: str, level: int, *content: Block) -> list[Block]:
    return [Heading(title, level), *content] if content else []


def paragraphs(*texts: str) -> list[Block]:
    return [Paragraph(text) for text in texts if text]


def bullets(items: list[str]) -> list[Block]:
    return [Bullets(items)] if items else []
