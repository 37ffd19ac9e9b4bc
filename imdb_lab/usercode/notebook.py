"""Writing a class or function from a notebook or a script into a file, where workers find it."""

import ast
import builtins
import dis
import hashlib
import inspect
import linecache
import re
import sys
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

from imdb_lab.errors import LabError
from imdb_lab.files import write_text
from imdb_lab.usercode import syntax
from imdb_lab.usercode.following import is_installed
from imdb_lab.usercode.reference import WRITTEN_CODE


def with_files(config: Any, out: Path) -> Any:
    """The config with a `file.py:Name` in place of each class or function."""
    if isinstance(config, Mapping):
        return {key: with_files(value, out) for key, value in config.items()}
    if isinstance(config, list | tuple):
        return [with_files(value, out) for value in config]
    return _reference(config, out) if callable(config) else config


def _reference(target: Any, out: Path) -> str:
    if not _is_definition(target) or not target.__name__.isidentifier():
        raise LabError(
            f"The lab makes each part anew in every run, so it can't take {target!r:.60}. Pass a "
            "class, without calling it, or a function that you wrote with `def`."
        )
    name, file = target.__name__, getattr(sys.modules.get(target.__module__), "__file__", "")
    if not _is_typed_in(target) and not is_installed(Path(file)):
        return f"{Path(file).resolve().as_posix()}:{name}"
    writer = _Writer()
    writer.add(name, target, target)
    text = "\n".join(sorted(writer.imports)) + "\n\n\n" + "\n\n\n".join(writer.definitions)
    text = text.strip() + "\n"
    stem = Path(file).stem if file and _is_typed_in(target) else "notebook"
    version = hashlib.sha256(text.encode()).hexdigest()[:8]
    path = out / WRITTEN_CODE / version / f"{stem}_{name}.py"  # a run may keep several
    write_text(path, text)
    return f"{path.resolve().as_posix()}:{name}"


def _is_definition(value: Any) -> bool:
    return inspect.isclass(value) or inspect.isfunction(inspect.unwrap(value))


def _is_typed_in(value: Any) -> bool:
    """Whether no other process could import it."""
    return _is_definition(value) and (
        value.__module__ == "__main__" or "<locals>" in value.__qualname__
    )


class _Writer:
    """Collects a definition, after the imports, constants and other definitions that it uses."""

    def __init__(self) -> None:
        self.imports, self.definitions, self.names = set[str](), list[str](), set[str]()

    def add(self, name: str, value: Any, user: Any) -> None:
        if name in self.names:
            return
        self.names.add(name)
        if _is_typed_in(value) and value.__name__ == name:
            source, scope = _source_of(value), _scope_of(value)
            for used in dict.fromkeys(_globals_read(compile(source, name, "exec"))):
                stock = getattr(builtins, used, None)  # Jupyter wraps `open`
                is_stock = callable(stock) and inspect.unwrap(scope.get(used, stock)) is stock
                if used in scope and not used.startswith("__") and not is_stock:
                    self.add(used, scope[used], value)
            self.definitions.append(source)
        elif _is_typed_in(value) and value.__name__.isidentifier():
            self.add(value.__name__, value, user)
            self.definitions.append(f"{name} = {value.__name__}")
        elif (literal := _literal(value)) is not None:
            self.definitions.append(f"{name} = {literal}")
        elif isinstance(value, re.Pattern):
            self.imports.add("import re")
            self.definitions.append(f"{name} = re.compile({value.pattern!r}, {value.flags})")
        elif lines := _imports_of(name, value, user):
            self.imports |= lines
        else:
            raise LabError(
                f"{user.__name__} uses `{name}`, a {type(value).__name__} that exists only in this "
                f"process. Make it inside {user.__name__}, or save it to a file and load it there."
            )


def _functions_of(definition: Any) -> list[Any]:
    members = vars(definition).values() if inspect.isclass(definition) else [definition]
    unwrapped = (inspect.unwrap(getattr(member, "__func__", member)) for member in members)
    return [f for f in unwrapped if inspect.isfunction(f) and f.__module__ == definition.__module__]


def _scope_of(definition: Any) -> dict[str, Any]:
    scope = dict(vars(sys.modules[definition.__module__]))
    scope |= {
        base.__name__: base for base in getattr(definition, "__bases__", ()) if _is_typed_in(base)
    }
    for function in _functions_of(definition):
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        scope |= {name: cell.cell_contents for name, cell in cells}
    return scope


def _texts_around(definition: Any) -> list[str]:
    """The file that it stands in, or every cell that has run, the newest first."""
    scope = vars(sys.modules[definition.__module__])
    return [*reversed(scope.get("_ih", [])), "".join(linecache.getlines(scope.get("__file__", "")))]


def _nodes(text: str) -> list[Any]:
    with suppress(SyntaxError):  # a cell that never ran
        return list(ast.walk(ast.parse(text)))
    return []


def _source_of(definition: Any) -> str:
    """Python knows where a function was written, and so where the class around it was."""
    places = [(text, 0) for text in _texts_around(definition)]
    codes = (function.__code__ for function in _functions_of(definition))
    places[:0] = [("".join(linecache.getlines(c.co_filename)), c.co_firstlineno) for c in codes]
    for text, line in places:
        for node in reversed(_nodes(text)):
            if isinstance(node, syntax.DEFINITIONS) and node.name == definition.__name__:
                first, last = min(n.lineno for n in (node, *node.decorator_list)), node.end_lineno
                if not line or first <= line <= (last or 0):
                    source = "\n".join(text.split("\n")[first - 1 : last])
                    return textwrap.dedent(source) if node.col_offset else source
    raise LabError(
        f"Python has not kept the source of {definition.__name__}. Put it in a file, and name it "
        f'as "file.py:{definition.__name__}".'
    )


def _globals_read(code: CodeType) -> Iterator[str]:
    stored = set()
    for step in dis.get_instructions(code):
        if step.opname == "STORE_NAME":
            stored.add(step.argval)
        elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval not in stored:
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from _globals_read(step.argval)


def _literal(value: Any) -> str | None:
    """A set is written in order, so that the same words give the same run."""
    is_set = isinstance(value, set | frozenset)
    text = repr(sorted(value, key=repr) if is_set else value)
    with suppress(ValueError, SyntaxError):
        if type(ast.literal_eval(text)) is (list if is_set else type(value)):
            return f"set({text})" if is_set else text
    return None


def _imports_of(name: str, value: Any, user: Any) -> set[str]:
    """As the student wrote them, since a library's inner paths change between its versions."""
    lines = set[str]()
    for node in (n for text in _texts_around(user) for n in _nodes(text)):
        for alias in node.names if isinstance(node, syntax.IMPORTS) else ():
            if (alias.asname or alias.name).split(".")[0] == name:
                node.names = [alias]
                if "." not in alias.name or alias.asname:
                    return lines | {ast.unparse(node)}
                lines.add(ast.unparse(node))  # import os.path, and there may be more of the kind
    if lines or inspect.ismodule(value):
        return lines or {f"import {value.__name__} as {name}"}
    if _is_definition(value) and not _is_typed_in(value):
        return {f"from {value.__module__} import {value.__name__} as {name}"}
    return set()
