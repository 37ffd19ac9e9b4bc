"""A document as PDF. Typst gets the content as JSON data, so no text is ever read as markup."""

import json
import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any
from uuid import uuid4

import typst
from markdown_it.tree import SyntaxTreeNode

from imdb_lab.errors import LabError
from imdb_lab.report.document.blocks import Block, Notes, Picture
from imdb_lab.report.notes.prose import Prose

TEMPLATE = Path(__file__).parents[1] / "templates" / "report.typ"


def to_pdf(blocks: list[Block], folder: Path | None = None) -> bytes:
    """`folder` is where the file will lie, for the links in notes."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        content = [_as_data(block, root, folder) for block in blocks]
        (root / "content.json").write_text(json.dumps(content), encoding="utf-8")
        try:
            return bytes(typst.compile(str(shutil.copy(TEMPLATE, root)), root=scratch))
        except typst.TypstError as error:
            raise LabError(
                f"Can't make the PDF ({error}). Check the pictures that notes.md names."
            ) from None


def _as_data(block: Block, root: Path, folder: Path | None) -> dict[str, Any]:
    if isinstance(block, Notes):
        tree = SyntaxTreeNode(Prose(block, folder).tokens)
        return {"kind": "Notes", "nodes": [_node(child, root) for child in tree.children]}
    data = {"kind": type(block).__name__, **asdict(block)}
    if isinstance(block, Picture):
        data["path"] = _bring(block.path.read_bytes(), "png", root)
    return data


def _node(node: SyntaxTreeNode, root: Path) -> dict[str, Any]:
    attributes: dict[str, Any] = dict(node.attrs)
    if node.type == "image":
        attributes["src"] = _bring(node.meta["path"].read_bytes(), node.meta["format"], root)
    if node.type == "formula":
        attributes = asdict(node.meta["drawing"]) | {"display": node.meta["display"]}
        attributes["svg"] = _bring(attributes["svg"], "svg", root)
    return {
        "type": node.type,
        "tag": node.tag,
        "content": node.content,
        "attributes": attributes,
        "children": [_node(child, root) for child in node.children],
    }


def _bring(picture: bytes, suffix: str, root: Path) -> str:
    (path := root / f"{uuid4().hex}.{suffix}").write_bytes(picture)
    return path.name
