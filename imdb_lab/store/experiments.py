"""An experiment's folder: its record, its config, its earlier versions and its tables as text."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML

from imdb_lab.config.paths import absolute_paths, relative_paths
from imdb_lab.errors import LabError, did_you_mean
from imdb_lab.files import copy, decode, move, numbered, read_json, write_json
from imdb_lab.outputs import EARLIER, WRITTEN, discard, is_labs, write_output
from imdb_lab.store.diagnosis import DIAGNOSIS
from imdb_lab.store.records import EXPERIMENT_FORMAT, ExperimentRecord

RECORD = "experiment.json"
CONFIG = "config.yaml"

CsvRow = dict[str, str]


def find_experiment(folder: Path) -> ExperimentRecord | None:
    try:
        return _parse(folder)
    except ValidationError:
        return None


def _parse(folder: Path) -> ExperimentRecord:
    return ExperimentRecord.model_validate(read_json(folder / RECORD, EXPERIMENT_FORMAT))


def read_experiment(folder: Path) -> ExperimentRecord:
    if (folder / RECORD).exists():
        try:
            return _parse(folder)
        except ValidationError as error:
            reason = error.errors()[0].get("ctx", {}).get("error")
            raise LabError(
                f"{folder / RECORD}: damaged{f' ({reason})' if reason else ''}. Run the sweep "
                "again; its runs are reused."
            ) from None
    nearby = [*folder.parent.glob(f"*/{RECORD}"), *folder.glob(f"*/{RECORD}")]
    hint = did_you_mean(str(folder), [str(path.parent) for path in nearby])
    raise LabError(
        f"{folder}: not an experiment's results. Give a folder that `imdb-lab sweep` wrote, "
        f"such as results/heads.{hint}"
    )


def write_experiment(folder: Path, record: ExperimentRecord) -> None:
    if (folder / RECORD).exists() and find_experiment(folder) is None:
        discard(folder / RECORD)
    write_json(folder / RECORD, EXPERIMENT_FORMAT, record.model_dump())
    write_yaml(folder / CONFIG, record.config)


def write_yaml(path: Path, config: dict[str, Any]) -> None:
    text = io.StringIO()
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = False
    yaml.representer.sort_base_mapping_type_on_output = False  # the order of variants counts
    yaml.dump(config, text)
    write_output(path, text.getvalue())


def keep_version(
    folder: Path, record: ExperimentRecord, moved: Iterable[str], copied: Iterable[str]
) -> Path:
    """Makes an experiment's folder inside `folder`. While that is there, `clean` keeps its runs."""
    target = next(path for path in numbered(folder / EARLIER / "version") if not path.exists())
    content = relative_paths(absolute_paths(record.model_dump(), folder), target)
    has_list = (folder / WRITTEN).exists()  # earlier releases kept none
    for name in (WRITTEN, *copied):
        if (folder / name).is_file():
            copy(folder / name, target / name)
    write_experiment(target, ExperimentRecord(**content))
    for path in (folder / name for name in moved):
        if is_labs(path) or (path.is_file() and (not has_list or path.name == DIAGNOSIS)):
            move(path, target / path.name)
    return target


def experiment_folders(out: Path) -> list[Path]:
    return sorted(
        (path.parent for path in out.glob(f"*/{RECORD}")), key=lambda p: p.name.casefold()
    )


def parse_rows(text: str) -> list[CsvRow]:
    return list(csv.DictReader(io.StringIO(text), restval=""))


def read_csv_rows(path: Path) -> list[CsvRow]:
    return parse_rows(decode(path.read_bytes(), path)) if path.is_file() else []
