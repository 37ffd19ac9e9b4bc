"""The settings that `pretrain.model` brings: its sizes, and ways of training that suit it."""

from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from imdb_lab.config.located import Located
from imdb_lab.config.schema import Settings, in_order, is_default
from imdb_lab.config.values import show
from imdb_lab.errors import LabError
from imdb_lab.hub import CONFIG, EXAMPLE, ModelSource, read_options

# What each architecture's config.json calls a setting. MiniLM is a small `bert`.
SIZES = {
    "bert": {
        "model.embed_dim": "hidden_size",
        "model.num_blocks": "num_hidden_layers",
        "model.num_heads": "num_attention_heads",
        "model.ff_dim": "intermediate_size",
        "model.activation": "hidden_act",
    },
    "distilbert": {
        "model.embed_dim": "dim",
        "model.num_blocks": "n_layers",
        "model.num_heads": "n_heads",
        "model.ff_dim": "hidden_dim",
        "model.activation": "activation",
    },
}
SHARED_SIZES = {"data.vocab_size": "vocab_size", "data.maxlen": "max_position_embeddings"}
DESIGN = {
    "data.tokens": "words",
    "model.kind": "transformer",
    "model.embedding": "lab",
    "model.block": "lab",
    "model.attention": "lab",
    "model.head_dim": "split",
    "model.residual": True,
    "model.norm": "post",
    "model.positional": "learned",
    "model.mask_padding": True,
}
PLAIN_BERT = {"position_embedding_type": "absolute", "is_decoder": False}
REVISION = "revision"  # kept beside the sizes of a model from the hub
MAY_BE_LOWER = ("model.num_blocks", "data.maxlen")

READING = {"data.maxlen": 256, "data.keep": "both", "model.hidden_dim": 0}
FINE_TUNING = {
    "train.epochs": 1,
    "train.batch_size": 16,
    "train.schedule": "linear",
    "train.warmup": 0.1,
    "train.validations_per_epoch": 2,
}
FROZEN = {
    "model.dropout": 0.0,
    "train.epochs": 10,
    "train.learning_rate": 0.01,
    "train.schedule": "linear",
    "train.validations_per_epoch": 1,
}
RATE_TIMES_WIDTH = 0.0384  # 0.0003 at width 128, 0.0001 at 384 and 0.00005 at 768


def sizes_of(source: ModelSource) -> dict[str, Any]:
    """The settings that the model's weights fit."""
    if not (config := read_options(source.folder() / CONFIG)):
        raise LabError(f"{source.name} has no {CONFIG}. Use a model such as {EXAMPLE}.")
    kind = str(config.get("model_type", "bert"))  # the oldest BERTs don't say
    unusual = [
        f"{k} {config[k]}" for k, plain in PLAIN_BERT.items() if config.get(k, plain) != plain
    ]
    problem = f"its architecture is {kind}" if kind not in SIZES else ", ".join(unusual)
    if not problem:
        names = SIZES[kind] | SHARED_SIZES
        sizes = DESIGN | {key: config.get(name) for key, name in names.items()}
        sizes["model.norm_epsilon"] = config.get("layer_norm_eps", 1e-12)
        problem = ", ".join(
            f"{names.get(key, key)} {value!r}"
            for key, value in sizes.items()
            if not _fits(key, value)
        )
        if not _fits("model.activation", activation := sizes["model.activation"]):
            raise LabError(
                f"{source.name} has {names['model.activation']} {activation!r}, an activation that "
                f"the lab's block lacks. Use a model with gelu or relu, such as {EXAMPLE}."
            )
    if problem:
        raise LabError(
            f"{source.name} is not supported ({problem}). Use a BERT, DistilBERT or MiniLM, such "
            f"as {EXAMPLE}."
        )
    return sizes


def _fits(key: str, value: Any) -> bool:
    try:
        return repr(Settings.from_flat({key: value}).value(key)) == repr(value)
    except ValueError:
        return False


def suited_training(settings: Settings) -> dict[str, Any]:
    """Large steps would wipe out what the encoder knows; a head on frozen features needs them."""
    rate = float(f"{RATE_TIMES_WIDTH / settings.model.embed_dim:.0e}")
    fine_tuning = FINE_TUNING | {"train.learning_rate": min(rate, 0.001)}
    if not settings.pretrain.freeze:
        return READING | fine_tuning
    # Without shared features, every epoch goes through the whole encoder.
    return READING | FROZEN | ({} if settings.shares_features else {"train.epochs": 1})


class Sizes(dict[str, dict[str, Any]]):
    """By model. Those that it doesn't start with are looked up."""

    def __init__(self, offline: bool = False, known: Iterable[dict[str, Any]] = ()) -> None:
        super().__init__({sizes["pretrain.model"]: sizes for sizes in known})
        self.offline = offline

    def __missing__(self, name: str) -> dict[str, Any]:
        source = ModelSource(name, self.offline)
        sizes = {"pretrain.model": name} | sizes_of(source)
        revision = source.revision()
        return self.setdefault(name, sizes | ({REVISION: revision} if revision else {}))


def pinned(name: str, models: Iterable[dict[str, Any]]) -> str:
    """The name that gives everyone the version of the model that `models` recorded."""
    found = (m[REVISION] for m in models if m.get("pretrain.model") == name and REVISION in m)
    return f"{name.partition('@')[0]}@{revision}" if (revision := next(found, None)) else name


def brought_settings(written: dict[str, Located], models: Sizes) -> dict[str, Any]:
    """Values for the keys that are not `written`. Refuses written ones that don't fit the model."""
    values = {key: item.value for key, item in written.items()}
    if not (name := Settings.from_flat(values).published):
        return {}
    try:
        sizes = {key: value for key, value in models[name].items() if key != REVISION}
    except LabError as error:
        written["pretrain.model"].fail(str(error))
    head_size = sizes["model.embed_dim"] // sizes["model.num_heads"]
    for key in (key for key in sizes if key in written):
        is_lower = key in MAY_BE_LOWER and values[key] < sizes[key]
        is_same = values[key] in (sizes[key], *[head_size] * (key == "model.head_dim"))
        is_same |= is_default(key, values[key]) and is_default(key, sizes[key])
        if not is_lower and not is_same:
            written[key].fail(
                f"{key} is {show(values[key])}, but {name} needs {show(sizes[key])}"
                f"{' or less' * (key in MAY_BE_LOWER)}. Remove the setting, or give it only to "
                "the other variants."
            )
    suited = suited_training(Settings.from_flat(sizes | values))
    suited["data.maxlen"] = min(suited["data.maxlen"], sizes["data.maxlen"])
    return {k: v for k, v in (sizes | suited).items() if k not in written and not is_default(k, v)}


def announce(settings: Settings, brought: dict[str, Any]) -> str:
    model, use = settings.model, "frozen" if settings.pretrain.freeze else "fine-tuned"
    suited = [
        f"{k}={show(brought[k])}" for k in in_order(suited_training(settings)) if k in brought
    ]
    return (
        f"{PurePath(str(settings.published)).name}, {use}: num_blocks={model.num_blocks}, "
        f"embed_dim={model.embed_dim}, num_heads={model.num_heads}."
    ) + f" Set to suit it, unless you set them: {', '.join(suited)}." * bool(suited)
