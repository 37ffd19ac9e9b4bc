"""Assembling the layers into a model that predicts tokens."""

from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from imdb_lab.config.paths import without_folders
from imdb_lab.config.schema import Settings
from imdb_lab.data.text.vocabulary import PADDING
from imdb_lab.models.masking import penalty
from imdb_lab.networks.baselines import recurrent_states
from imdb_lab.networks.decoders import recurrent_decoder, transformer_decoder
from imdb_lab.networks.fast_route import use_fast_route
from imdb_lab.networks.own import word_table
from imdb_lab.networks.parts import Parts
from imdb_lab.networks.transformer import encode

WORD_LAYERS = ("embeddings", "elmo")  # a body has one of these


@keras.saving.register_keras_serializable(package="imdb_lab")
class LanguageModel(keras.Model):
    """Maps a dict of arrays to logits, (places, classes).

    The dict holds:
        "ids": (batch, length). For `denoise`, what the decoder has written so far.
        "source": (batch, source length), the encoder's input. Only for `denoise`.
        "places": (places,), the positions at which to predict, as indices into the flattened `ids`.
        Optionally "targets", "negatives" and "log_expected"; see `TokenLogits`.
        "is_next": (batch,), with `pretrain.next_sentence`. That task's loss is added to `losses`.

    Args:
        settings: The lab's settings by dotted key, with a passage objective.
    """

    def __init__(self, settings: dict[str, Any], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.settings = without_folders(settings)
        # A model this small underfits this much text, so dropout would only slow it down.
        self.parsed = parsed = Settings.from_flat(settings | {"model.dropout": 0})
        self.body = _build_body(parsed)
        use_fast_route(self.body, parsed)
        self.token_logits = TokenLogits(parsed.vocab_size, name="token_logits")
        self.token_logits.build((None, parsed.model.embed_dim))
        if parsed.has_segments:
            self.next_sentence = _next_sentence_head(parsed.model.embed_dim)
        self.built = True

    def call(self, inputs: dict[str, Tensor]) -> Tensor:
        states = self.body({name: inputs[name] for name in self.body.input})
        chosen = ops.take(ops.reshape(states, (-1, states.shape[-1])), inputs["places"], axis=0)
        if "is_next" in inputs:
            logits = self.next_sentence(states[:, 0])
            losses = ops.sparse_categorical_crossentropy(
                inputs["is_next"], logits, from_logits=True
            )
            self.add_loss(ops.mean(losses))
        embeddings = next(layer for layer in self.body.layers if layer.name in WORD_LAYERS)
        word_vectors = ops.convert_to_tensor(word_table(embeddings, self.parsed))
        sampled = (inputs.get(name) for name in ("targets", "negatives", "log_expected"))
        return self.token_logits(chosen, word_vectors, *sampled)

    def encoder_layers(self) -> list[keras.layers.Layer]:
        """The layers that a classifier has too, under the same names."""
        kept = (layer for layer in self.body.layers if not layer.name.startswith("decoder_"))
        return [layer for layer in kept if layer.weights]

    def get_config(self) -> dict[str, Any]:
        return {"settings": dict(self.settings), "name": self.name}


def _build_body(settings: Settings) -> keras.Model:
    """From "ids", and perhaps "source", to (batch, places in a row, embed_dim)."""
    model, row = settings.model, settings.objective_row
    parts = Parts(settings, causal=row.causal)
    inputs = {"ids": keras.Input(shape=(None,), dtype="int32", name="ids")}
    if row.two_way:  # the top layer's forward states, then its backward ones
        top = parts.two_way_lstm()(inputs["ids"])[-1]
        return keras.Model(inputs, ops.concatenate(ops.split(top, 2, axis=-1), axis=1), name="body")
    embeddings = parts.embedding()
    x = embeddings(inputs["ids"])
    if row.decoder:
        source = inputs["source"] = keras.Input(shape=(None,), dtype="int32", name="source")
        if model.has_blocks:
            x = transformer_decoder(x, embeddings(source), ops.not_equal(source, PADDING), parts)
        else:
            x = recurrent_decoder(x, embeddings(source), parts)
    elif model.has_blocks:
        x = encode(x, None, parts)
    else:
        x = recurrent_states(x, None, model, every=True)
    if not model.has_blocks:
        x = keras.layers.Dense(model.embed_dim, name="decoder_projection")(x)
    return keras.Model(inputs, x, name="body")


def _next_sentence_head(width: int) -> keras.Model:
    """BERT's: from the vector of [CLS] to the logits of "is not next" and "is next"."""
    steps = [keras.Input((width,)), keras.layers.Dense(width, "tanh"), keras.layers.Dense(2)]
    return keras.Sequential(steps, name="next_sentence")


class TokenLogits(keras.layers.Layer):
    """Maps (places, width) to logits over the vocabulary and one more class, the end of a text.

    A token's logit is its row of `word_vectors` (vocab_size, width) times the input, plus a bias.

    Scoring 20,000 tokens at every place would cost more than the rest of the model, so training
    passes `targets` (places,), a few `negatives` (samples,), and `log_expected` (samples,): the
    log of how often each is drawn on average. The result is then (places, 1 + samples), with the
    target first.

    Args:
        vocab_size: The number of word vectors.
    """

    def __init__(self, vocab_size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocab_size = vocab_size

    def build(self, input_shape: tuple) -> None:
        self.end_vector = self.add_weight((1, input_shape[-1]), "uniform", name="end_vector")
        self.bias = self.add_weight((self.vocab_size + 1,), "zeros", name="bias")

    def call(
        self,
        x: Tensor,
        word_vectors: Tensor,
        targets: Tensor | None = None,
        negatives: Tensor | None = None,
        log_expected: Tensor | None = None,
    ) -> Tensor:
        table = ops.concatenate([word_vectors, self.end_vector])
        if targets is None:
            return ops.matmul(x, ops.transpose(table)) + self.bias
        right = ops.sum(x * ops.take(table, targets, axis=0), -1) + ops.take(self.bias, targets)
        wrong = ops.matmul(x, ops.transpose(ops.take(table, negatives, axis=0)))
        # Each sample stands in for the tokens not drawn, so the loss estimates the full softmax's.
        wrong += ops.take(self.bias, negatives) - log_expected
        wrong = ops.where(ops.equal(targets[:, None], negatives), penalty("float32"), wrong)
        return ops.concatenate([right[:, None], wrong], axis=1)
