"""An instructor's assignment file: what a hand-in must hold, and how its sweeps begin."""

import hashlib
import json
import unicodedata
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from imdb_lab.config.experiment import MAX_SEED, load_experiment
from imdb_lab.config.located import Located, read_file
from imdb_lab.config.schema import Section
from imdb_lab.config.values import checked_field, dotted, normal_key
from imdb_lab.config.variants import MAX_RUNS
from imdb_lab.config.written import ConfigSource, Overrides, as_sequence
from imdb_lab.errors import LabError, did_you_mean

LISTS = ("must_vary", "prompts")


class Assignment(Section):
    """docs/instructors.md explains the keys. A key that is left out asks for nothing."""

    title: str = ""
    course: str = ""
    must_vary: tuple[str, ...] = ()
    vary_at_least: Annotated[int, Field(ge=0)] = 0
    seeds: Annotated[int, Field(ge=1, le=MAX_RUNS)] = 1
    data: Literal["any", "imdb", "imdb-offline", "negation", "toy", "own"] = "any"
    full_data: bool = False
    texts_at_least: Annotated[int, Field(ge=0)] = 0
    tokens_at_least: Annotated[int, Field(ge=0)] = 0
    discussion: bool | Annotated[int, Field(ge=0)] = False  # a number is the fewest words
    personal_seeds: bool = False
    interpretation: bool = True
    prompts: tuple[str, ...] = ()
    points: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 1
    rubric: dict[str, float] = Field(default={})  # the most points for each part


def read_assignment(path: str | PathLike[str] | None) -> Assignment:
    """Without a file, one that asks for nothing."""
    if not path:
        return Assignment()
    if not (path := Path(path)).is_file():
        raise LabError(f"{path}: no such file. Give --assignment the instructor's YAML file.")
    values: dict[str, object] = {}
    for typed, written in read_file(path).mapping("an assignment", "seeds: 3").items():
        key = normal_key(typed).replace("-", "_").replace(" ", "_")
        if key not in Assignment.model_fields:
            known = Assignment.model_fields
            hint = did_you_mean(key, known) or f" Use {', '.join(known)}."
            written.fail(f"an assignment has no key '{typed}'.{hint}")
        if key in values:
            written.fail(f"{key} is set twice. Keep one of them.")
        if key in LISTS:
            values[key] = _listed(key, written)
        elif key == "rubric":
            values[key] = _rubric(written)
        else:
            values[key] = checked_field(Assignment, key, written, key)
    return Assignment().model_copy(update=values)


def _listed(key: str, written: Located) -> tuple[str, ...]:
    items = written.value if isinstance(written.value, list) else [written]
    for item in items:
        if isinstance(item.value, dict | list) or item.value in ("", None):
            item.fail(f"each of {key} is one line of text. Put quotes around one with a colon.")
    if key == "prompts":
        return tuple(str(item.value) for item in items)
    names = [(name, item) for item in items for name in str(item.value).split(",")]
    return tuple(setting for name, item in names for setting in dotted({name: item}))


def _rubric(written: Located) -> dict[str, float]:
    """Its lines may start with a dash."""
    rubric = {}
    for part in written.value if isinstance(written.value, list) else [written]:
        for name, most in part.mapping("rubric", "Discussion: 5").items():
            if name in rubric:
                most.fail(f"the rubric has '{name}' twice. Rename one of them.")
            rubric[name] = checked_field(Assignment, "points", most, f"the rubric's '{name}'")
    return rubric


def plain_id(student: str) -> str:
    """The same however the id was typed."""
    return "".join(unicodedata.normalize("NFKC", student).casefold().split())


def seeds_of(student: str, count: int) -> list[int]:
    """The first seeds are the same for any count."""
    texts = (f"{plain_id(student)} {index}".encode() for index in range(count))
    return [int(hashlib.sha256(text).hexdigest(), 16) % MAX_SEED for text in texts]


def assigned_overrides(
    assignment: Assignment,
    student: str,
    config: ConfigSource,
    overrides: Overrides,
    offline: bool = False,
) -> Overrides:
    """`overrides`, and after them what the assignment sets."""
    experiment = load_experiment(config, overrides, offline=offline)
    count = max(len(experiment.seeds), assignment.seeds)
    added = {} if assignment.interpretation else {"interpretation": "false"}
    if assignment.personal_seeds:
        if not plain_id(student):
            raise LabError("This assignment gives each student their own seeds. Add --student ID.")
        added["seeds"] = f"[{','.join(map(str, seeds_of(student, count)))}]"
    elif count > len(experiment.seeds):
        added["seeds"] = f"[{','.join(map(str, experiment.first_seeds(count)))}]"
    if isinstance(overrides, Mapping):
        return {**overrides, **{key: json.loads(value) for key, value in added.items()}}
    return [*as_sequence(overrides), *(f"{key}={value}" for key, value in added.items())]
