"""What the trial of a student's code has found so far."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from imdb_lab.config.schema import Settings
from imdb_lab.errors import LabError
from imdb_lab.usercode.blame import blame, place_of, reason


class Findings:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.key, self.where = settings, "", ""
        self.mistakes: list[str] = []  # the code can't be what was meant
        self.remarks: list[str] = []  # it may be
        self.behaviour: dict[str, str] = {}  # a digest of what each part computed

    def turn_to(self, key: str) -> None:
        reference = self.settings.value(key)
        self.key, self.where = key, f"{place_of(reference)}: {reference.name}"

    @contextmanager
    def trying(self, key: str) -> Iterator[None]:
        """An error ends the trial of this part, and of no other."""
        self.turn_to(key)
        try:
            yield
        except LabError as error:
            self.mistakes.append(str(error))
        except (Exception, SystemExit) as error:
            self.mistakes.append(blame(error) or f"{self.where} failed. {reason(error)}")

    def mistake(self, problem: str) -> None:
        self.mistakes.append(f"{self.where} {problem}")

    def remark(self, fact: str) -> None:
        self.remarks.append(f"{self.where} {fact}")

    def did(self, *results: Any) -> None:
        digest = hashlib.sha256(self.behaviour.get(self.key, "").encode())
        for result in results:
            is_array = isinstance(result, np.ndarray)
            digest.update(result.tobytes() if is_array else ascii(result).encode())
        self.behaviour[self.key] = digest.hexdigest()[:16]
