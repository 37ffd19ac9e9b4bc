"""Checking one written key or value against the schema, and describing what it allows."""

from typing import Any

from pydantic import BaseModel, ValidationError

from imdb_lab.config.located import Blank, Located
from imdb_lab.config.paths import find_path, is_path
from imdb_lab.config.schema import FIELDS, SECTIONS
from imdb_lab.errors import did_you_mean

BOUNDS = {
    "minimum": "from",
    "exclusiveMinimum": "above",
    "maximum": "up to",
    "exclusiveMaximum": "below",
}
TYPE_NAMES = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "text",
    "null": "none",
}
# Names from the keras.io example and from habit, which spelling alone would not find.
OTHER_NAMES = {
    "lr": "train.learning_rate",
    "seed": "seeds",
    "rate": "model.dropout",
    "key_dim": "model.head_dim",
    "patience": "train.early_stopping",
}


def normal_key(key: str) -> str:
    return key.strip().lower()


def dotted(mapping: dict[str, Located], leaves: tuple[str, ...] = ()) -> dict[str, Located]:
    """Settings by dotted key, whether written `model.norm:` or as `norm:` under `model:`."""
    flat: dict[str, Located] = {}
    for written, item in mapping.items():
        key = normal_key(written)
        entries = {key: item}
        if key in SECTIONS:
            example = f"{next(iter(SECTIONS[key].model_fields))}: ..."
            inner = {} if isinstance(item.value, Blank) else item.mapping(key, example)
            entries = {f"{key}.{name}": value for name, value in inner.items()}
        for written_key, value in entries.items():
            key = normal_key(written_key)
            if key not in FIELDS and key not in leaves:
                value.fail(f"unknown setting '{key}'.{_suggest_key(key, leaves)}")
            if key in flat:
                value.fail(f"duplicate key '{key}', first set at {flat[key].where}. Keep one.")
            flat[key] = value
    return flat


def _suggest_key(key: str, leaves: tuple[str, ...]) -> str:
    by_name = {known.split(".")[-1]: known for known in (*FIELDS, *leaves)} | OTHER_NAMES
    name = key.split(".")[-1]
    if name in by_name:
        return f" Did you mean '{by_name[name]}'?"
    return (
        did_you_mean(key, (*FIELDS, *leaves, *SECTIONS))
        or next((f" Did you mean '{by_name[n]}'?" for n in by_name if name and name in n), "")
        or " docs/settings.md lists them all."
    )


def checked_setting(key: str, written: Located) -> Located:
    """The setting's value in its canonical spelling."""
    if isinstance(written.value, list):
        written.fail(f"{key} takes one value here. To try several, move it under `sweep:`.")
    section, name = key.split(".")
    value = checked_field(SECTIONS[section], name, written, key)
    if is_path(key, value):
        value = find_path(key, value, written)
    return Located(value, written.where)


def checked_field(model: type[BaseModel], name: str, written: Located, shown_as: str) -> Any:
    value = written.plain()
    try:
        if not isinstance(value, Blank):
            return getattr(model.model_validate({name: value}), name)
    except ValidationError:
        pass
    schema = model.model_json_schema()["properties"][name]
    problem = "has no value" if isinstance(value, Blank) else f"can't be {str(value)[:60]!r}"
    hint = did_you_mean(str(value), _words(schema))
    written.fail(f"{shown_as} {problem}. Use {describe(schema)}.{hint}")


def _words(schema: dict[str, Any]) -> list[str]:
    inner = [word for option in schema.get("anyOf", []) for word in _words(option)]
    return inner + schema.get("enum", []) + ([schema["const"]] if "const" in schema else [])


def describe(schema: dict[str, Any]) -> str:
    """The values that a JSON Schema allows, in words."""
    if "anyOf" in schema:
        return ", or ".join(describe(option) for option in schema["anyOf"])
    if words := _words(schema):
        return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
    if schema.get("format") == "path":
        return "a path"
    bounds = [f"{word} {schema[bound]:,}" for bound, word in BOUNDS.items() if bound in schema]
    return (
        " ".join([TYPE_NAMES[schema["type"]], " and ".join(bounds)]).replace("and up", "up").strip()
    )


def show(value: Any) -> str:
    """A value as one would write it in YAML."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
