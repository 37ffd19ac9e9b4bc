"""Numbers and lists as a sentence gives them."""

from collections.abc import Collection

MOST_NAMED = 6


def points(fraction: float, signed: bool = False) -> str:
    return f"{100 * fraction:{'+' if signed else ''}z.2f}"  # z: never -0.00


def listed(names: list[str]) -> str:
    if len(names) > MOST_NAMED:
        names = [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1} more"]
    separator = "; " if any("," in name for name in names) else ", "
    return " and ".join(filter(None, [separator.join(names[:-1]), names[-1]]))


def for_which(names: Collection[str], count: int, every: str = "every") -> str:
    """The end of a sentence that holds for these out of `count` variants."""
    if len(names) < count:
        return f" for {listed([*names])}"
    return f" for {every} variant" * (len(names) > 1)


def first_few(sentences: list[str], others: str) -> list[str]:
    """The rest are only counted, after the words `others`."""
    more = len(sentences) - MOST_NAMED
    return [*sentences[:MOST_NAMED], f"{others}: {more}."] if more > 0 else sentences
