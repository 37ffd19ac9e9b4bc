"""Filling the arguments of a class or function by their names."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from inspect import Parameter
from typing import Any

NAMED = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
OPEN = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def parameters(target: Any) -> Iterator[tuple[Parameter, bool]]:
    """Each argument that can be given by name, and whether it belongs to a class of Keras's.

    A constructor with `**kwargs` also takes the arguments of what it passes them on to.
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
        seen |= {parameter.name for parameter in own}
        call, receiver = _passed_on(constructor, own[-1].name)
        given = sum(not isinstance(argument, ast.Starred) for argument in call.args)
        seen |= {keyword.arg for keyword in call.keywords if keyword.arg}
        if receiver:
            yield from (
                pair for pair in [*parameters(receiver)][given:] if pair[0].name not in seen
            )
            return


def _signature(function: Any) -> list[Parameter]:
    return list(inspect.signature(function).parameters.values())


def _passed_on(constructor: Any, kwargs: str) -> tuple[ast.Call, Any]:
    """The call that gets its `**kwargs`, and the class called, unless that is its parent."""
    calls: list[ast.Call] = []
    with suppress(OSError, AttributeError, SyntaxError):
        tree = ast.parse(textwrap.dedent(inspect.getsource(constructor.__code__)))
        calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    for call in (call for call in calls if f"**{kwargs}" in map(ast.unparse, call.keywords)):
        first, *path = ast.unparse(call.func).split(".")
        with suppress(KeyError, AttributeError):
            if inspect.isclass(receiver := reduce(getattr, path, constructor.__globals__[first])):
                return call, receiver
    upwards = (call for call in calls if re.match(r"super\(.*\)\.", ast.unparse(call.func)))
    return next(upwards, ast.Call(ast.Name("super"), [], [])), None


def accepts(function: Any, name: str) -> bool:
    return any(parameter.name == name for parameter in _signature(function))


def required(function: Any) -> list[str]:
    needed = (p for p in _signature(function) if p.kind not in OPEN and p.default is p.empty)
    return [parameter.name for parameter in needed]
