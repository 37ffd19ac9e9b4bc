"""The model and the data, as a paper describes them."""

from collections import defaultdict
from itertools import groupby
from math import inf

from imdb_lab.analysis.phrases import listed
from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.config.schema import FIELDS, SUBSET_KEYS
from imdb_lab.config.values import show
from imdb_lab.config.variants import label_of
from imdb_lab.report.document.blocks import Box, Diagram
from imdb_lab.store.records import Layer

MOST_ROWS, MOST_VALUES = 8, 5
RECURRENT = {"rnn": "SimpleRNN", "lstm": "LSTM", "gru": "GRU"}
UNITS = "units num_layers filter_width bidirectional"
# The settings that shape each layer, by the first word of its name.
SHAPED_BY = {
    "ids": "maxlen keep tokens punctuation preprocess mask_padding",
    "embeddings": "vocab_size embedding embed_dim positional evidence vectors",
    "block": "block num_blocks num_heads head_dim ff_dim activation residual norm norm_epsilon "
    "window cls_attends_to_self dropout",
    **dict.fromkeys(("conv", "recurrent"), UNITS),
    "pooled": "pooling",
    "hidden": "hidden_dim dropout classifier_dropout",
    "logits": "output",
    "counts": "ngrams tokens preprocess",
    "regression": "regularization",
}


def main_variant(results: Results) -> VariantResult:
    return results.baseline if results.baseline.done else results.finished[0]


def about_data(experiments: list[Results]) -> str:
    users = defaultdict(list)
    for results in experiments:
        train, validation, test = (
            " or ".join(f"{n:,}" for n in sorted({v.record.sizes[part] for v in results.variants}))
            for part in ("train", "validation", "test")
        )
        sizes = f"{train} texts for training, {validation} for validation and {test} for testing"
        users[f"{results.data_name()}, has {sizes}."].append(results.record.name)
    return " ".join(
        f"The data{f' of {listed(names)}' * (len(users) > 1)}, {said}"
        for said, names in users.items()
    )


def about_model(variant: VariantResult, name: str) -> str:
    settings, train = variant.settings, variant.settings.train
    said = f"{name} has {variant.mean('params'):,.0f} parameters."
    if settings.is_linear:
        return f"{said} It is a linear model, which counts words and has no epochs."
    if settings.model.has_blocks and not settings.has_own_layers:
        count = settings.model.num_heads
        said = f"{said[:-1]} and {count} attention head{'s' * (count > 1)} in a block."
    if settings.is_pretrained:
        start = {k: v for k, v in variant.effective_settings.items() if k.startswith("pretrain.")}
        start = {k: v for k, v in start.items() if k in settings.changed()}
        said += f" It starts from pretrained weights ({label_of(start)})."
    used = variant.effective_settings
    rate = used.get("train.learning_rate")
    return (
        f"{said} It is trained for {'up to ' * bool(train.early_stopping)}{train.epochs} "
        f"epoch{'s' * (train.epochs > 1)} in batches of {train.batch_size}, with the optimizer "
        f"{used['train.optimizer']}{f' and a learning rate of {show(rate)}' * bool(rate)}."
    )


def departures(variant: VariantResult, described: VariantResult) -> str:
    """How one experiment's baseline differs from the model that the paper has described."""
    theirs, told = described.effective_settings, ("data.source", *SUBSET_KEYS)
    changed = {
        key: value
        for key, value in variant.effective_settings.items()
        if key not in told and value != theirs.get(key, key in FIELDS and FIELDS[key].default)
    }
    return f"Here the baseline has {label_of(changed)}." if changed else ""


def diagram(experiments: list[Results]) -> Diagram:
    """A row for each kind of model, and for each with layers of the user's own."""
    kinds = defaultdict(list)
    for variant in (v for r in experiments for v in (main_variant(r), *r.finished)):
        used = variant.effective_settings
        own = (used.get(key) for key in variant.settings.own_code() if key.startswith("model."))
        kinds[used["model.kind"], used.get("pretrain.model"), *own].append(variant)
    keys = dict.fromkeys(key for results in experiments for key in results.really_varied())
    rows, unplaced = dict[str, list[Box]](), dict[str, None]()
    for variants in list(kinds.values())[:MOST_ROWS]:
        varied = {key: values for key in keys if len(values := _values(key, variants)) > 1}
        name = variants[0].label * (len(kinds) > 1)
        rows[f"{name} ({len(rows) + 1})" if name in rows else name], left = _boxes(
            variants[0], varied
        )
        unplaced |= dict.fromkeys(left)
    caption = "Each box gives the shape of what it passes on for one text."
    if any(box.varied for boxes in rows.values() for box in boxes):
        caption += " The settings in bold were varied."
    if unplaced:
        caption += f" Varied, but not drawn: {listed([*unplaced])}."
    first = f"The first {MOST_ROWS} models" if len(kinds) > MOST_ROWS else "The models"
    return Diagram(rows, f"{first if len(rows) > 1 else 'The model'}. {caption}")


def _values(key: str, variants: list[VariantResult]) -> list[str]:
    used = (variant.effective_settings for variant in variants)
    values = dict.fromkeys(settings[key] for settings in used if key in settings)
    return [show(v) for v in sorted(values, key=lambda v: v if type(v) in (int, float) else inf)]


def _boxes(variant: VariantResult, varied: dict[str, list[str]]) -> tuple[list[Box], list[str]]:
    """And the varied settings that belong to none of them."""
    boxes, left = [], list(varied)
    layers = variant.done[0].layers or layers_of(variant)
    if not variant.settings.is_linear:
        layers = [Layer(name="ids", kind="Token ids", shape=[variant.settings.maxlen]), *layers]
    beside = ("evidence", "elmo")  # these add to the embedding
    layers = [layer for layer in layers if not layer.name.startswith(beside)]
    for (role, name, shape), alike in groupby(layers, lambda layer: _read(layer, variant)):
        is_mlp = (role, variant.settings.model.kind) == ("hidden", "mlp")
        own = f"{SHAPED_BY.get(role, '')} {UNITS * is_mlp}".split()
        marks = [key for key in varied if key.split(".")[1] in own]
        left = [key for key in left if key not in marks]
        named = (
            key.split(".")[1] + f": {', '.join(varied[key])}" * (len(varied[key]) <= MOST_VALUES)
            for key in marks
        )
        times = f"{count} × " if (count := len(list(alike))) > 1 else ""
        boxes.append(Box(times + name, " × ".join(f"{n:,}" for n in shape), "; ".join(named)))
    return boxes, left


def _read(layer: Layer, variant: VariantResult) -> tuple[str, str, list[int]]:
    """Its role, its name in words, and its shape."""
    role, settings = layer.name.split("_")[0], variant.settings
    if layer.kind in (*RECURRENT.values(), "Bidirectional") and role != "own":
        name = "Two-way " * settings.model.bidirectional + settings.model.kind.upper()
        return "recurrent", name, layer.shape
    if layer.kind == "TokenAndPositionEmbedding" and role != "own":
        elmo = settings.objective == "elmo"
        extras = {
            " + positions": settings.used_value("model.positional") not in (None, "none", "rotary"),
            " + evidence": settings.used_value("model.evidence"),
            " + ELMo": elmo,
        }
        return role, "Embedding" + "".join(filter(extras.get, extras)), layer.shape * (not elmo)
    if layer.kind == "Pooling" and role != "own":
        method = settings.used_value("model.pooling") or "max"
        return role, f"Pooling ({method})", layer.shape
    return role, layer.kind, layer.shape


def layers_of(variant: VariantResult) -> list[Layer]:
    """By its settings, for a run that recorded no layers: a linear one, or an earlier release's."""
    settings, model, used = variant.settings, variant.settings.model, variant.settings.used_value
    classes, length = len(variant.record.data.classes), settings.maxlen

    def layer(name: str, kind: str, *shape: int, key: str = "") -> list[Layer]:
        own = settings.own_code().get(f"model.{key}")
        return [Layer(name=name, kind=own.rpartition(":")[2] if own else kind, shape=list(shape))]

    if settings.is_linear:
        terms = int(variant.mean("params")) // (1 if classes == 2 else classes) - 1
        counts = layer(
            "counts", "Word and phrase counts" if model.ngrams > 1 else "Word counts", terms
        )
        weights = layer(
            "weights", f"{'TF-IDF' if model.kind == 'tfidf' else 'Naive Bayes'} weights", terms
        )
        return counts + weights + layer("regression", "Logistic regression", classes)
    softmax = layer("probabilities", "Softmax", classes)
    if "model.kind" in settings.own_code():
        return layer("own", "", key="kind") + softmax
    width, depth = model.embed_dim, used("model.num_layers") or 0
    found = layer("embeddings", "TokenAndPositionEmbedding", length, width, key="embedding")
    if model.has_blocks:
        found += layer("block", "TransformerBlock", length, width, key="block") * model.num_blocks
        found += layer("final", "LayerNormalization", length, width) * (used("model.norm") == "pre")
    if model.kind in RECURRENT:
        kind, width = RECURRENT[model.kind], model.units * (1 + model.bidirectional)
        found += layer("recurrent", kind, length, width) * (depth - 1) + layer(
            "pooled", kind, width
        )
    elif model.kind == "cnn":
        found += layer("conv", "Conv1D", length, model.units) * depth
        found += layer("pooled", "Pooling", model.units)
    else:
        shape = [width * length if model.pooling == "flatten" else width]
        is_known = "model.pooling" not in settings.own_code()
        found += layer("pooled", "Pooling", *shape * is_known, key="pooling")
    for units in filter(None, [model.units] * depth if model.kind == "mlp" else [model.hidden_dim]):
        found += layer("hidden", "Dense", units)
    return found + layer("logits", "Dense", 1 if model.output == "sigmoid" else classes) + softmax
