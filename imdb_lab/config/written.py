"""An experiment file with `extends` and `--set` applied, and every single value checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from imdb_lab.config.located import Blank, Located, from_python, parse, read_file
from imdb_lab.config.paths import as_path
from imdb_lab.config.schema import OPTIONS, is_setting
from imdb_lab.config.values import checked_setting, dotted, normal_key
from imdb_lab.errors import LabError

ConfigSource: TypeAlias = str | Path | Mapping[str, Any]
Overrides: TypeAlias = Sequence[str] | Mapping[str, Any]

COMPARISONS = ("sweep", "variants", "search")
TOP_KEYS: tuple[str, ...] = (
    "name",
    "question",
    "extends",
    "seeds",
    "baseline",
    "quick",
    *COMPARISONS,
)
TOP_KEYS += ("margin", "metric", "settle", "max_seeds", "interpretation")
MAX_EXTENDS = 20


@dataclass
class Document:
    default_name: Located
    top: dict[str, Located] = field(default_factory=dict)
    settings: dict[str, Located] = field(default_factory=dict)
    pinned: dict[str, Located] = field(default_factory=dict)  # these outrank sweep and variants


def load_document(source: ConfigSource, overrides: Overrides = ()) -> Document:
    if isinstance(source, Mapping):
        document = Document(Located("experiment", "config"))
        _merge(document, from_python(dict(source), "config"), Path(), ())
    else:
        path = Path(source)
        document = Document(Located(path.stem, str(path)))
        _merge(document, read_file(path), path.parent, (path.resolve(),))
    for key, value in parse_overrides(overrides):
        _override(document, key, value)
    return document


def _merge(document: Document, root: Located, folder: Path, chain: tuple[Path, ...]) -> None:
    entries = dotted(root.mapping("an experiment", "seeds: 3"), TOP_KEYS)
    if extends := entries.pop("extends", None):
        parent = as_path(str(extends.value), folder)
        if not parent.is_file():
            extends.fail(f"can't find {parent}. `extends` is relative to the file that says it.")
        if parent.resolve() in chain:
            extends.fail(f"`extends` goes in a circle through {parent}. Remove one link.")
        if len(chain) > MAX_EXTENDS:
            extends.fail(f"`extends` goes through more than {MAX_EXTENDS} files. Merge some.")
        _merge(document, read_file(parent), parent.parent, (*chain, parent.resolve()))
        # Sharing the parent's name would overwrite its tables.
        document.top.pop("name", None)
        if any(key in entries for key in COMPARISONS):
            for key in (*COMPARISONS, "baseline", "question"):
                document.top.pop(key, None)
            document.settings |= document.pinned
            document.pinned.clear()
        elif sweep := document.top.get("sweep"):
            # Setting a key that the parent sweeps narrows the sweep, as --set does.
            for key in dotted(sweep.mapping("sweep", "key: [a, b]")).keys() & entries.keys():
                document.pinned[key] = checked_setting(key, entries.pop(key))
    for key, value in entries.items():
        if is_setting(key):
            document.settings[key] = checked_setting(key, value)
        elif value.value is None or isinstance(value.value, Blank):
            document.top.pop(key, None)
        else:
            document.top[key] = value


def as_sequence(overrides: Sequence[str]) -> Sequence[str]:
    """A bare "key=value" is one override, not a sequence of letters."""
    return [overrides] if isinstance(overrides, str) else overrides


def parse_overrides(overrides: Overrides) -> list[tuple[str, Located]]:
    if isinstance(overrides, Mapping):
        return [
            (key, from_python(value, f"overrides[{key!r}]")) for key, value in overrides.items()
        ]
    parsed = []
    for text in as_sequence(overrides):
        key, equals, value = text.partition("=")
        if not equals:
            raise LabError(f"--set {text}: write KEY=VALUE, such as --set train.epochs=3.")
        where = f"--set {text}"
        is_prose = normal_key(key) in ("name", "question")
        located = Located(value, where) if is_prose else parse(value, where, numbered=False)
        parsed.append((key, located))
    return parsed


def _override(document: Document, key: str, value: Located) -> None:
    block, _, inner = normal_key(key).partition(".")
    if block in ("sweep", "search") and inner:
        old = document.top.get(block, Located({}, value.where))
        entries = old.mapping(block, "key: value")
        if block == "sweep":
            entries = dotted(entries)
        elif inner.startswith("parameters."):
            given = entries.get("parameters", Located({}, value.where))
            space = dotted(given.mapping("parameters", "key: [a, b]"))
            inner, _, setting = inner.partition(".")
            value = Located(space | {setting: value}, value.where)
        document.top[block] = Located(entries | {inner: value}, old.where)
        return
    for name, item in dotted({key: value}, TOP_KEYS).items():
        if name == "extends":
            item.fail("`extends` can only be written in a file.")
        if is_setting(name):
            if isinstance(item.value, list) and not name.startswith(OPTIONS):
                item.fail(
                    f"{name} takes one value. To try several, use --set 'sweep.{name}=[...]'."
                )
            document.pinned[name] = checked_setting(name, item)
        else:
            document.top[name] = item
