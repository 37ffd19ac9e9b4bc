"""Filling the arguments of a class or function by their names."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from inspect import Parameter
from typing import Any

NAMED = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
OPEN = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def parameters(target: Any) -> Iterator[tuple[Parameter, bool]]:
    """Each argument that can be given by name, and whether it belongs to a class of Keras's.

    A constructor with `**kwargs` also takes those arguments of its parent that it doesn't fill.
    """
    if not inspect.isclass(target):
        yield from ((p, False) for p in _signature(target) if p.kind in NAMED)
        return
    seen, given = set[str](), 0
    for owner in (owner for owner in target.__mro__[:-1] if "__init__" in vars(owner)):
        own = _signature(constructor := vars(owner)["__init__"])[1:]
        seen |= {parameter.name for parameter in own[:given]}
        stock = owner.__module__.startswith("keras.")
        yield from ((p, stock) for p in own if p.kind in NAMED and p.name not in seen)
        if all(parameter.kind is not Parameter.VAR_KEYWORD for parameter in own):
            return
        given, keywords = _passed_up(constructor)
        seen |= {parameter.name for parameter in own} | keywords


def _signature(function: Any) -> list[Parameter]:
    return list(inspect.signature(function).parameters.values())


def _passed_up(constructor: Any) -> tuple[int, set[str]]:
    """How many arguments it gives to `super().__init__` by position, and which by name."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(constructor.__code__)))
    except (OSError, AttributeError, SyntaxError):
        return 0, set()
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        if ast.unparse(call.func).startswith("super(") and hasattr(call.func, "attr"):
            given = sum(not isinstance(argument, ast.Starred) for argument in call.args)
            return given, {keyword.arg for keyword in call.keywords if keyword.arg}
    return 0, set()


def accepts(function: Any, name: str) -> bool:
    return any(parameter.name == name for parameter in _signature(function))


def required(function: Any) -> list[str]:
    needed = (p for p in _signature(function) if p.kind not in OPEN and p.default is p.empty)
    return [parameter.name for parameter in needed]
