"""A document as one self-contained HTML file."""

import base64
import mimetypes
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from imdb_lab.report.document.blocks import Block, Notes
from imdb_lab.report.notes.markup import parser
from imdb_lab.report.notes.prose import Prose

PICTURE = Markup('<span class="figure"><img src="{}" alt="{}"><small>{}</small></span>')
FORMULA = Markup(
    '<span class="{}"><img src="{}" alt="{}" style="width: {:.3f}em; vertical-align: {:.3f}em">'
    "</span>"
)


def _embedded(content: bytes, kind: str | None) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def data_uri(path: Path) -> str:
    return _embedded(path.read_bytes(), mimetypes.guess_type(path)[0])


def _picture(renderer: Any, tokens: Any, index: int, *options: Any) -> str:
    token = tokens[index]
    kind = f"image/{token.meta['format'].replace('svg', 'svg+xml')}"
    source = _embedded(token.meta["path"].read_bytes(), kind)
    caption = Markup(renderer.renderInline(token.children or [], *options))
    return str(PICTURE.format(source, caption.striptags(), caption))


def _formula(_: Any, tokens: Any, index: int, *unused: Any) -> str:
    token = tokens[index]
    drawing = token.meta["drawing"]
    kind = "display scroll" if token.meta["display"] else "formula"
    source = _embedded(drawing.svg, "image/svg+xml")
    return str(FORMULA.format(kind, source, token.content, drawing.width, -drawing.depth))


def _notes(notes: Notes, folder: Path | None) -> Markup:
    markdown = parser()
    markdown.add_render_rule("image", _picture)
    markdown.add_render_rule("formula", _formula)
    markdown.add_render_rule("table_open", lambda *unused: '<div class="scroll"><table>')
    markdown.add_render_rule("table_close", lambda *unused: "</table></div>")
    return Markup(markdown.renderer.render(Prose(notes, folder).tokens, markdown.options, {}))


def render_page(template: str, folder: Path | None = None, **values: Any) -> str:
    """`folder` is where the page will lie, for the links in notes."""
    pages = Environment(
        loader=PackageLoader("imdb_lab.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    notes = partial(_notes, folder=folder)
    pages.filters.update(data_uri=data_uri, notes=notes, kind=lambda block: type(block).__name__)
    return pages.get_template(template).render(**values)


def to_html(blocks: list[Block], folder: Path | None = None) -> str:
    return render_page("page.html", folder, blocks=blocks)
