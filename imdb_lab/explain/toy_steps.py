"""The two-dimensional toy model's every step for a few strings, as plain arrays."""

from dataclasses import dataclass, field

import numpy as np

from imdb_lab.data.builtin import toy
from imdb_lab.data.text.vocabulary import FIRST_WORD, SPECIAL_TOKENS, START
from imdb_lab.explain.trained_run import TrainedRun

TOKEN_NAMES = (*SPECIAL_TOKENS, *toy.ALPHABET)
REAL_TOKENS = (START, *range(FIRST_WORD, len(TOKEN_NAMES)))


@dataclass(frozen=True)
class ToySteps:
    strings: list[str]
    ids: np.ndarray  # (strings, length)
    embedding_table: np.ndarray  # (token ids, 2)
    cls_queries: np.ndarray  # (heads,); the same for every string, as CLS is
    keys: np.ndarray  # (strings, length, heads)
    cls_scores: np.ndarray  # (strings, heads, length)
    cls_weights: np.ndarray  # (strings, heads, length)
    outputs: np.ndarray  # (strings, length, 2)
    weight: np.ndarray  # (2,)
    bias: float
    logits: np.ndarray  # (strings,)
    values: np.ndarray = field(default_factory=lambda: np.empty(0))  # (strings, length, heads)
    directions: np.ndarray = field(default_factory=lambda: np.empty(0))  # (heads, 2), to add along
    cls_added: np.ndarray = field(default_factory=lambda: np.empty(0))  # (strings, 2), by attention

    @property
    def names(self) -> list[str]:
        return [toy.abbreviate(string) or "(empty)" for string in self.strings]

    @property
    def cls_outputs(self) -> np.ndarray:
        return self.outputs[:, 0]

    def tokens_in(self, row: int) -> dict[int, np.ndarray]:
        """The columns of each token that the string holds. Without positions, they act alike."""
        columns = {token: np.flatnonzero(self.ids[row] == token) for token in REAL_TOKENS}
        return {token: where for token, where in columns.items() if len(where)}

    def looked_at(self, row: int) -> dict[int, np.ndarray]:
        """`tokens_in` without CLS, unless that is all there is to look at."""
        found = self.tokens_in(row)
        return {token: where for token, where in found.items() if token != START} or found


def trace(run: TrainedRun, strings: list[str]) -> ToySteps:
    steps = run.activations(strings)
    weight, bias = run.model.get_layer("logits").get_weights()
    return ToySteps(
        strings=strings,
        ids=run.token_ids(strings),
        embedding_table=run.model.get_layer("embeddings").tokens.get_weights()[0],
        cls_queries=steps["block_0.queries"][0, 0, :, 0],
        keys=steps["block_0.keys"][..., 0],
        cls_scores=steps["block_0.scores"][:, :, 0],
        cls_weights=steps["block_0.pattern"][:, :, 0],
        outputs=steps["block_0.output"],
        weight=weight[:, 0],
        bias=float(bias[0]),
        logits=steps["logits"][:, 0],
        values=steps["block_0.values"][..., 0],
        directions=run.model.get_layer("block_0").attention.output_kernel.numpy()[:, 0],
        cls_added=steps["block_0.attention_output"][:, 0],
    )
