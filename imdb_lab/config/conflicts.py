"""Settings that are each valid but can't be used together."""

from typing import NamedTuple

from imdb_lab.config.schema import RECURRENT, SHORTEST_PAIR, SHORTEST_PASSAGE, Settings

FEWEST_IDS_FOR_PAIRS = 6  # the separator takes a word's place


class Conflict(NamedTuple):
    keys: tuple[str, ...]  # the settings involved, the likeliest culprit first
    message: str


def find_conflict(settings: Settings) -> Conflict | None:
    """The first conflict among the settings that the run uses."""
    data, model, train = settings.data, settings.model, settings.train
    used = {k: v for k, v in settings.used().items() if not settings.why_the_lab_ignores(k)}
    if used.get("model.head_dim") == "split" and model.embed_dim % model.num_heads:
        divisors = [str(n) for n in range(1, model.embed_dim + 1) if model.embed_dim % n == 0]
        return Conflict(
            ("model.num_heads", "model.embed_dim", "model.head_dim"),
            f"{model.num_heads} split heads don't divide model.embed_dim {model.embed_dim}. "
            f"Use {', '.join(divisors)} heads, or set model.head_dim to full.",
        )
    if "model.head_dim" in used and model.positions == "rotary" and model.head_size % 2:
        return Conflict(
            ("model.head_dim", "model.num_heads", "model.embed_dim", "model.positional"),
            f"rotary positions turn pairs of features, but the head size is {model.head_size}. "
            "Make it even, with model.head_dim or model.embed_dim.",
        )
    if model.positions == "concatenated" and (model.embed_dim < 2 or settings.is_pretrained):
        return Conflict(
            ("model.positional", "model.embed_dim", "pretrain.objective", "pretrain.vectors"),
            "concatenated positions take half of model.embed_dim, so it must be 2 or more, and "
            "pretrained vectors wouldn't fit. Use another model.positional.",
        )
    if used.get("model.window") and model.pools_by == "cls":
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
    for key in ("pretrain.model", "pretrain.vectors"):
        if settings.self_training and used.get(key):
            return Conflict(
                ("train.self_training", key),
                f"train.self_training can't be used with {key}. Remove one of the two.",
            )
    return _code_conflict(settings) or _pretraining_conflict(settings)


def _code_conflict(settings: Settings) -> Conflict | None:
    """A run's folder keeps its code's files side by side."""
    seen: dict[str, str] = {}
    for key, reference in settings.own_code().items():
        for file, text in getattr(reference, "files", {}).items():
            if seen.setdefault(file.casefold(), text) != text:
                return Conflict((key,), f"two different files are called {file}. Rename one.")
    return None


def _pretraining_conflict(settings: Settings) -> Conflict | None:
    model, objective = settings.model, settings.objective
    if settings.published and (objective != "none" or settings.pretrain.vectors):
        other = "pretrain.vectors" if objective == "none" else "pretrain.objective"
        return Conflict(
            (other, "pretrain.model"),
            f"{other} and pretrain.model would both set the first weights. Keep one, or compare "
            "them under `variants:`.",
        )
    if settings.has_segments and settings.maxlen < SHORTEST_PASSAGE:
        return Conflict(
            ("data.maxlen",),
            f"[CLS] and [SEP] leave no room for words. Use a data.maxlen of {SHORTEST_PASSAGE} or "
            "more.",
        )
    if objective != "none" and settings.pretrain.vectors:
        return Conflict(
            ("pretrain.vectors", "pretrain.objective"),
            f"pretrain.vectors and the objective {objective} would both set the word vectors. "
            "Keep one, or compare them under `variants:`.",
        )
    if not settings.objective_row.passages:
        return None
    row, kind = settings.objective_row, model.kind_row
    if row.two_way and model.kind != "lstm":
        return Conflict(
            ("pretrain.objective", "model.kind"),
            f"the objective {objective} needs model.kind: lstm. Set that, or use "
            "another objective.",
        )
    has_parts = model.kind in RECURRENT and (row.causal or row.decoder or row.two_way)
    if not (model.has_blocks if "blocks" in kind.uses else has_parts):
        others = " or a recurrent model" if row.causal or row.decoder else ""
        return Conflict(
            ("pretrain.objective", "model.kind", "model.num_blocks"),
            f"the objective {objective} needs a transformer with a block{others}. Change the "
            "model, or use skipgram or cbow.",
        )
    if settings.has_segments and (conflict := _pair_conflict(settings)):
        return conflict
    if row.causal and model.bidirectional and "bidirectional" in kind.uses:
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
    if model.learns_positions and settings.passage_length < settings.maxlen:
        return Conflict(
            ("pretrain.length", "model.positional"),
            f"passages of {settings.passage_length} tokens would leave the learned positions up to "
            f"{settings.maxlen} untrained. Remove pretrain.length, or use rotary positions.",
        )
    return None


def _pair_conflict(settings: Settings) -> Conflict | None:
    needs = {
        "model.embedding": (settings.model.embedding == "lab", "the lab's segment embeddings"),
        "model.window": (not settings.model.window, "[CLS] to see both segments"),
    }
    for key, (is_met, need) in needs.items():
        if not is_met:
            message = f"pretrain.next_sentence needs {need}. Remove it, or {key}."
            return Conflict((key, "pretrain.next_sentence"), message)
    if settings.passage_length < SHORTEST_PAIR or settings.vocab_size < FEWEST_IDS_FOR_PAIRS:
        return Conflict(
            ("pretrain.length", "data.maxlen", "data.vocab_size", "pretrain.next_sentence"),
            f"pretrain.next_sentence needs passages of {SHORTEST_PAIR} tokens or more, and a "
            f"data.vocab_size of {FEWEST_IDS_FOR_PAIRS} or more.",
        )
    return None
