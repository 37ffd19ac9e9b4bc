"""A student's notes, parsed, with each formula, picture and link made ready or else explained."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from markdown_it.token import Token

from imdb_lab.files import decode
from imdb_lab.messages import visible
from imdb_lab.report.document.blocks import Block, Notes
from imdb_lab.report.formats.formulas import FormulaError, typeset
from imdb_lab.report.notes.links import (
    LinkError,
    is_local,
    local_file,
    picture_format,
    relative_link,
)
from imdb_lab.report.notes.markup import DISPLAY, FORMULAS, parse

MOST_FORMULAS = 500  # in one file of notes
LONG_FORMULA = 18  # em; a longer one gets a line of its own, as it can't be broken
MOST_PICTURE_BYTES = 50_000_000


@dataclass
class Prose:
    """`beside` is where the document will lie. Without it, links to files lead nowhere."""

    notes: Notes
    beside: Path | None = None
    files: list[Path] = field(default_factory=list)
    problems: list[tuple[str, str]] = field(default_factory=list)  # as written, and what is wrong

    def __post_init__(self) -> None:
        self._formulas = self._picture_bytes = 0
        self.tokens = parse(self.notes.markdown)
        self._prepare(self.tokens)

    def _prepare(self, tokens: list[Token]) -> None:
        steps = {"image": self._picture, "link_open": self._link}
        steps |= dict.fromkeys(FORMULAS, self._formula)
        for index, token in enumerate(tokens):
            self._prepare(token.children or [])
            tokens[index] = steps[token.type](token) if token.type in steps else token

    def _formula(self, token: Token) -> Token:
        self._formulas += 1
        try:
            if self._formulas > MOST_FORMULAS:
                raise FormulaError(f"notes may have {MOST_FORMULAS} formulas at most")
            drawing = typeset(token.content, token.type == DISPLAY)
        except FormulaError as error:
            typed = f"{token.markup}{token.content}{token.markup}"
            problem = f"the formula {typed[:60]} is shown as typed, because {error}."
            self.problems.append((token.content, problem))
            return Token("code_inline", "code", 0, content=typed)
        display = token.type == DISPLAY or drawing.width > LONG_FORMULA
        return token.copy(type="formula", meta={"drawing": drawing, "display": display})

    def _picture(self, token: Token) -> Token:
        source = str(token.attrs["src"])
        try:
            path = local_file(self.notes.folder, source)
            self._picture_bytes += path.stat().st_size
            if self._picture_bytes > MOST_PICTURE_BYTES:
                raise LinkError(
                    f"takes the pictures past {MOST_PICTURE_BYTES / 1e6:.0f} MB. Shrink them."
                )
            token.meta = {"path": path, "format": picture_format(path)}
        except LinkError as error:
            problem = f"the picture {unquote(source)[:200]} {error}"
            self.problems.append((Path(unquote(source)).name, problem))
            return Token("text", "", 0, content=f"[Not shown: {problem}] {token.content}")
        self.files.append(path)
        return token

    def _link(self, token: Token) -> Token:
        if is_local(target := str(token.attrs["href"])):
            del token.attrs["href"]
            try:
                self.files.append(path := local_file(self.notes.folder, target))
            except LinkError as error:
                problem = f"the linked file {unquote(target)[:200]} {error}"
                self.problems.append((Path(unquote(target)).name, problem))
                return token
            if self.beside:
                token.attrs["href"] = relative_link(path, self.beside)
        return token


def prose_warnings(blocks: list[Block]) -> list[str]:
    """What the notes among the blocks can't show, each with its file and line."""
    warnings = []
    for notes in (block for block in blocks if isinstance(block, Notes)):
        path = notes.folder / notes.name
        text = unquote(decode(path.read_bytes(), path))
        text = re.sub("(?s)<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), text)
        for written, problem in Prose(notes).problems:
            starts = (text.find(part) for part in (written, *written.split()[:1]))
            line = text.count("\n", 0, next((start for start in starts if start >= 0), 0)) + 1
            warnings.append(visible(f"{path}:{line}: {problem}"))
    return list(dict.fromkeys(warnings))
