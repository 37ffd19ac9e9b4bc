"""Building the optimizer that the settings name."""

import keras

from imdb_lab.config.offers import arguments_for, load_callable
from imdb_lab.config.schema import Settings, TrainSettings, is_own
from imdb_lab.errors import LabError
from imdb_lab.kernels import ON_TENSORFLOW
from imdb_lab.kernels.adam import FusedAdam
from imdb_lab.usercode.blame import place_of
from imdb_lab.usercode.following import inside

OPTIMIZERS = {
    "adam": FusedAdam if ON_TENSORFLOW else keras.optimizers.Adam,
    "sgd": lambda **shared: keras.optimizers.SGD(momentum=0.9, **shared),
    "rmsprop": keras.optimizers.RMSprop,
}


def build_optimizer(
    train: TrainSettings, model: keras.Model, settings: Settings | None = None
) -> keras.optimizers.Optimizer:
    """A student's optimizer may take options, which come from `settings`."""
    if is_own(train.optimizer):
        optimizer = own_optimizer(settings or Settings(train=train))
    else:
        optimizer = OPTIMIZERS[train.optimizer](
            learning_rate=train.learning_rate, weight_decay=train.weight_decay or None
        )
        optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
    if train.precision == "mixed_float16":
        optimizer = keras.optimizers.LossScaleOptimizer(optimizer)  # small gradients underflow
    optimizer.build(model.trainable_variables)
    return optimizer


def own_optimizer(settings: Settings) -> keras.optimizers.Optimizer:
    target, reference = (
        load_callable(settings, "train.optimizer"),
        settings.value("train.optimizer"),
    )
    with inside(reference):
        optimizer = target(**arguments_for(target, settings, "train.optimizer"))
    if not isinstance(optimizer, keras.optimizers.Optimizer):
        raise LabError(
            f"{place_of(reference)}: {reference.name} must give a Keras optimizer, such as "
            f"keras.optimizers.Adam(learning_rate), not {type(optimizer).__name__}."
        )
    train = settings.train
    if has_own_schedule(optimizer) and (train.schedule != "constant" or train.warmup):
        raise LabError(
            f"{place_of(reference)}: {reference.name} has a schedule of its own, so "
            "train.schedule and train.warmup can't act. Remove one or the other."
        )
    return optimizer


def has_own_schedule(optimizer: keras.optimizers.Optimizer) -> bool:
    inner = getattr(optimizer, "inner_optimizer", optimizer)
    return not isinstance(inner.learning_rate, keras.Variable)


def rate_scale(optimizer: keras.optimizers.Optimizer, train: TrainSettings) -> float | None:
    """What the lab's learning rate is multiplied by, so that a student's optimizer keeps the peak
    that it was made with. None if it follows a schedule of its own."""
    if not is_own(train.optimizer):
        return 1
    if has_own_schedule(optimizer):
        return None
    return round(float(optimizer.learning_rate.numpy()) / train.learning_rate, 6)
