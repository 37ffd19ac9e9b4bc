"""An experiment's results, as a script or a notebook gets them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from imdb_lab.analysis import tables
from imdb_lab.analysis.caveats import caveats
from imdb_lab.analysis.findings import findings
from imdb_lab.analysis.headline import headline
from imdb_lab.analysis.reasons import diagnosis_table, reasons
from imdb_lab.analysis.results import Results
from imdb_lab.files import decode, remove
from imdb_lab.messages import log
from imdb_lab.outputs import is_users, set_aside, write_output
from imdb_lab.report.document.blocks import Block, Bullets, Paragraph, Picture
from imdb_lab.report.document.summary import readable_summary
from imdb_lab.report.figures import CAPTIONS, draw_figures
from imdb_lab.report.formats.html import render_page
from imdb_lab.report.formats.markdown import to_markdown
from imdb_lab.report.notes.writing import NOTES, PROMPTS, count_words, read_discussion


@dataclass(frozen=True, repr=False)
class SweepResult:
    """An experiment's tables and figures. As a notebook cell's value, it shows them inline."""

    results: Results  # the records and statistics behind the tables
    figure_paths: list[Path]

    @property
    def folder(self) -> Path:
        return self.results.folder

    def __fspath__(self) -> str:
        return str(self.folder)

    @cached_property
    def runs(self) -> pd.DataFrame:
        return tables.runs_table(self.results)

    @cached_property
    def history(self) -> pd.DataFrame:
        return tables.history_table(self.results)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return tables.summary_table(self.results)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Empty unless the experiment is a search."""
        return tables.trials_table(self.results)

    @cached_property
    def pretraining(self) -> pd.DataFrame:
        """Empty unless something is pretrained."""
        return tables.pretraining_table(self.results)

    @property
    def diagnosis(self) -> pd.DataFrame:
        """Empty until the experiment is diagnosed."""
        found = self.results.diagnosis
        return diagnosis_table(found) if found else pd.DataFrame()

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """Matplotlib figures by name, such as "curves" and "comparison"."""
        return draw_figures(self.results)

    @property
    def findings(self) -> list[str]:
        if not self.results.record.interprets:
            return caveats(self.results)
        results, diagnosis = self.results, self.results.diagnosis
        why = reasons(diagnosis) if diagnosis else []
        return headline(results) + findings(results) + caveats(results) + why

    def write_notes(self, text: str) -> None:
        """Saves `text` as notes.md, unless you have written in that file yourself.

        The text of an earlier call is kept in the folder `_earlier`.
        """
        path = self.folder / NOTES
        if not count_words(text) or (path.is_file() and path.read_bytes() == text.encode()):
            return
        if is_users(path) and read_discussion(self.folder, top_level=1):
            log.warning(
                f"{path} holds writing of yours, so it stays as it is, and goes into the report. "
                "To use this text instead, rename that file and run this again."
            )
            return
        if path.exists() and decode(path.read_bytes(), path) == PROMPTS:
            remove(path)
        elif path.exists():
            set_aside(path)
        write_output(path, text)

    def _overview(self) -> list[Block]:
        heading = Paragraph(f"{self.results.record.name} on {self.results.data_name()}")
        return [heading, readable_summary(self.results), Bullets(self.findings)]

    def __repr__(self) -> str:
        return to_markdown(self._overview(), self.folder)

    def _repr_html_(self) -> str:
        pictures = [Picture(p, CAPTIONS[p.stem]) for p in self.figure_paths if p.suffix == ".png"]
        return render_page("fragment.html", blocks=[*self._overview(), *pictures])
