"""Making a model's layers from the settings: the lab's, or a student's in their place."""

from dataclasses import dataclass, field
from typing import Any

import keras
from keras import ops

from imdb_lab.config.offers import arguments_for
from imdb_lab.config.schema import ModelSettings, Settings
from imdb_lab.data.batches import reads_full_length
from imdb_lab.data.text.vocabulary import PADDING
from imdb_lab.models.embedding import TokenAndPositionEmbedding
from imdb_lab.models.evidence import EvidenceEmbedding, EvidenceTable, table_size
from imdb_lab.models.fast import ON_TENSORFLOW
from imdb_lab.models.fast.layers import Dropout, LayerNormalization
from imdb_lab.models.own import own_part
from imdb_lab.models.pooling import Pooling
from imdb_lab.models.tensor import Tensor
from imdb_lab.models.transformer_block import TransformerBlock
from imdb_lab.usercode.arguments import parameters
from imdb_lab.usercode.loading import load, load_built_in


@dataclass
class Parts:
    settings: Settings
    num_classes: int = 2
    causal: bool = False  # no token may see a later one
    evidence_as_input: bool = False
    more_inputs: dict[str, Tensor] = field(default_factory=dict)  # those that `embed` has added
    every_state: bool = False  # a recurrent encoder gives its state at each token

    @property
    def model(self) -> ModelSettings:
        return self.settings.model

    def make(self, key: str, layer_class: Any, name: str, **lab_only: Any) -> keras.layers.Layer:
        """The layer for the setting `key`. Either way, its arguments are filled by their names."""
        more = {"num_classes": self.num_classes, "causal": self.causal}
        if key in self.settings.own_code():
            return own_part(self.settings, key, name, **more)
        arguments = arguments_for(layer_class, self.settings, key, **more)
        return layer_class(**arguments | lab_only, name=name)

    def padding_mask(self, ids: Tensor) -> Tensor | None:
        return ops.not_equal(ids, PADDING) if self.model.mask_padding else None

    def embedding(self) -> keras.layers.Layer:
        positional = self.model.positional if "positional" in self.model.kind_row.uses else "none"
        return self.make(
            "model.embedding",
            TokenAndPositionEmbedding,
            "embeddings",
            positional=positional,
            segments=self.settings.has_segments,
            norm_epsilon=self.model.norm_epsilon if self.settings.published else None,
        )

    def embed(self, ids: Tensor) -> Tensor:
        """The embedding of the ids, with `model.evidence` and ELMo's context if those are on."""
        x, network = (
            self._with_evidence(self.embedding()(ids), ids),
            self.settings.objective_row.network,
        )
        return load_built_in(network).with_context(x, ids, self) if network else x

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
        feeds_cls = self.model.pooling_row.first_token_only and index == self.model.num_blocks - 1
        # Each back end keeps the way that its runs' numbers were released with.
        shortcut = "cls_attention_only" if ON_TENSORFLOW else "cls_only"
        saving = {shortcut: feeds_cls and not reads_full_length(self.settings)}
        lab_only = saving | {"epsilon": self.model.norm_epsilon}
        block = self.make("model.block", TransformerBlock, f"block_{index}", **lab_only)
        if self.settings.published:  # at its width, that route is slower
            block.attention.may_fold = False
        return block

    def final_norm(self, x: Tensor, name: str = "final_norm") -> Tensor:
        """Pre-norm blocks leave their sum unnormalised, so their stack ends with one more norm."""
        is_pre = self.model.norm == "pre" and self.model.num_blocks
        if is_pre and self.block_takes("norm"):
            return LayerNormalization(epsilon=self.model.norm_epsilon, name=name)(x)
        return x

    def block_takes(self, argument: str) -> bool:
        if "model.block" not in self.settings.own_code():
            return True
        return argument in [p.name for p, _ in parameters(load(self.model.block))]

    def pooling(self) -> keras.layers.Layer:
        return self.make("model.pooling", Pooling, "pooled", method=self.model.pooling)

    def dropout(self, x: Tensor, name: str) -> Tensor:
        rate = self.model.classifier_rate
        return Dropout(rate, name=name)(x) if rate else x
