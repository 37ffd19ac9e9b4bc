"""Settings that are each valid but can't be used together."""

from typing import NamedTuple

from imdb_lab.config.schema import PASSAGE_OBJECTIVES, RECURRENT, SHORTEST_PASSAGE, Settings


class Conflict(NamedTuple):
    keys: tuple[str, ...]  # the settings involved, the likeliest culprit first
    message: str


def find_conflict(settings: Settings) -> Conflict | None:
    """The first conflict among the settings that the run uses."""
    data, model, train, used = settings.data, settings.model, settings.train, settings.used()
    if used.get("model.head_dim") == "split" and model.embed_dim % model.num_heads:
        divisors = [str(n) for n in range(1, model.embed_dim + 1) if model.embed_dim % n == 0]
        return Conflict(
            ("model.num_heads", "model.embed_dim", "model.head_dim"),
            f"{model.num_heads} split heads don't divide model.embed_dim {model.embed_dim}. "
            f"Use {', '.join(divisors)} heads, or set model.head_dim to full.",
        )
    if "model.head_dim" in used and model.positional == "rotary" and model.head_size % 2:
        return Conflict(
            ("model.head_dim", "model.num_heads", "model.embed_dim", "model.positional"),
            f"rotary positions turn pairs of features, but the head size is {model.head_size}. "
            "Make it even, with model.head_dim or model.embed_dim.",
        )
    if used.get("model.window") and model.pooling == "cls":
        return Conflict(
            ("model.window", "model.pooling"),
            "CLS would see only the first window of a review. Use another model.pooling.",
        )
    if used.get("model.window") and not model.cls_attends_to_self:
        return Conflict(
            ("model.cls_attends_to_self", "model.window"),
            "with model.window, every token attends to itself. Remove one of the two settings.",
        )
    for key in ("model.window", "pretrain.length"):
        if (used.get(key) or 0) > settings.maxlen:
            return Conflict(
                (key, "data.maxlen"),
                f"{key} {used[key]} is more than the {settings.maxlen} tokens of data.maxlen. "
                "Lower it, or remove it.",
            )
    if "data.fold" in used and data.fold >= (folds := int(1 / used["data.validation"] + 1e-9)):
        return Conflict(
            ("data.fold", "data.validation"),
            f"a data.validation of {data.validation} makes {folds} folds. "
            f"Use a data.fold from 0 to {folds - 1}.",
        )
    if settings.validates_on_test and used.get("train.early_stopping"):
        return Conflict(
            ("train.early_stopping", "data.validation"),
            "early stopping would let the test set pick the checkpoint. "
            "Set data.validation to a share such as 0.1, or remove train.early_stopping.",
        )
    if "train.epochs" in used and (train.stop_epoch or 0) > train.epochs:
        return Conflict(
            ("train.stop_epoch", "train.epochs"),
            f"train.stop_epoch {train.stop_epoch:g} is past train.epochs {train.epochs}. Lower it.",
        )
    if settings.is_toy and settings.is_linear:
        return Conflict(
            ("model.kind", "data.source"),
            f"{model.kind} counts words, and toy strings have none. Use a neural model.kind.",
        )
    return _pretraining_conflict(settings)


def _pretraining_conflict(settings: Settings) -> Conflict | None:
    model, objective = settings.model, settings.objective
    if objective != "none" and settings.pretrain.vectors:
        return Conflict(
            ("pretrain.vectors", "pretrain.objective"),
            f"pretrain.vectors and the objective {objective} would both set the word vectors. "
            "Keep one, or compare them under `variants:`.",
        )
    if objective not in PASSAGE_OBJECTIVES:
        return None
    has_blocks = model.kind == "transformer" and model.num_blocks > 0
    if not has_blocks and not (objective == "causal" and model.kind in RECURRENT):
        others = " or a recurrent model" if objective == "causal" else ""
        return Conflict(
            ("pretrain.objective", "model.kind", "model.num_blocks"),
            f"the objective {objective} needs a transformer with a block{others}. Change the "
            "model, or use skipgram or cbow.",
        )
    if settings.used_value("model.bidirectional"):
        return Conflict(
            ("model.bidirectional", "pretrain.objective"),
            "a bidirectional model would see the token that it is asked to predict. "
            "Set model.bidirectional to false, or use skipgram or cbow.",
        )
    if settings.maxlen < SHORTEST_PASSAGE:
        return Conflict(
            ("data.maxlen", "pretrain.objective"),
            f"the objective {objective} needs a data.maxlen of {SHORTEST_PASSAGE} or more.",
        )
    learned = settings.used_value("model.positional") == "learned"
    if learned and settings.passage_length < settings.maxlen:
        return Conflict(
            ("pretrain.length", "model.positional"),
            f"passages of {settings.passage_length} tokens would leave the learned positions up to "
            f"{settings.maxlen} untrained. Remove pretrain.length, or use rotary positions.",
        )
    return None
