"""index.html: every experiment of a results folder on one page that needs no other file."""

import time
from pathlib import Path

from markupsafe import Markup

from imdb_lab.errors import LabError
from imdb_lab.files import write_text
from imdb_lab.report.document.blocks import Heading
from imdb_lab.report.figures.style import COLOURS
from imdb_lab.report.formats.html import render_page
from imdb_lab.report.pages.overview import overviews

INDEX = "index.html"
MARK = '<meta name="generator" content="imdb-lab">'
# npm's plotly.js-basic-dist-min, unchanged. The full Plotly takes a slow laptop 2 s to load.
LIBRARY = Path(__file__).parents[1] / "vendor" / "plotly-basic.min.js"


def write_index(out: Path) -> Path:
    path = out / INDEX
    if path.exists():
        with path.open("rb") as page:
            if MARK.encode() not in page.read(1000):
                raise LabError(f"{path}: imdb-lab didn't write this, so it stays. Rename it.")
    experiments = [vars(overview) | {"run_ids": None} for overview in overviews(out)]
    content = {"written": time.time(), "colours": COLOURS, "experiments": experiments}
    library = Markup(LIBRARY.read_text(encoding="utf-8"))
    title = [Heading("Results", 1)]
    write_text(path, render_page(INDEX, blocks=title, content=content, library=library))
    return path
