"""Reading a value the way the person meant it, given the type of its setting."""

import types
import typing
from typing import Any, Literal

UNSET = {"none", "null", "~"}
NOTHING = {*UNSET, "off", "no", "false"}
SOMETHING = {"true", "yes", "on"}


def alternatives(annotation: Any) -> list[Any]:
    """The plain types and literal words that an annotation allows."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Literal:
        return list(arguments)
    if origin is typing.Annotated:
        return alternatives(arguments[0])
    if origin in (typing.Union, types.UnionType):
        return [leaf for argument in arguments for leaf in alternatives(argument)]
    return [annotation]


def as_meant(value: Any, annotation: Any) -> Any:
    """`value` in its setting's own spelling. What makes no sense is left for validation to refuse.

    `off` is false for a switch, the word "none" where that is a choice, "unset" for an optional
    setting, and 0 for a number.
    """
    allowed = alternatives(annotation)
    word = str(value).strip().lower()
    if annotation == str | None and isinstance(value, str) and word not in UNSET:
        return value  # a name of the user's own, such as a column called No
    if value is None and (own_default := [w for w in ("lab", "same") if w in allowed]):
        return own_default[0]
    if word in NOTHING:
        if bool in allowed:
            return False
        for nothing in ("none", "constant", "linear"):
            if nothing in allowed:
                return nothing
        if type(None) in allowed:
            return None
        return 0 if int in allowed or float in allowed else word
    if word in SOMETHING:
        return True if bool in allowed else word
    if word == "all" and type(None) in allowed:
        return None
    if isinstance(value, str) and word in allowed:
        return word
    if isinstance(value, float):
        return value + 0.0  # -0.0 is 0.0
    return value
