"""The look that all figures share, and saving them."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.outputs import write_output

# Okabe and Ito's colour-blind-safe palette, with grey in place of its faint yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888")
BLUE, ORANGE, GREEN = COLOURS[:3]
GREY = "#666666"
MARKERS = "osD^vPX*"
MOST_VARIANTS = 48

RC: Any = {
    "font.size": 10,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 140,
    "text.parse_math": False,  # a label with dollar signs is text
}


@contextmanager
def _style() -> Iterator[None]:
    """Applies the style without touching the matplotlib settings of a notebook that calls us."""
    with mpl.rc_context(RC), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


styled = _style()  # a decorator


@styled
def render(figure: Figure, file_format: str = "png") -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=file_format)
    return content.getvalue()


def save(figure: Figure, path: Path) -> Path:
    write_output(path, render(figure, path.suffix[1:]))
    return path


def titled_figure(results: Results, width: float, height: float, note: str) -> Figure:
    """It names its experiment and data, and leaves a title to its caption."""
    source = f"Experiment: {results.record.name}. Data: {results.data_name()}."
    return headed_figure("", f"{source} {note}", width, height)


def headed_figure(heading: str, note: str, width: float, height: float) -> Figure:
    """`height` is for the plots, in inches; room for the heading is added."""
    title = textwrap.wrap(heading, int(width * 9), max_lines=3)
    subtitle = textwrap.wrap(note, int(width * 13.5))
    header = 0.2 + 0.23 * len(title) + 0.17 * len(subtitle)
    total = height + header
    figure = Figure(figsize=(width, total))
    engine: Any = figure.get_layout_engine()
    engine.set(rect=(0, 0, 1, height / total))
    top = 1 - 0.1 / total
    figure.text(0.012, top, "\n".join(title), va="top", fontsize=13, fontweight="bold")
    top -= (0.04 + 0.23 * len(title)) / total
    figure.text(0.012, top, "\n".join(subtitle), va="top", fontsize=9.5, color="#444444")
    return figure


def shown_variants(results: Results) -> tuple[list[VariantResult], str]:
    """The finished variants that fit in a figure, and a note if that is not all of them."""
    variants = results.finished
    if len(variants) <= MOST_VARIANTS:
        return variants, ""
    return variants[:MOST_VARIANTS], f" The first {MOST_VARIANTS} of {len(variants)} variants."


def score_label(results: Results) -> str:
    return f"Test {results.metric.name}" + " (%)" * results.metric.is_share


def wrapped(label: str, width: int) -> str:
    return textwrap.fill(label, width, max_lines=4, break_on_hyphens=False)


def plain_log_ticks(axis: Any) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low <= 300 else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
