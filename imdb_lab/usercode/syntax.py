"""What a Python file says, apart from how it is laid out. Nothing here runs it."""

import ast
import hashlib
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from imdb_lab.errors import LabError

DEFINITIONS = (ast.ClassDef, ast.FunctionDef)
IMPORTS = (ast.Import, ast.ImportFrom)
# With one of these, a file can reach a definition without naming it.
INDIRECT = {"globals", "locals", "vars", "eval", "exec", "modules", "__subclasses__", "metaclass"}
INDIRECT |= {"__init_subclass__"}


def parse(text: str, where: str) -> list[ast.stmt]:
    """The statements that run when the file is imported."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, where)
            compile(tree, where, "exec")  # some mistakes, such as a stray `return`, show only here
    except (SyntaxError, ValueError, RecursionError) as error:
        line, problem = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
        written = (getattr(error, "text", None) or "").strip()
        if written.startswith(("%", "!")):
            problem = "a notebook's command, which a .py file can't hold"
        raise LabError(f"{where}:{line}: not valid Python ({problem}). Mend this line.") from None
    return [kept for node in tree.body for kept in (node.orelse if _is_main(node) else [node])]  # type: ignore[attr-defined]


def _is_main(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


def digest(content: list[ast.stmt] | str) -> str:
    """Comments, docstrings, blank lines and line ends don't count."""
    return hashlib.sha256(ascii(_plain(content)).encode()).hexdigest()[:32]


def _plain(node: Any) -> Any:
    """Unlike `ast.dump`, this leaves out empty fields, which each Python version adds more of."""
    if isinstance(node, list):
        return [_plain(item) for item in node if not _says_nothing(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return ["f", *(_plain(part) for part in node.values if getattr(part, "value", None) != "")]
    if isinstance(node, ast.AST):
        fields = {name: _plain(value) for name, value in sorted(ast.iter_fields(node))}
        return [type(node).__name__, {k: v for k, v in fields.items() if v not in (None, [])}]
    return node


def _says_nothing(node: Any) -> bool:
    is_prose = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_prose or isinstance(node, ast.Pass)


def walk(statements: Iterable[ast.stmt]) -> Iterator[ast.AST]:
    return (node for statement in statements for node in ast.walk(statement))


def words(statements: list[ast.stmt]) -> set[str]:
    fields = ("id", "attr", "name", "arg", "module")
    return {word for n in walk(statements) for f in fields if (word := getattr(n, f, None))}


def names_defined(statement: ast.stmt) -> set[str]:
    if isinstance(statement, DEFINITIONS):
        return {statement.name}
    if isinstance(statement, IMPORTS):
        return {(alias.asname or alias.name).split(".")[0] for alias in statement.names}
    if isinstance(statement, ast.Name):
        return {statement.id} if isinstance(statement.ctx, ast.Store) else set()
    return set().union(*map(names_defined, ast.iter_child_nodes(statement)))  # type: ignore[arg-type]


def needed_by(name: str, statements: list[ast.stmt]) -> list[ast.stmt]:
    """Leaves out the file's other classes and functions, and whatever only they use.

    So a change to one part doesn't retrain the runs of another part in the same file.
    """
    if words(statements) & INDIRECT:
        return statements
    read = _names_read(statements) | {name}
    kept = [statement for statement in statements if not _only_defines(statement, read)]
    while True:
        wanted = _names_read(kept) | {name}
        more = [s for s in statements if s not in kept and names_defined(s) & wanted]
        if not more:
            return [statement for statement in statements if statement in kept]
        kept += more


def _names_read(statements: list[ast.stmt]) -> set[str]:
    names = (node for node in walk(statements) if isinstance(node, ast.Name))
    return {node.id for node in names if not isinstance(node.ctx, ast.Store)}


def _only_defines(statement: ast.stmt, read: set[str]) -> bool:
    """Whether the statement can matter only through the names that it defines."""
    if isinstance(statement, DEFINITIONS):
        marks = [ast.unparse(decorator) for decorator in statement.decorator_list]
        return all("register_keras_serializable" in mark for mark in marks)
    if isinstance(statement, ast.Assign):
        plain = all(isinstance(target, ast.Name) for target in statement.targets)
        if not plain or any(isinstance(node, ast.Call) for node in ast.walk(statement)):
            return False
    return isinstance(statement, (ast.Assign, *IMPORTS)) and bool(names_defined(statement) & read)
