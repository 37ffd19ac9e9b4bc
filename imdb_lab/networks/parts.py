"""Making a model's layers from the settings: the lab's, or a student's in their place."""

from dataclasses import dataclass, field
from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from imdb_lab.config.schema import ModelSettings, Settings
from imdb_lab.kernels.layers import LayerNormalization
from imdb_lab.models.classifier import classifier_head
from imdb_lab.models.elmo import ScalarMix, TwoWayLSTM
from imdb_lab.models.embedding import PADDING, TokenAndPositionEmbedding
from imdb_lab.models.evidence import EvidenceEmbedding, EvidenceTable, table_size
from imdb_lab.models.pooling import Pooling
from imdb_lab.models.transformer_block import TransformerBlock
from imdb_lab.networks.own import own_part
from imdb_lab.usercode.arguments import parameters
from imdb_lab.usercode.loading import load


@dataclass
class Parts:
    settings: Settings
    num_classes: int = 2
    causal: bool = False  # no token may see a later one
    evidence_as_input: bool = False
    more_inputs: dict[str, Tensor] = field(default_factory=dict)  # those that `embed` has added

    @property
    def model(self) -> ModelSettings:
        return self.settings.model

    def _own(self, key: str, name: str) -> keras.layers.Layer:
        return own_part(self.settings, key, name, num_classes=self.num_classes, causal=self.causal)

    def padding_mask(self, ids: Tensor) -> Tensor | None:
        return ops.not_equal(ids, PADDING) if self.model.mask_padding else None

    def embedding(self) -> keras.layers.Layer:
        if "model.embedding" in self.settings.own_code():
            return self._own("model.embedding", "embeddings")
        return TokenAndPositionEmbedding(
            self.settings.maxlen,
            self.settings.vocab_size,
            self.model.embed_dim,
            positional=self.model.positions,
            segments=self.settings.has_segments,
            norm_epsilon=self.model.norm_epsilon if self.settings.published else None,
            name="embeddings",
        )

    def embed(self, ids: Tensor) -> Tensor:
        """The embedding of the ids, with `model.evidence` and ELMo's context if those are on."""
        x = self._with_evidence(self.embedding()(ids), ids)
        if not self.settings.objective_row.two_way:
            return x
        states = self.two_way_lstm()(ids, padding_mask=self.padding_mask(ids))
        return ops.concatenate([x, ScalarMix(name="elmo_mix")(states)], axis=-1)  # 3 * embed_dim

    def two_way_lstm(self) -> TwoWayLSTM:
        sizes = (self.settings.vocab_size, self.model.embed_dim, self.model.units)
        return TwoWayLSTM(*sizes, self.model.num_layers, name="elmo")

    def _with_evidence(self, x: Tensor, ids: Tensor) -> Tensor:
        classes = self.num_classes
        if not (longest := self.settings.used_value("model.evidence")):
            return x
        if self.evidence_as_input:
            evidence = keras.Input(shape=(None, longest, classes), name="evidence")
            self.more_inputs["evidence"] = evidence
        else:
            size = table_size(self.settings.vocab_size, classes, self.settings.self_training > 0)
            evidence = EvidenceTable(longest, size, classes, name="evidence_table")(ids)
        return x + EvidenceEmbedding(self.model.embed_dim, name="evidence_embedding")(evidence)

    def block(self, index: int) -> keras.layers.Layer:
        if "model.block" in self.settings.own_code():
            return self._own("model.block", f"block_{index}")
        block_class: Any = TransformerBlock
        if "model.attention" in self.settings.own_code():
            attention = self._own("model.attention", "attention")
            making = {"attention_class": staticmethod(lambda *_, **__: attention)}
            block_class = type("BlockWithOwnAttention", (TransformerBlock,), making)
        return block_class(**self.block_arguments(), name=f"block_{index}")

    def block_arguments(self) -> dict[str, Any]:
        model = self.model
        return {
            "embed_dim": model.embed_dim,
            "num_heads": model.num_heads,
            "ff_dim": model.ff_dim,
            "rate": model.dropout,
            "head_dim": model.head_size,
            "norm": model.norm,
            "rotary": model.positions == "rotary",
            "cls_attends_to_self": model.cls_attends_to_self,
            "causal": self.causal,
            "window": model.window,
            "activation": model.activation,
            "residual": model.residual,
            "epsilon": model.norm_epsilon,
        }

    def final_norm(self, x: Tensor, name: str = "final_norm") -> Tensor:
        """Pre-norm blocks leave their sum unnormalised, so their stack ends with one more norm."""
        is_pre = self.model.norm == "pre" and self.model.num_blocks
        if is_pre and self.takes("model.block", "norm"):
            return LayerNormalization(epsilon=self.model.norm_epsilon, name=name)(x)
        return x

    def takes(self, key: str, argument: str) -> bool:
        if key not in self.settings.own_code():
            return True
        return argument in [p.name for p, _ in parameters(load(self.settings.value(key)))]

    def pooling(self) -> keras.layers.Layer:
        if "model.pooling" in self.settings.own_code():
            return self._own("model.pooling", "pooled")
        return Pooling(self.model.pooling, self.settings.maxlen, name="pooled")

    def classify(self, x: Tensor, widths: list[int]) -> Tensor:
        model = self.model
        return classifier_head(x, widths, self.num_classes, model.classifier_rate, model.output)
