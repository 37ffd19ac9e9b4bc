"""The arithmetic of the walkthrough's steps 3 and 4, in tables that a reader can redo by hand."""

import numpy as np

from imdb_lab.data.text.vocabulary import START
from imdb_lab.explain.toy_steps import TOKEN_NAMES, ToySteps
from imdb_lab.report.document.blocks import Block, Bullets, Heading, Paragraph, Table


def point(vector: np.ndarray) -> str:
    return f"({vector[0]:z.2f}, {vector[1]:z.2f})"


def _power(value: float) -> str:
    """A tiny one matters when hundreds of letters have it."""
    return f"{value:.3f}" if value >= 0.01 else f"{value:.6f}"


def _softmax_rows(steps: ToySteps, row: int, head: int) -> list[list[str]]:
    found = steps.looked_at(row)
    scores = {token: float(steps.cls_scores[row, head, at[0]]) for token, at in found.items()}
    powers = {token: np.exp(score - max(scores.values())) for token, score in scores.items()}
    total = sum(len(at) * powers[token] for token, at in found.items())
    query = steps.cls_queries[head]
    return [
        [
            steps.names[row],
            str(head),
            TOKEN_NAMES[token],
            f"{query:z.2f} × {steps.keys[row, at[0], head]:z.2f} = {scores[token]:z.2f}",
            f"{_power(powers[token])}",
            f"{len(at)} × {_power(powers[token])} / {total:.3f} = "
            f"{steps.cls_weights[row, head, at].sum():.3f}",
        ]
        for token, at in found.items()
    ]


def _favourites(steps: ToySteps) -> list[str]:
    rows = [row for row, string in enumerate(steps.strings) if string]
    sentences = []
    for head in range(len(steps.cls_queries)):
        scores = {
            TOKEN_NAMES[token]: steps.cls_scores[row, head, at[0]]
            for row in rows
            for token, at in steps.looked_at(row).items()
        }
        if len(ranked := sorted(scores, key=scores.__getitem__, reverse=True)) > 1:
            lead = float(scores[ranked[0]] - scores[ranked[1]])
            times = (
                f"{np.exp(lead):,.{1 if lead < 3 else 0}f}"
                if lead < np.log(1e6)
                else "over a million"
            )
            sentences.append(
                f"Of these letters, head {head} prefers {ranked[0]}: one {ranked[0]} gets {times} "
                f"times the weight of one {ranked[1]}."
            )
    return sentences


def attention_working(steps: ToySteps) -> list[Block]:
    heads = range(len(steps.cls_queries))
    rows = [
        r for row in range(len(steps.strings)) for h in heads for r in _softmax_rows(steps, row, h)
    ]
    empty = (
        "The empty string has no letter to look at. Weights must still sum to 1, so CLS looks at "
        "itself after all."
    )
    lesson = (
        "What to take from it: a head is a search. A letter with a far higher score gets the "
        "weight even among many others, and a head that finds none must settle for the rest."
    )
    return [
        Heading("3. Attention from CLS", 2),
        Paragraph(
            "In each head, CLS's query times a token's key is that token's score. Softmax turns "
            "scores into weights that sum to 1: take e to the power of each score less the "
            "highest, and divide by the sum over the string. Equal letters are counted together. "
            "Padding and CLS itself are left out."
        ),
        Table(
            ["String", "Head", "Token", "Query × key", "Power", "Count × power / sum = weight"],
            rows,
            "lrlrrr",
        ),
        Bullets([*_favourites(steps), *[empty] * ("" in steps.strings), lesson]),
    ]


def output_working(steps: ToySteps) -> list[Block]:
    gathered = np.einsum("shl,slh->sh", steps.cls_weights, steps.values)  # (strings, heads)
    bias = steps.cls_added[0] - gathered[0] @ steps.directions
    before, gathering = steps.embedding_table[START], []
    for (row, head), number in np.ndenumerate(gathered):
        terms = (
            f"{steps.cls_weights[row, head, at].sum():.3f} × {steps.values[row, at[0], head]:z.2f}"
            for at in steps.looked_at(row).values()
        )
        arrow = number * steps.directions[head]
        gathering.append(
            [steps.names[row], str(head), f"{' + '.join(terms)} = {number:z.2f}", point(arrow)]
        )
    adding = [
        [name, point(before), point(added), point(after - before - added), point(after)]
        for name, added, after in zip(steps.names, steps.cls_added, steps.cls_outputs, strict=True)
    ]
    directions = " and ".join(f"{point(d)} for head {h}" for h, d in enumerate(steps.directions))
    return [
        Heading("4. Transformed embeddings", 2),
        Paragraph(
            "Each token also has a value. A head sums weight × value over the letters, and turns "
            f"that number into an arrow by multiplying it with a learned direction: {directions}."
        ),
        Table(["String", "Head", "Sum of weight × value", "Arrow"], gathering, "lrrr"),
        Paragraph(
            f"Attention adds both arrows and a learned bias, {point(bias)}, to CLS. Then the "
            "feed-forward layer, a small network that reads only that point, adds its own output."
        ),
        Table(
            ["String", "CLS before", "+ attention", "+ feed-forward", "= CLS after"],
            adding,
            "lrrrr",
        ),
        Paragraph(
            "What to take from it: CLS starts at the same point in every string. Attention is the "
            "only way in which the letters reach it, so the heads decide where it ends."
        ),
    ]
