"""The two-dimensional toy model's every step for a few strings, as plain arrays."""

from dataclasses import dataclass

import numpy as np

from imdb_lab.data.builtin import toy
from imdb_lab.data.text.vocabulary import FIRST_WORD, SPECIAL_TOKENS, START
from imdb_lab.explain.trained_run import TrainedRun

TOKEN_NAMES = (*SPECIAL_TOKENS, *toy.ALPHABET)
REAL_TOKENS = (START, *range(FIRST_WORD, len(TOKEN_NAMES)))


@dataclass(frozen=True)
class ToySteps:
    """A weighted sum is stored as three numbers: the weights of x and y, and the bias."""

    strings: list[str]
    ids: np.ndarray  # (strings, length)
    embedding_table: np.ndarray  # (token ids, 2)
    projections: dict[str, np.ndarray]  # (heads, 3) for "query", "key" and "value"
    cls_scores: np.ndarray  # (strings, heads, length)
    cls_shares: np.ndarray  # (strings, heads, length)
    head_directions: np.ndarray  # (heads, 2)
    attention_bias: np.ndarray  # (2,)
    cls_attended: np.ndarray  # (strings, 2)
    units: np.ndarray  # (units, 3), of the feed-forward layer
    unit_directions: np.ndarray  # (units, 2)
    feed_forward_bias: np.ndarray  # (2,)
    outputs: np.ndarray  # (strings, length, 2)
    classifier: np.ndarray  # (3,)
    logits: np.ndarray  # (strings,)

    @property
    def heads(self) -> range:
        return range(len(self.head_directions))

    def of(self, kind: str) -> np.ndarray:
        """Every token's query, key or value: (token ids, heads)."""
        weights = self.projections[kind]
        return np.asarray(self.embedding_table @ weights[:, :2].T + weights[:, 2])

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


def _sums(kernel: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return np.column_stack([np.reshape(kernel, (2, -1)).T, np.ravel(bias)])


def trace(run: TrainedRun, strings: list[str]) -> ToySteps:
    steps, block = run.activations(strings), run.model.get_layer("block_0")
    attention = {weight.name: weight.numpy() for weight in block.attention.weights}
    unit_directions, feed_forward_bias = block.contract.get_weights()
    return ToySteps(
        strings=strings,
        ids=run.token_ids(strings),
        embedding_table=run.model.get_layer("embeddings").tokens.get_weights()[0],
        projections={
            kind: _sums(attention[f"{kind}_kernel"], attention[f"{kind}_bias"])
            for kind in ("query", "key", "value")
        },
        cls_scores=steps["block_0.scores"][:, :, 0],
        cls_shares=steps["block_0.pattern"][:, :, 0],
        head_directions=attention["output_kernel"][:, 0],
        attention_bias=attention["output_bias"],
        cls_attended=steps["block_0.after_attention"][:, 0],
        units=_sums(*block.expand.get_weights()),
        unit_directions=unit_directions,
        feed_forward_bias=feed_forward_bias,
        outputs=steps["block_0.output"],
        classifier=_sums(*run.model.get_layer("logits").get_weights())[0],
        logits=steps["logits"][:, 0],
    )
