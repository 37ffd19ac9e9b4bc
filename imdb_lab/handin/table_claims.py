"""A zip's CSV files, against the tables that its runs give."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from imdb_lab.analysis.results import Results
from imdb_lab.analysis.tables import score_columns, to_csv
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.config.paths import without_folders
from imdb_lab.errors import LabError
from imdb_lab.handin.outcome import MISMATCH, Finding
from imdb_lab.store.experiments import CsvRow, parse_rows, read_csv_rows
from imdb_lab.store.records import Point, RunRecord, Scores
from imdb_lab.store.submission import VERSIONS


def _is_same(claimed: str, true: str) -> bool:
    """A spreadsheet may have rounded a number, or changed the case of True."""
    try:
        return claimed == true or math.isclose(
            float(claimed), float(true), rel_tol=1e-6, abs_tol=1e-9
        )
    except ValueError:
        return claimed.casefold() == true.casefold()


def table_mismatches(path: Path, table: pd.DataFrame, every_column: bool) -> Iterator[Finding]:
    """Another version of imdb-lab may have written other columns."""
    name, claimed, true = (
        f"{path.parent.name}/{path.name}",
        read_csv_rows(path),
        parse_rows(to_csv(table)),
    )
    if len(claimed) != len(true):
        found = f"has {len(claimed)} rows" if path.is_file() else "is missing"
        yield Finding(MISMATCH, f"{name} {found}, and the runs give {len(true)} rows.")
        return
    columns = [column for column in table if claimed and column in claimed[0]]
    if claimed and (not columns or (every_column and len(columns) < len(table.columns))):
        lost = next(column for column in table if column not in columns)
        yield Finding(MISMATCH, f"{name} has no column {lost}. Was it saved from a spreadsheet?")
    for line, (said, row) in enumerate(zip(claimed, true, strict=True), 2):
        for column in (c for c in columns if not _is_same(said[c], row[c])):
            about = f" of {row['variant']}" if "variant" in row else ""
            values = f"{said[column][:40] or 'nothing'}, and the runs give {row[column] or 'none'}"
            yield Finding(MISMATCH, f"{name}:{line}: {column}{about} is {values}.")


def results_from_tables(results: Results) -> Results:
    """For a format 1 zip, whose runs are only rows of runs.csv and history.csv."""
    rows = {row.get("run_id"): row for row in read_csv_rows(results.folder / "runs.csv")}
    points: dict[object, list[CsvRow]] = {}
    for row in read_csv_rows(results.folder / "history.csv"):
        points.setdefault((row.get("variant", "").lstrip("'"), row.get("run_id")), []).append(row)
    versions = results.folder.parent / VERSIONS
    found = json.loads(versions.read_bytes()) if versions.is_file() else {}

    def run(variant: VariantResult, seed: int, run_id: str) -> RunRecord | None:
        if rows.get(run_id, {}).get("status") != "done":
            return None
        return RunRecord(
            run_id=run_id,
            status="done",
            settings=without_folders(variant.record.settings),
            seed=seed,
            data=variant.record.data,
            sizes=variant.record.sizes,
            scores=Scores.model_validate(rows[run_id]),
            history=[
                *map(Point.model_validate, points.get((variant.label.lstrip("'"), run_id), []))
            ],
            environment={name: " and ".join(values) for name, values in found.items()},
        )

    try:
        variants = [
            replace(v, runs={seed: run(v, seed, run_id) for seed, run_id in v.record.runs.items()})
            for v in results.variants
        ]
    except ValidationError:
        raise LabError(f"{results.folder}: runs.csv or history.csv holds a damaged row.") from None
    return replace(results, variants=variants)


def summary_without_predictions(results: Results) -> pd.DataFrame:
    return pd.DataFrame(
        score_columns(variant)
        | {"variant": variant.label}
        | {"difference": results.mean_gap(variant)}
        for variant in results.variants
    )
