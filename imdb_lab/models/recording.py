"""Keeping what the layers compute on the way, for whoever wants to look inside."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from keras import KerasTensor as Tensor

_steps: ContextVar[dict[str, list[Tensor]] | None] = ContextVar("steps", default=None)


@contextmanager
def recording() -> Iterator[dict[str, list[Tensor]]]:
    """Yields a dict that gets, under each name, the values recorded in their order."""
    steps: dict[str, list[Tensor]] = defaultdict(list)
    token = _steps.set(steps)
    try:
        yield steps
    finally:
        _steps.reset(token)


def is_recording() -> bool:
    return _steps.get() is not None


def record(**values: Tensor) -> None:
    """Does nothing unless someone is looking, as `explain` is."""
    if (steps := _steps.get()) is not None:
        for name, value in values.items():
            steps[name].append(value)
