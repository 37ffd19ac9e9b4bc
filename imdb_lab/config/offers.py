"""The arguments that a student's part is offered. It takes those that it names."""

from typing import Any, NamedTuple

from imdb_lab.config.schema import FIELDS, OPTIONS, Settings, takers
from imdb_lab.errors import LabError, did_you_mean
from imdb_lab.usercode.arguments import parameters
from imdb_lab.usercode.blame import place_of
from imdb_lab.usercode.loading import load
from imdb_lab.usercode.reference import Reference

# What Keras's layers and the well-known tutorials call the same arguments.
OTHER_NAMES = {
    "embed_dim": "d_model model_dim embedding_dim embedding_size embed_size emb_dim n_embd",
    "num_heads": "n_heads n_head nhead heads",
    "head_dim": "key_dim head_size d_k",
    "ff_dim": "dff d_ff dense_dim ffn_dim feed_forward_dim intermediate_dim",
    "dropout": "rate dropout_rate drop_rate dropout_prob",
    "maxlen": "max_len max_length max_seq_len sequence_length seq_len",
    "vocab_size": "input_vocab_size vocabulary_size max_features max_tokens num_words",
    "num_classes": "n_classes",
    "learning_rate": "lr initial_learning_rate",
    "total_steps": "decay_steps",
}
ALIASES = {alias: name for name, others in OTHER_NAMES.items() for alias in others.split()}
EARLY_ALIASES = ("rate", "key_dim")  # see `Reference.is_early`
ALIASES_IN_AN_EMBEDDING = {"input_dim": "vocab_size", "output_dim": "embed_dim"}
# What the lab itself passes when it calls a function, by position.
LEADING = {"data.preprocess": 1, "train.loss": 2}
MOMENTS = ("step", "epoch")  # and by name, to a schedule
NO_CALLBACKS = (
    "The lab runs no callbacks. Use train.early_stopping to stop early, train.schedule to change "
    "the learning rate, train.checkpoint to choose the weights, or --tensorboard."
)


class Offer(NamedTuple):
    value: Any
    key: str = ""  # the setting that it comes from


def offers(settings: Settings, part: str, **more: Any) -> dict[str, Offer]:
    """By argument name, for the code that the key `part` names."""
    model = settings.model
    found = {k.split(".")[1]: Offer(settings.value(k), k) for k in FIELDS if part in takers(k)}
    if "head_dim" in found:
        found["head_dim"] = Offer(model.head_size, "model.head_dim")
        found["rotary"] = Offer(model.positions == "rotary", "model.positional")
        found["classifier_dropout"] = Offer(model.classifier_rate, "model.classifier_dropout")
    more = {"maxlen": settings.maxlen, "vocab_size": settings.vocab_size} | more
    found |= {name: Offer(value) for name, value in more.items()}
    aliases = ALIASES | (ALIASES_IN_AN_EMBEDDING if part == "model.embedding" else {})
    known = EARLY_ALIASES if settings.value(part).is_early else aliases
    return found | {alias: found[aliases[alias]] for alias in known if aliases[alias] in found}


def chosen(target: Any, settings: Settings, part: str, **more: Any) -> dict[str, Offer]:
    """What `target` takes. An option goes before a setting of the same name."""
    offered, taken = offers(settings, part, **more), {}
    options = dict(settings.model.options)
    named = list(parameters(target))
    later = MOMENTS if part == "train.schedule" else ()
    if is_called_directly(target, settings, part):
        named = named[LEADING[part] :]
    for parameter, is_stock in named:
        name, needed = parameter.name, parameter.default is parameter.empty
        if name.lower() in options:
            taken[name] = Offer(_thawed(options[name.lower()]), OPTIONS + name.lower())
        elif offer := offered.get(name):
            # An optional argument of a stock layer may share a setting's name but not its meaning.
            is_meant = not is_stock or part == "train.optimizer"
            if needed or is_meant:
                is_unset = offer.value is None and not needed
                taken[name] = Offer(parameter.default, offer.key) if is_unset else offer
        elif needed and name not in later:
            maker = vars(target).get("__init__") if isinstance(target, type) else target
            where = place_of(settings.value(part), maker)
            raise LabError(
                f"{where}: {settings.value(part).name} needs '{name}', which is no setting's name."
                f"{did_you_mean(name, offered)} Set {OPTIONS}{name}, or give it a default."
            )
    return taken


def is_called_directly(target: Any, settings: Settings, part: str) -> bool:
    """Whether it is the loss or the text function itself, and not something that makes one."""
    if part not in LEADING or isinstance(target, type):
        return False
    leading = [parameter for parameter, _ in parameters(target)][: LEADING[part]]
    fillable = {"num_classes", "vocab_size", "maxlen", *dict(settings.model.options)}
    return len(leading) == LEADING[part] and all(
        parameter.default is parameter.empty and parameter.name.lower() not in fillable
        for parameter in leading
    )


def arguments_for(target: Any, settings: Settings, part: str, **more: Any) -> dict[str, Any]:
    return {name: offer.value for name, offer in chosen(target, settings, part, **more).items()}


def load_callable(settings: Settings, part: str) -> Any:
    reference = settings.value(part)
    target = load(reference)
    refuse_callback(target, reference)
    is_instance = hasattr(target, "variables") and not isinstance(target, type)
    if is_instance or not callable(target):
        raise LabError(
            f"{place_of(reference)}: {part} must name a class or a function, and {reference.name} "
            f"is a {type(target).__name__}. Write a function that returns it."
        )
    return target


def refuse_callback(made: Any, reference: Reference) -> None:
    if any(hasattr(item, "on_epoch_end") for item in (made if type(made) is list else [made])):
        raise LabError(f"{place_of(reference)}: {reference.name} gives a callback. {NO_CALLBACKS}")


def untaken(settings: Settings, num_classes: int) -> list[str]:
    """The settings that counted only in case the student's code took them, and that it doesn't."""
    taken, more = set(), {"num_classes": num_classes, "causal": False}
    more |= {"total_steps": 1, "steps_per_epoch": 1}
    for part in settings.own_code():
        offered = chosen(load_callable(settings, part), settings, part, **more)
        taken |= {offer.key for offer in offered.values()}
    return [k for k in settings.used() if k not in taken and settings.why_the_lab_ignores(k)]


def _thawed(value: Any) -> Any:
    return [_thawed(item) for item in value] if isinstance(value, tuple) else value
