"""Printing results on stdout."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table as RichTable

from imdb_lab.report.document.blocks import Block, Bullets, Code, Heading, Paragraph, Table

if TYPE_CHECKING:
    from imdb_lab.analysis.results import Results

NARROW = 115  # columns
SPARED_WHEN_NARROW = ("Runs", "Parameters", "Epoch", "Majority")


def console() -> Console:
    """A pipe gets whole lines, however long."""
    width = None if sys.stdout.isatty() else 10_000
    return Console(width=width, markup=False, highlight=False, emoji=False)


def print_table(table: Table, unbroken: int = 0) -> None:
    """Neither numbers nor the first `unbroken` columns are wrapped."""
    out = console()
    shown = [
        index
        for index, name in enumerate(table.header)
        if out.width >= NARROW or name not in SPARED_WHEN_NARROW
    ]
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index in shown:
        right = table.align[index] == "r"
        drawn.add_column(
            table.header[index],
            justify="right" if right else "left",
            no_wrap=right or index < unbroken,
            overflow="fold",
        )
    for row in table.rows:
        drawn.add_row(*(row[index] for index in shown))
    out.print(drawn)


def print_blocks(blocks: Iterable[Block]) -> None:
    """Everything but the pictures."""
    out = console()
    for block in blocks:
        match block:
            case Heading(text):
                out.print(f"\n{text}", style="bold")
            case Paragraph(text) | Code(text):
                out.print(text)
            case Bullets(items):
                for item in items:
                    out.print(f"- {item}")
            case Table():
                print_table(block)


def print_results(results: "Results", paths: list[Path]) -> None:
    from imdb_lab.analysis.caveats import caveats
    from imdb_lab.analysis.findings import search_findings
    from imdb_lab.analysis.headline import headline
    from imdb_lab.report.document.pretraining import readable_pretraining
    from imdb_lab.report.document.summary import readable_summary

    title = Heading(f"{results.record.name} on {results.data_name()}", 1)
    unit = "points" if results.metric.is_share else results.metric.name
    key = Paragraph(f"Accuracy in %, difference in {unit}, ± a 95% interval.\n")
    answer = headline(results)
    remarks = search_findings(results) + caveats(results)
    if not results.record.interprets:
        answer, remarks = [], caveats(results)
    lead, remarks = [Paragraph(f"{line}\n") for line in answer[:1]], answer[1:] + remarks
    print_blocks([title, *lead, readable_summary(results), key])
    if pretraining := readable_pretraining(results):
        print_blocks([*pretraining, Paragraph("")])
    print_blocks([Bullets(remarks)])
    if remarks:
        print()
    for path in paths:
        print(path)
