"""Numbering a paper's figures. The notes may place any picture, or cite it to have it shown."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from markdown_it.token import Token

from imdb_lab.report.document.blocks import Block, Diagram, Notes, Picture
from imdb_lab.report.figures import CAPTIONS
from imdb_lab.report.formats.markdown import unparse
from imdb_lab.report.notes.links import LinkError, local_file
from imdb_lab.report.notes.markup import parse

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")


def with_numbers(blocks: list[Block]) -> list[Block]:
    """Each picture is shown once: where notes place it, or else where it first comes up."""
    parsed = {block: parse(block.markdown) for block in blocks if isinstance(block, Notes)}
    placed = {
        path
        for notes, tokens in parsed.items()
        for piece, path in _pictures(tokens, notes.folder)
        if piece.type == "image"
    }
    blocks = [b for b in blocks if not (isinstance(b, Picture) and b.path.resolve() in placed)]
    placed |= {block.path.resolve() for block in blocks if isinstance(block, Picture)}
    numbers: dict[Path | None, int] = {}

    def label(path: Path | None) -> str:
        return f"Figure {numbers.setdefault(path, len(numbers) + 1)}"

    for index, block in enumerate(blocks):
        if isinstance(block, Picture | Diagram):
            name = label(block.path.resolve() if isinstance(block, Picture) else None)
            blocks[index] = replace(block, caption=f"{name}. {block.caption}")
        elif isinstance(block, Notes):
            parsed[block] = list(_with_cited(parsed[block], block.folder, placed))
            for piece, path in _pictures(parsed[block], block.folder):
                if piece.type == "image" and path not in numbers:
                    caption = piece.children or [_text(CAPTIONS.get(path.stem, ""))]
                    piece.children = [_text(f"{label(path)}. "), *caption]
                    piece.meta["is_shown"] = True
    for notes, tokens in parsed.items():
        cited = {id(t): label(path) for t, path in _pictures(tokens, notes.folder) if not t.meta}
        for token in tokens:
            token.children = list(_with_citations(token.children or [], cited))
    return [replace(b, markdown=unparse(parsed[b])) if isinstance(b, Notes) else b for b in blocks]


def _text(text: str) -> Token:
    return Token("text", "", 0, content=text)


def _pictures(tokens: list[Token], folder: Path) -> Iterator[tuple[Token, Path]]:
    """Each token that places a picture or links to one."""
    for piece in (piece for token in tokens for piece in token.children or []):
        if target := piece.attrs.get("src", piece.attrs.get("href")):
            with suppress(LinkError):
                if (path := local_file(folder, str(target))).suffix.lower() in SUFFIXES:
                    yield piece, path.resolve()


def _with_cited(tokens: list[Token], folder: Path, placed: set[Path]) -> Iterator[Token]:
    """A picture that has no place follows the first paragraph, list or table that cites it."""
    waiting, depth = list[Token](), 0
    for token in tokens:
        yield token
        for piece, path in _pictures([token], folder):
            if path not in placed:
                placed.add(path)
                waiting += parse(f"![](<{piece.attrs['href']}>)")
        if not (depth := depth + token.nesting):
            yield from waiting
            waiting = []


def _with_citations(pieces: list[Token], cited: dict[int, str]) -> Iterator[Token]:
    label = ""  # of the figure that the open link leads to
    for before, piece in zip([None, *pieces], pieces, strict=False):
        if id(piece) in cited and piece.type == "image":  # it is shown already
            yield from [*(piece.children or []), _text(f" ({cited[id(piece)]})")]
        elif id(piece) in cited:
            label = cited[id(piece)]
        elif piece.type == "link_close" and label:
            yield _text(label if id(before) in cited else f" ({label})")
            label = ""
        elif piece.type == "link_close" and before and before.type == "link_open":
            yield from [_text(str(before.attrs["href"])), piece]
        else:
            yield piece
