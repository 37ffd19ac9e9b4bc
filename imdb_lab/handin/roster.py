"""The class list, and who on it each zip is from."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from imdb_lab.config.assignment import plain_id
from imdb_lab.data.own.columns import Cells, Column, NoHeaderError, Request
from imdb_lab.data.own.formats import load, read_table
from imdb_lab.errors import LabError
from imdb_lab.messages import visible, visible_errors
from imdb_lab.report.document.cover import Cover

# As Canvas, Moodle, Blackboard and Gradescope name their columns, the likeliest first.
COLUMNS = {
    "id": ("student id", "sid", "sis user id", "id number", "student number", "studentid", "id"),
    "login": ("sis login id", "username", "login"),
    "email": ("email", "email address", "e-mail"),
    "last": ("last name", "surname", "family name", "lastname"),
    "first": ("first name", "given name", "firstname"),
    "name": ("name", "full name", "student name", "student"),
}
NO_STUDENTS = ("Points Possible", "Student, Test")  # rows that Canvas adds


def _id_key(student: str) -> str:
    """A spreadsheet drops leading zeros."""
    return plain_id(student).lstrip("0")


def _name_key(name: str) -> list[str]:
    """The same for "José Ruiz" and "RUIZ, Jose"."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return sorted(re.findall(r"\w+", "".join(c for c in letters if not unicodedata.combining(c))))


@dataclass(frozen=True)
class Student:
    name: str
    id: str = ""
    login: str = ""
    email: str = ""

    def __str__(self) -> str:
        return f"{self.name} ({self.known_as})" if self.name and self.known_as else self.any_name

    @property
    def known_as(self) -> str:
        return self.id or self.login or self.email

    @property
    def any_name(self) -> str:
        return self.name or self.known_as

    @cached_property
    def _ids(self) -> set[str]:
        return set(map(_id_key, (self.id, self.login, self.email, self.email.partition("@")[0])))

    def has_id(self, student: str) -> bool:
        return _id_key(student) in self._ids - {""}

    def has_name(self, name: str) -> bool:
        return _name_key(name) == _name_key(self.name) != []


def read_roster(path: Path) -> list[Student]:
    if not path.is_file():
        raise LabError(f"{path}: no such file. Give --roster your class list, as CSV or Excel.")
    with visible_errors():
        table = _read_columns(path)
    students: dict[object, Student] = {}
    for row, cells in enumerate(zip(*table.cells.values(), strict=True)):
        cell = dict.fromkeys(COLUMNS, "")
        cell |= zip(table.cells, (visible(" ".join(text.split())) for text in cells), strict=True)
        parts = f"{cell['first']} {cell['last']}".strip()
        name = parts if cell["first"] and cell["last"] else cell["name"] or parts
        student = Student(name, cell["id"].removesuffix(".0"), cell["login"], cell["email"])
        if not student.any_name or name in NO_STUDENTS:
            continue
        other = students.setdefault(plain_id(student.known_as) or student, student)
        if other != student:
            raise LabError(
                f"{table.where(row)}: {student} has the same id as {other}. Correct one of them."
            )
    if not students:
        raise LabError(f"{path}: lists no student. Add a row for each, below the column names.")
    return list(students.values())


def _read_columns(path: Path) -> Cells:
    """Any one of the columns is enough."""
    suffix, content = load(path, "utf-8", "Save it as CSV UTF-8.")
    for needed in COLUMNS:
        columns = [
            Column(role, [[name] for name in names], "its first line", optional=role != needed)
            for role, names in COLUMNS.items()
        ]
        try:
            return read_table(Request(path, columns), suffix, content)
        except NoHeaderError:
            continue
    raise LabError(
        f"{path}:1: no column is called id, name or email. Begin the class list with a line of "
        "column names, such as `id,name`."
    )


def identify(cover: Cover, roster: list[Student]) -> tuple[list[Student], list[str]]:
    """The students that a zip is from, and what doesn't fit the list."""
    by_id = [student for student in roster if student.has_id(cover.student)][:1]
    found, problems = list(by_id), []
    for author in cover.authors:
        named = [student for student in roster if student.has_name(author)]
        if len(named) == 1:
            found += named
        elif not named and not (by_id and len(cover.authors) == 1):
            problems.append(f"{author} is not on the class list.")
        elif named and not set(named) & set(by_id):
            problems.append(f"{len(named)} students on the class list are called {author}.")
    if by_id and cover.authors and not any(map(by_id[0].has_name, cover.authors)) and by_id[0].name:
        problems.append(f"It is by {', '.join(cover.authors)}, and gives the id of {by_id[0]}.")
        found = found[1:] or found  # a name on the list counts for more than an id
    if cover.student and not by_id and any(student.known_as for student in roster):
        problems.append(f"The id {cover.student} is not on the class list.")
    if not (cover.student or cover.authors):
        problems.append("It names no author and no student id.")
    return list(dict.fromkeys(found)), problems
