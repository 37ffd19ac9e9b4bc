"""The edits to this package that bear on a run. They enter its id, so they take effect.

After a change that keeps every number, run `python -m imdb_lab.config.edits` to ship it.
"""

import json
import lzma
from collections.abc import Callable
from typing import Any

from imdb_lab.config import choices
from imdb_lab.config.schema import FIELDS, Settings
from imdb_lab.usercode import package

DEFAULTS = "config/schema.py"
ROWS = "config/choices.py"
TABLES: dict[str, dict[str, Any]] = {
    "model.kind": choices.KINDS,
    "model.pooling": choices.POOLINGS,
    "model.positional": choices.POSITIONS,
    "pretrain.objective": choices.OBJECTIVES,
}


def _has_lab_blocks(settings: Settings) -> bool:
    return settings.model.has_blocks and settings.model.block == "lab"


def _has_decoder(settings: Settings) -> bool:
    return settings.objective_row.decoder and settings.model.has_blocks


def _has_attention(settings: Settings) -> bool:
    return _has_lab_blocks(settings) or _has_decoder(settings)


def _has_lab_layers(settings: Settings) -> bool:
    return not settings.is_linear and "model.kind" not in settings.own_code()


# Which runs use a file, by how its path starts; the first match counts. A file that only some rows
# of `choices` name is used by the runs that choose one of those.
USERS: dict[tuple[str, ...], Callable[[Settings], Any]] = {
    ("data/dataset", "data/splits", *package.TEXT_TO_IDS, "training/run", "training/scoring"): bool,
    ("models/kinds/transformer",): _has_lab_layers,  # every kind ends in its classifier
    ("models/attention", "models/transformer_block", "models/fast/attention"): _has_attention,
    ("models/positions/sinusoidal",): lambda s: (  # rotary positions use its angles
        s.used_value("model.positional") in ("sinusoidal", "rotary")
    ),
    ("models/decoder_block",): _has_decoder,
    ("models/decoders/",): lambda s: s.objective_row.decoder,
    ("models/elmo",): lambda s: s.objective_row.network,
    ("data/exercises/next_sentence",): lambda s: s.used_value("pretrain.next_sentence"),
    ("models/embedding",): lambda s: s.used_value("model.embedding") == "lab",
    ("models/pooling.py",): lambda s: s.model.pooling_row.code,
    ("models/evidence", "training/evidence"): lambda s: s.used_value("model.evidence"),
    ("models/own",): lambda s: s.own_code(),
    (
        "models/language_model",
        "models/token_logits",
        "training/language",
        "data/pretraining/passages",
    ): (lambda s: s.objective_row.passages),
    ("training/published", "training/features"): lambda s: s.published,
    ("data/pretraining/unlabelled",): lambda s: s.self_training,
    ("data/copies",): lambda s: s.self_training or s.is_pretrained,
    ("data/pretraining/texts", "training/transfer", "models/word_table"): lambda s: s.is_pretrained,
    ("models/intermediates", "models/encoder", "training/trial"): lambda s: False,
}


def _files_of(row: Any) -> str:
    return str(row.code.partition(":")[0])


def _uses(settings: Settings, file: str) -> bool:
    own = settings.own_code().values()
    if file.startswith("models/") and any(getattr(r, "imports_the_lab", True) for r in own):
        return True
    for starts, is_used in USERS.items():
        if file.startswith(starts):
            return bool(is_used(settings))
    if any(file == _files_of(row) for table in TABLES.values() for row in table.values()):
        return file in map(_files_of, _chosen(settings).values())
    return not settings.is_linear


def _chosen(settings: Settings) -> dict[str, Any]:
    """The rows of `choices` that take effect, by "key=name"."""
    is_trained_here = settings.is_pretrained and not settings.published
    keys = [key for key in TABLES if key != "pretrain.objective" or is_trained_here]
    names = {key: settings.used_value(key) for key in keys}
    names["model.pooling"] = names["model.pooling"] or settings.model.kind_row.pools_by
    chosen = [*names.items()]
    if settings.shares_features:  # which are computed for all these poolings at once
        chosen += [("model.pooling", name) for name in choices.SHARED_POOLINGS]
    return {f"{key}={name}": TABLES[key][name] for key, name in chosen if name in TABLES[key]}


def _facts(row: Any) -> str:
    """A row without its estimates of cost, which decide no number."""
    return repr({k: v for k, v in vars(row).items() if v and isinstance(v, str | bool)})


def edits_for(settings: Settings) -> dict[str, str]:
    """The text of each edited file that the run uses; of the tables, just the edited values."""
    edits = {file: text for file, text in package.edited_files().items() if _uses(settings, file)}
    defaults = {k: FIELDS[k].default for k in settings.used() if k in FIELDS}
    rows = {name: _facts(row) for name, row in _chosen(settings).items()}
    for file, values in ((DEFAULTS, defaults), (ROWS, rows)):
        shipped = package.shipped()[file]
        if edited := {k: v for k, v in values.items() if shipped.get(k, v) != v}:
            edits[file] = f"EDITED = {edited!r}\n"
    return edits


def reads_full_length(settings: Settings) -> bool:
    """Whether batches keep all their padding. Only the lab's layers are known to ignore it."""
    edited = (file for file in package.edited_files() if file.startswith("models/"))
    return settings.has_own_layers or any(_uses(settings, file) for file in edited)


def current_state() -> str:
    files = package.deciding_files()
    rows = {f"{key}={name}": row for key, table in TABLES.items() for name, row in table.items()}
    state = {
        "files": {file: package.digest_of(file, text) for file, text in files.items()},
        DEFAULTS: {key: field.default for key, field in FIELDS.items()},
        ROWS: {name: _facts(row) for name, row in rows.items()},
    }
    return json.dumps(state, indent=1, sort_keys=True) + "\n"


if __name__ == "__main__":
    package.SHIPPED.write_text(current_state(), encoding="utf-8")
    package.ORIGINALS.write_bytes(lzma.compress(json.dumps(package.deciding_files()).encode()))
