"""A document as PDF. Typst gets the content as JSON data, so no text is ever read as markup."""

import json
import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import typst
from markdown_it.tree import SyntaxTreeNode

from imdb_lab.errors import LabError
from imdb_lab.report import blocks as parts
from imdb_lab.report.notes import local_picture, parser

TEMPLATE = Path(__file__).parent / "templates" / "report.typ"


def to_pdf(blocks: list[parts.Block]) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        content = [_as_data(block, root) for block in blocks]
        (root / "content.json").write_text(json.dumps(content), encoding="utf-8")
        try:
            return bytes(typst.compile(str(shutil.copy(TEMPLATE, root)), root=scratch))
        except typst.TypstError as error:
            raise LabError(
                f"Can't make the PDF ({error}). Check the pictures that notes.md names."
            ) from None


def _as_data(block: parts.Block, root: Path) -> dict[str, Any]:
    data = {"kind": type(block).__name__, **asdict(block)}
    if isinstance(block, parts.Picture):
        data["path"] = _bring(block.path, root)
    if isinstance(block, parts.Notes):
        tree = SyntaxTreeNode(parser().parse(block.markdown))
        return {
            "kind": "Notes",
            "nodes": [_node(child, block.folder, root) for child in tree.children],
        }
    return data


def _node(node: SyntaxTreeNode, folder: Path, root: Path) -> dict[str, Any]:
    attributes = dict(node.attrs)
    if node.type == "image":
        picture = local_picture(folder, str(attributes["src"]))
        attributes["src"] = _bring(picture, root) if picture else ""
    return {
        "type": node.type,
        "tag": node.tag,
        "content": node.content,
        "attributes": attributes,
        "children": [_node(child, folder, root) for child in node.children],
    }


def _bring(picture: Path, root: Path) -> str:
    name = f"{len(list(root.iterdir()))}{picture.suffix.lower()}"
    shutil.copyfile(picture, root / name)
    return name
