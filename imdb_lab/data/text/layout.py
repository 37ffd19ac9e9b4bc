"""A text's ids to a row of the one length that the model reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from imdb_lab.config.schema import Settings
from imdb_lab.data.text.vocabulary import PADDING, SEPARATOR, START


@dataclass(frozen=True)
class Layout:
    """How a text is cut and padded to `maxlen` ids."""

    maxlen: int
    keep: str = "last"
    pad_front: bool = False
    start_first: bool = False  # the start token stands in column 0, whatever is cut or padded
    separator_last: bool = False

    @classmethod
    def of(cls, settings: Settings) -> Self:
        pools_cls = settings.model.pools_by == "cls"
        pools_cls |= "model.pooling" in settings.own_code()  # it may read the first token too
        pad_front, as_bert = not settings.model.mask_padding, settings.has_segments
        return cls(settings.maxlen, settings.data.keep, pad_front, pools_cls or as_bert, as_bert)

    def row(self, ids: np.ndarray) -> np.ndarray:
        """The start token and what survives of `ids`, padded: (maxlen,)."""
        row = np.full(self.maxlen, PADDING, dtype="int32")
        if self.start_first:
            row[0], free = START, row[1:]
        else:
            ids, free = np.concatenate([[START], ids]), row
        if len(ids) > (room := len(free) - self.separator_last):
            head = {"first": room, "last": 0, "both": room // 2}[self.keep]
            ids = np.concatenate([ids[:head], ids[len(ids) - (room - head) :]])
        if self.separator_last:
            ids = np.append(ids, SEPARATOR)
        offset = len(free) - len(ids) if self.pad_front else 0
        free[offset : offset + len(ids)] = ids
        return row

    def rows(self, texts: Sequence[np.ndarray]) -> np.ndarray:
        return np.stack([self.row(ids) for ids in texts])
