"""A document as one self-contained HTML file."""

import base64
import mimetypes
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from imdb_lab.report import blocks as parts
from imdb_lab.report.notes import local_picture, parser


def data_uri(path: Path) -> str:
    content = base64.b64encode(path.read_bytes()).decode()
    return f"data:{mimetypes.guess_type(path)[0]};base64,{content}"


def _notes(notes: parts.Notes) -> Markup:
    def image(_: Any, tokens: Any, index: int, *unused: Any) -> str:
        path, text = local_picture(notes.folder, tokens[index].attrs["src"]), tokens[index].content
        return str(
            Markup('<img src="{}" alt="{}">').format(data_uri(path), text) if path else escape(text)
        )

    markdown = parser()
    markdown.add_render_rule("image", image)
    return Markup(markdown.render(notes.markdown))


def render_page(template: str, **values: Any) -> str:
    pages = Environment(
        loader=PackageLoader("imdb_lab.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(data_uri=data_uri, notes=_notes, kind=lambda block: type(block).__name__)
    return pages.get_template(template).render(**values)


def to_html(blocks: list[parts.Block]) -> str:
    return render_page("page.html", blocks=blocks)
