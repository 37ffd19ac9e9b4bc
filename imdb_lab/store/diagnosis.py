"""diagnosis.json: what `diagnose` measured, so that a report can be rebuilt without the models."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from imdb_lab.files import read_json, write_json

DIAGNOSIS = "diagnosis.json"
DIAGNOSIS_FORMAT = 1

SHUFFLED, UNIFORM, HEAD_OFF = "words shuffled", "attention uniform", "head off"
EVENNESS, LIKENESS, BEHAVIOUR = "head evenness", "head likeness", "behaviour"
LENGTH, STARS, CALIBRATION = "length", "stars", "calibration"
PLAIN, NEGATED, CONTRAST, NAME, TYPO = "plain", "negated", "X, but Y", "changed name", "typo"
OVERALL = "all"


class Measure(BaseModel):
    """A share from 0 to 1, with its 95% interval. Without a `value`, `note` says why."""

    probe: str
    case: str = ""
    texts: int = 0
    value: float | None = None
    low: float | None = None
    high: float | None = None
    # From the accuracy on the same texts as they are; for calibration, from the confidence.
    change: float | None = None
    change_low: float | None = None
    change_high: float | None = None
    note: str = ""


class Disagreement(BaseModel):
    excerpt: str
    label: str
    probabilities: dict[str, float]  # that each of two variants gives to the true label


class Diagnosis(BaseModel):
    runs: dict[str, list[str]]  # by variant: the finished runs that it was made from
    measures: dict[str, list[Measure]]  # by variant
    disagreements: list[Disagreement] = []


def write_diagnosis(folder: Path, diagnosis: Diagnosis) -> None:
    write_json(folder / DIAGNOSIS, DIAGNOSIS_FORMAT, diagnosis.model_dump())


def read_diagnosis(folder: Path) -> Diagnosis | None:
    try:
        return Diagnosis.model_validate(read_json(folder / DIAGNOSIS, DIAGNOSIS_FORMAT))
    except ValidationError:
        return None
