"""Released names for what `Parts` and kinds/ do, kept for programs that use them."""

from typing import Any

from imdb_lab.config.offers import arguments_for
from imdb_lab.config.schema import ModelSettings, Settings
from imdb_lab.models.kinds.recurrent import RECURRENT_LAYERS as RECURRENT_LAYERS
from imdb_lab.models.parts import Parts
from imdb_lab.models.tensor import Tensor
from imdb_lab.models.transformer_block import TransformerBlock
from imdb_lab.usercode.loading import load_built_in


def build_embeddings(settings: Settings) -> Any:
    return Parts(settings).embedding()


def encode(
    x: Tensor, padding_mask: Tensor | None, model: ModelSettings, causal: bool = False
) -> Tensor:
    parts, encoder = Parts(Settings(model=model), causal=causal), model.kind_row.encoder
    return load_built_in(encoder)(x, padding_mask, parts) if encoder else x


def block_arguments(model: ModelSettings) -> dict[str, Any]:
    arguments = arguments_for(TransformerBlock, Settings(model=model), "model.block")
    return {k: v for k, v in arguments.items() if k not in ("cls_attends_to_self", "window")}


def final_norm(x: Tensor, model: ModelSettings, name: str) -> Tensor:
    return Parts(Settings(model=model)).final_norm(x, name)
