"""The arithmetic of the walkthrough's steps 3 to 5, which a reader can redo with a calculator.

The first string is worked line by line, and the tables hold the results for all of them.
"""

import numpy as np
from scipy.special import expit

from imdb_lab.data.builtin import toy
from imdb_lab.data.text.vocabulary import START
from imdb_lab.explain.toy_steps import REAL_TOKENS, TOKEN_NAMES, ToySteps
from imdb_lab.report.document.blocks import Block, Bullets, Heading, Paragraph, Table

WEIGHTS = ["Weight of x", "Weight of y", "Bias"]


def number(value: float) -> str:
    return f"{value:z.3f}"


def point(vector: np.ndarray) -> str:
    return f"({number(vector[0])}, {number(vector[1])})"


def _small(value: float) -> str:
    """A tiny one matters when hundreds of letters have it."""
    return number(value) if value >= 0.01 else f"{value:.6f}"


def _weighted_sum(inputs: np.ndarray, weights: np.ndarray, result: float) -> str:
    (x, y), (of_x, of_y, bias) = map(number, inputs), map(number, weights)
    return f"{x} × {of_x} + {y} × {of_y} + {bias} = {number(result)}"


def projection_working(steps: ToySteps) -> list[Block]:
    letter = max(steps.looked_at(0))
    shown = {"query": START, "key": letter, "value": letter}
    weights = [
        [str(head), kind, *map(number, steps.projections[kind][head])]
        for head in steps.heads
        for kind in shown
    ]
    worked = [
        f"The {kind} of {TOKEN_NAMES[token]} is "
        + _weighted_sum(
            steps.embedding_table[token], steps.projections[kind][0], steps.of(kind)[token, 0]
        )
        for kind, token in shown.items()
    ]
    results = [
        [str(head), TOKEN_NAMES[token], *(number(steps.of(kind)[token, head]) for kind in shown)]
        for head in steps.heads
        for token in REAL_TOKENS
    ]
    return [
        Heading("Queries, keys and values", 3),
        Paragraph(
            "A head makes three numbers of each token's embedding. The query is what the token "
            "looks for, the key is what it can be found by, and the value is what it hands over "
            "when it is found. Each is a weighted sum: x times a learned weight, plus y times "
            "another, plus a learned number called the bias."
        ),
        Table(["Head", "Makes the", *WEIGHTS], weights, "llrrr"),
        Paragraph("In head 0, with the embeddings of step 2:"),
        Bullets(worked),
        Paragraph("The same sums for every token give these. We will need only the query of CLS."),
        Table(["Head", "Token", "Query", "Key", "Value"], results, "llrrr"),
    ]


def _softmax_rows(steps: ToySteps, row: int, head: int) -> list[list[str]]:
    found = steps.looked_at(row)
    scores = {token: float(steps.cls_scores[row, head, at[0]]) for token, at in found.items()}
    powers = {token: np.exp(score - max(scores.values())) for token, score in scores.items()}
    total = sum(len(at) * powers[token] for token, at in found.items())
    query, keys = steps.of("query")[START, head], steps.of("key")[:, head]
    return [
        [
            steps.names[row],
            str(head),
            TOKEN_NAMES[token],
            f"{number(query)} × {number(keys[token])} = {number(scores[token])}",
            _small(powers[token]),
            f"{len(at)} × {_small(powers[token])} / {number(total)} = "
            + number(steps.cls_shares[row, head, at].sum()),
        ]
        for token, at in found.items()
    ]


def attention_working(steps: ToySteps) -> list[Block]:
    rows = [
        cells
        for row in range(len(steps.strings))
        for head in steps.heads
        for cells in _softmax_rows(steps, row, head)
    ]
    scores = steps.of("query")[START] * steps.of("key")  # (token ids, heads)
    favourites = " and ".join(
        f"head {head} for {TOKEN_NAMES[max(REAL_TOKENS[1:], key=lambda t: scores[t, head])]}"
        for head in steps.heads
    )
    empty = " The empty string has no letter, so there CLS looks at itself."
    return [
        Heading("Scores and shares", 3),
        Paragraph(
            "The query of CLS times a letter's key is that letter's score. A rule called softmax "
            "turns the scores into shares of attention that add up to 1. Subtract the string's "
            "highest score from each score, raise e (2.718) to that power, and divide by the sum "
            "of the powers of all its letters. Equal letters are counted together."
            + empty
            * ("" in steps.strings)
        ),
        Table(
            ["String", "Head", "Token", "Query × key", "Power", "Count × power / sum = share"],
            rows,
            "lllrrr",
        ),
        Paragraph(
            f"So each head is a search: {favourites}. A letter with a far higher score gets the "
            "attention even among many others, and a head that finds none settles for the rest."
        ),
    ]


def gathering_working(steps: ToySteps) -> list[Block]:
    values, rows, arrows = steps.of("value"), [], []
    for row, name in enumerate(steps.names):
        for head, direction in enumerate(steps.head_directions):
            terms = [
                (steps.cls_shares[row, head, at].sum(), values[token, head])
                for token, at in steps.looked_at(row).items()
            ]
            total = sum(share * value for share, value in terms)
            products = " + ".join(" × ".join(map(number, term)) for term in terms)
            arrows.append(total * direction)
            rows.append([name, str(head), f"{products} = {number(total)}", point(arrows[-1])])
    directions = " and ".join(
        f"{point(steps.head_directions[head])} for head {head}" for head in steps.heads
    )
    added = [steps.embedding_table[START], *arrows[: len(steps.heads)], steps.attention_bias]
    return [
        Heading("What attention adds", 3),
        Paragraph(
            "Each head adds up share × value over the letters. That number times a learned "
            f"direction is an arrow that moves CLS. The directions are {directions}."
        ),
        Table(["String", "Head", "Sum of share × value", "Arrow"], rows, "llrr"),
        Paragraph(
            f"Both arrows and a bias, {point(steps.attention_bias)}, are added to the embedding of "
            f"CLS. For {steps.names[0]}:"
        ),
        Bullets([f"{' + '.join(map(point, added))} = {point(steps.cls_attended[0])}"]),
    ]


def feed_forward_working(steps: ToySteps) -> list[Block]:
    start = steps.cls_attended[0]
    sums = steps.units @ [*start, 1]
    arrows = np.maximum(sums, 0)[:, None] * steps.unit_directions
    weights = [
        [str(unit), *map(number, weights), point(direction)]
        for unit, (weights, direction) in enumerate(
            zip(steps.units, steps.unit_directions, strict=True)
        )
    ]
    worked = [
        [str(n), _weighted_sum(start, unit, total), number(max(total, 0)), point(arrows[n])]
        for n, (unit, total) in enumerate(zip(steps.units, sums, strict=True))
    ]
    added = [start, *arrows[sums > 0], steps.feed_forward_bias]
    results = [
        [name, point(attended), point(output)]
        for name, attended, output in zip(
            steps.names, steps.cls_attended, steps.cls_outputs, strict=True
        )
    ]
    return [
        Heading("What the feed-forward layer adds", 3),
        Paragraph(
            f"The feed-forward layer reads only that new point. Each of its {len(sums)} units "
            "takes a weighted sum of x and y, and a rule called ReLU replaces a negative sum by "
            "0. The result times the unit's direction is another arrow."
        ),
        Table(["Unit", *WEIGHTS, "Direction"], weights, "lrrrr"),
        Paragraph(f"For {steps.names[0]}:"),
        Table(["Unit", "Weighted sum", "After ReLU", "Arrow"], worked, "lrrr"),
        Paragraph(f"The arrows and a bias, {point(steps.feed_forward_bias)}, move the point on:"),
        Bullets([f"{' + '.join(map(point, added))} = {point(steps.cls_outputs[0])}"]),
        Table(["String", "CLS after attention", "CLS after the block"], results, "lrr"),
    ]


def classifier_working(steps: ToySteps) -> list[Block]:
    labels, first = ("negative", "positive"), steps.logits[0]
    rows = [
        [name, number(logit), number(expit(logit)), labels[int(logit > 0)], labels[truth]]
        for name, truth, logit in zip(
            steps.names, map(toy.is_positive, steps.strings), steps.logits, strict=True
        )
    ]
    of_x, of_y, bias = map(number, steps.classifier)
    return [
        Paragraph(
            f"One last weighted sum, with the weights {of_x} and {of_y} and the bias {bias}, turns "
            "CLS into a number called the logit. Above 0 it means positive. The sigmoid, "
            "1 / (1 + e^(-logit)), squeezes the logit into a probability between 0 and 1. "
            f"For {steps.names[0]}:"
        ),
        Bullets(
            [
                f"The logit is {_weighted_sum(steps.cls_outputs[0], steps.classifier, first)}",
                f"Its sigmoid is 1 / (1 + e^({number(-first)})) = {number(expit(first))}",
            ]
        ),
        Table(["String", "Logit", "Probability of positive", "Predicted", "Truth"], rows, "lrrll"),
    ]
