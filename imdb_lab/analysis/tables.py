"""The result tables, as DataFrames and as CSV."""

from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from imdb_lab.analysis.answers import Answer
from imdb_lab.analysis.effects import effects
from imdb_lab.analysis.learning import OVERFITS, learning
from imdb_lab.analysis.reasons import diagnosis_table
from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.config.values import show
from imdb_lab.outputs import write_output
from imdb_lab.store.records import Point, PretrainingScores, Scores

SUMMARY_SCORES = ("val_loss", "val_accuracy", "test_accuracy", "train_seconds")
RUN_SCORES = [name for name in Scores.model_fields if name != "val_f1"]
POINT_SCORES = [name for name in Point.model_fields if name != "val_f1"]


def _identity(results: Results, variant: VariantResult) -> dict[str, Any]:
    used = variant.effective_settings
    values = {key: _cell(used[key]) if key in used else None for key in results.record.varied}
    return {"variant": variant.label, **values}


def _cell(value: Any) -> Any:
    # An empty cell means that the variant doesn't use the setting.
    return show(value) if value is None or isinstance(value, list | tuple) else value


def _occasional(
    results: Results, variant: VariantResult, seeds: list[int]
) -> dict[str, float | None]:
    """The columns that only some experiments need."""
    columns = {}
    if results.is_unbalanced or results.record.metric == "f1":
        scores = [variant.macro_f1[seed] for seed in seeds if seed in variant.macro_f1]
        columns["test_macro_f1"] = fmean(scores) if scores else None
        columns["majority_accuracy"] = variant.record.census.majority
    if results.has_pretraining:
        columns["pretrain_seconds"] = variant.pretrain_seconds
    return columns


def runs_table(results: Results) -> pd.DataFrame:
    rows = [
        {
            "run_id": variant.record.runs[seed],
            **_identity(results, variant),
            "seed": seed,
            "status": run.status if run else "pending",
            **{name: getattr(run and run.scores, name, None) for name in RUN_SCORES},
            **_occasional(results, variant, [seed]),
            "error": run.error if run else "",
            "data": results.data_name([variant]),
        }
        for variant in results.variants
        for seed, run in variant.runs.items()
    ]
    return pd.DataFrame(rows).astype(dict.fromkeys(RUN_SCORES, float) | {"params": "Int64"})


def history_table(results: Results) -> pd.DataFrame:
    rows = [
        [run.run_id, label, run.seed, *(getattr(point, n) for n in POINT_SCORES), data, *settings]
        for variant in results.variants
        for label, *settings in [_identity(results, variant).values()]
        for data in [results.data_name([variant])]
        for run in variant.done
        for point in run.history
    ]
    columns = ["run_id", "variant", "seed", *POINT_SCORES, "data", *results.record.varied]
    return pd.DataFrame(rows, columns=columns)


def score_columns(variant: VariantResult) -> dict[str, Any]:
    row = {"n": len(variant.done), "params": round(variant.mean("params"), 0)}  # may be NaN
    for score in SUMMARY_SCORES:
        names = (f"{score}_mean", f"{score}_ci_low", f"{score}_ci_high")
        row |= dict(zip(names, variant.interval(score), strict=True))
    return row


def summary_table(results: Results) -> pd.DataFrame:
    rows, learned = [], learning(results)
    for variant in results.variants:
        row = _identity(results, variant) | score_columns(variant)
        answer = results.answers[variant.label]
        found = learned.get(variant.label)
        rows.append(
            row
            | {
                **_occasional(results, variant, list(variant.runs)),
                "best_epoch_mean": variant.mean("best_epoch"),
                "difference": answer.difference,
                "data": results.data_name([variant]),
                **_answer_columns(results, answer),
                "test_loss_mean": variant.mean("test_loss"),
                "milestone_epoch": found and found.milestone_epoch,
                "overfits_after_epoch": found.lowest_epoch
                if found and found.state == OVERFITS
                else None,
                "val_loss_rise": found and found.rise,
            }
        )
    return pd.DataFrame(rows).astype({"params": "Int64", "more_seeds": "Int64"})


def _answer_columns(results: Results, answer: Answer) -> dict[str, Any]:
    return {
        "answer": answer.word,
        "answer_low": answer.low,
        "answer_high": answer.high,
        "more_seeds": answer.more_seeds,
        "why_open": answer.why_open,
        "metric": results.record.metric,
        "margin": results.rule.margin,
    }


def effects_table(results: Results) -> pd.DataFrame:
    """For a grid of two settings. With `at`, a row is about how much an effect changes."""
    return pd.DataFrame(
        {
            "setting": effect.key,
            "value": effect.value,
            "against": effect.against,
            **dict(zip(("at", "against_at"), effect.between or ("", ""), strict=True)),
            "difference": effect.answer.difference,
            **_answer_columns(results, effect.answer),
        }
        for effect in effects(results)
    )


def trials_table(results: Results) -> pd.DataFrame:
    """A search's trials. It has no test scores, so that nobody is tempted to choose by them."""
    if (search := results.record.search) is None:
        return pd.DataFrame()
    rows, number = [], 0
    seconds: dict[str | None, float] = {}
    keys = dict.fromkeys(key for trial in search.trials for key in trial.values)
    names = dict.fromkeys(["val_loss", "val_accuracy", search.objective])
    for trial in search.trials:
        run = results.store.folder(trial.run_id).read() if trial.run_id else None
        scores = run.scores if run else None
        number += trial.run_id is not None
        seconds[trial.run_id] = scores.train_seconds if scores else 0
        # A promoted run's clock includes the run that it continues.
        spent = seconds[trial.run_id] - (seconds.get(trial.continues, 0) if trial.continues else 0)
        rows.append(
            {
                "trial": number if trial.run_id else None,
                "run_id": trial.run_id,
                **({"variant": trial.variant} if trial.variant else {}),
                **{key: _cell(trial.values[key]) if key in trial.values else None for key in keys},
                "stop_epoch": trial.stop_epoch,
                "continues": trial.continues,
                "status": run.status if run else "pending" if trial.run_id else "invalid",
                **{name: getattr(scores, name, float("nan")) for name in names},
                "train_seconds": max(spent, 0),
                "error": run.error if run else trial.error,
                "data": results.data_name(),
            }
        )
    return pd.DataFrame(rows).astype({"trial": "Int64"}) if rows else pd.DataFrame()


def pretraining_table(results: Results) -> pd.DataFrame:
    """A row for each variant whose first seed's pretraining has finished. They may share a run."""
    rare = {"next_sentence_accuracy", "reconstruction"}  # columns only where some run has them
    rows = [
        {
            "run_id": run.run_id,
            "variant": variant.label,
            "objective": "published" if variant.settings.published else variant.settings.objective,
            **run.pretraining.model_dump(exclude=rare),
            **run.pretraining.model_dump(include={"next_sentence_accuracy"}, exclude_none=True),
            **{f"rebuilt_at_{n}": share for n, share in run.pretraining.reconstruction.items()},
            "data": results.data_name([variant]),
        }
        for variant in results.variants
        if (run := variant.pretraining) and run.pretraining
    ]
    scores = [name for name in PretrainingScores.model_fields if name not in rare]
    columns = ["run_id", "variant", "objective", *scores, "data", *(n for row in rows for n in row)]
    return pd.DataFrame(rows, columns=[*dict.fromkeys(columns)])


def all_tables(results: Results) -> dict[str, pd.DataFrame]:
    makers = {"runs": runs_table, "history": history_table, "summary": summary_table}
    if results.record.search:
        makers["trials"] = trials_table
    if results.has_pretraining:
        makers["pretraining"] = pretraining_table
    tables = {name: make(results) for name, make in makers.items()}
    if not (by_setting := effects_table(results)).empty:
        tables["effects"] = by_setting
    if diagnosis := results.diagnosis:
        tables["diagnosis"] = diagnosis_table(diagnosis)
    return tables


def to_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def defuse(cell: Any) -> Any:
        if not isinstance(cell, str):
            return cell
        cell = cell.replace("\r\n", "\n").replace("\r", "\n")  # left unquoted, it would start a row
        return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell

    text_columns = table.select_dtypes(exclude=["number", "bool"])
    safe = table.copy()
    for name in text_columns:
        safe[name] = table[name].map(defuse)
    header = [defuse(name) for name in table] or True
    return str(safe.to_csv(index=False, header=header, lineterminator="\n"))


def write_csv(path: Path, table: pd.DataFrame) -> None:
    # Excel reads UTF-8 only after a byte-order mark. ASCII needs none, and some readers trip on it.
    text = to_csv(table)
    write_output(path, text if text.isascii() else f"\ufeff{text}")
