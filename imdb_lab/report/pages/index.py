"""index.html: every experiment of a results folder on one page, which follows sweeps.

A page on disk can't be told of news, but it may load the scripts beside it. So every second it
loads PULSE, which is small, and whenever that names another version, CONTENT too.
"""

import hashlib
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from markupsafe import Markup

from imdb_lab.analysis.results import VariantResult
from imdb_lab.errors import LabError
from imdb_lab.files import decode, write_text
from imdb_lab.outputs import write_output
from imdb_lab.report.document.blocks import Heading, Notes
from imdb_lab.report.figures.style import COLOURS
from imdb_lab.report.formats.html import render_page
from imdb_lab.report.pages.overview import REPORT, Overview, curves, overviews, stamps
from imdb_lab.store.activity import Activity, running_sweeps
from imdb_lab.store.runs import RunStore

INDEX, PULSE, CONTENT = "index.html", ".index-pulse.js", ".index-content.js"
MARK = '<meta name="generator" content="imdb-lab">'
# npm's plotly.js-basic-dist-min, unchanged. The full Plotly takes a slow laptop 2 s to load.
LIBRARY = Path(__file__).parents[1] / "vendor" / "plotly-basic.min.js"
PULSE_SECONDS = 1


def write_index(out: Path) -> Path:
    path = out / INDEX
    if path.exists():
        with path.open("rb") as file:
            if MARK.encode() not in file.read(1000):
                raise LabError(f"{path}: imdb-lab didn't write this, so it stays. Rename it.")
    feed = Feed(out)
    pulse = feed.update()
    page = render_page(
        INDEX,
        blocks=[Heading("Results", 1)],
        content=Markup(feed.content.replace("<", "\\u003c")),
        pulse=pulse,
        colours=COLOURS,
        files={"pulse": PULSE, "content": CONTENT},
        library=Markup(LIBRARY.read_text(encoding="utf-8")),
    )
    write_text(path, page)
    return path


def add_report_page(folder: Path) -> None:
    """For results that have only report.md: those of earlier releases, and the reference."""
    if (source := folder / "report.md").is_file() and not (folder / REPORT).exists():
        report = Notes(decode(source.read_bytes(), source), folder, source.name)
        page = render_page("page.html", folder, blocks=[report], title=folder.name)
        write_output(folder / REPORT, page)


class Feed:
    """Writes the two scripts."""

    def __init__(self, out: Path) -> None:
        self.out, self.content, self._version = out, "", ""
        self._made_from: object = None

    def update(self) -> dict[str, Any]:
        sweeps = {s.experiment: training(self.out, s) for s in running_sweeps(self.out)}
        # A run's curve goes when the run ends, which may be long before a table tells of that.
        sources = [
            (name, stamps(self.out / name), [r["id"] for r in runs if r["curves"]["epoch"]])
            for name, runs in sweeps.items()
        ]
        if sources != self._made_from:
            self._write_content()
            self._made_from = sources
        pulse = {"written": time.time(), "version": self._version, "sweeps": sweeps}
        write_text(self.out / PULSE, f"hearPulse({json.dumps(pulse)});")
        return pulse

    def _write_content(self) -> None:
        found = overviews(self.out)
        experiments = ",".join(overview.as_json for overview in found)
        self.content = f'{{"experiments":[{experiments}],"testSets":{_test_sets(found)}}}'
        self._version = hashlib.sha1(self.content.encode()).hexdigest()
        write_text(self.out / CONTENT, f"hearContent({self.content});")


def training(out: Path, sweep: Activity) -> list[dict[str, Any]]:
    """The runs that the sweep is training now, with their curves so far."""
    return [
        {
            "id": run_id,
            "title": sweep.titles[run_id],
            "share": folder.progress() or 0,
            "curves": curves(folder.curve()),
        }
        for run_id in sweep.training
        for folder in [RunStore(out).folder(run_id)]
    ]


def _test_sets(found: list[Overview]) -> list[list[int]]:
    """For each experiment's variants, numbers that are equal where test scores can be ranked."""
    firsts: list[VariantResult] = []

    def number(variant: VariantResult) -> int:
        if not any(map(variant.shares_test_set, firsts)):
            firsts.append(variant)
        return next(n for n, first in enumerate(firsts) if variant.shares_test_set(first))

    return [[*map(number, one.planned.variants)] if one.planned else [] for one in found]


@contextmanager
def feeding(out: Path) -> Iterator[None]:
    """Keeps open pages current. It takes a thread, since to them silence means a killed sweep."""
    feed, has_ended = Feed(out), threading.Event()

    def keep_up() -> None:
        while not has_ended.is_set():
            with suppress(OSError, LabError):  # no reason to stop the training
                feed.update()
            has_ended.wait(PULSE_SECONDS)

    thread = threading.Thread(target=keep_up, name="index", daemon=True)
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()
