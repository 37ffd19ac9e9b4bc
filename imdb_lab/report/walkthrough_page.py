"""The walkthrough: each step of the toy model, in words, tables and pictures."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.special import expit

from imdb_lab.analysis.results import Results
from imdb_lab.data import toy
from imdb_lab.explain.toy_steps import REAL_TOKENS, TOKEN_NAMES, ToySteps
from imdb_lab.files import write_text
from imdb_lab.report.blocks import Block, Heading, Paragraph, Picture, Table
from imdb_lab.report.document import confusion_table
from imdb_lab.report.figures import plane
from imdb_lab.report.figures.style import save
from imdb_lab.report.html import to_html

PAGE = "walkthrough.html"
MOST_COLUMNS = 16


def write_walkthrough(results: Results, steps: ToySteps, folder: Path) -> list[Block]:
    def picture(name: str, draw: Callable[[ToySteps], Figure], caption: str) -> Picture:
        return Picture(save(draw(steps), folder / f"{name}.png"), caption)

    blocks = [
        Heading("A transformer small enough to draw", 1),
        Paragraph(
            "A string is positive when it holds both an a and a b. The model has width 2, two "
            "heads of size 1, no positions and no layer norm. It classifies from the CLS token, "
            "which may not attend to itself."
        ),
        *_tokens(steps),
        picture("1-ids", plane.draw_ids, "Shorter strings are padded behind."),
        *_embeddings(steps),
        picture("2-embeddings", plane.draw_embeddings, "Each token's vector."),
        *_attention(steps),
        picture("3-attention", plane.draw_cls_attention, "Scores above, and their softmax below."),
        *_outputs(steps),
        picture(
            "4-outputs", plane.draw_outputs, "A shape for each string, a colour for each letter."
        ),
        *_logits(steps),
        picture("5-classifier", plane.draw_classifier, "Dotted lines project CLS onto w."),
        *_quality(results),
    ]
    write_text(folder / PAGE, to_html(blocks))
    return blocks


def _point(vector: np.ndarray) -> str:
    return f"({vector[0]:.2f}, {vector[1]:.2f})"


def _tokens(steps: ToySteps) -> list[Block]:
    def clipped(items: list) -> str:
        return " ".join(map(str, items[:MOST_COLUMNS])) + (
            " …" if len(items) > MOST_COLUMNS else ""
        )

    rows = [
        [name, clipped([TOKEN_NAMES[token] for token in ids]), clipped(ids.tolist())]
        for name, ids in zip(steps.names, steps.ids, strict=True)
    ]
    return [
        Heading("1. Tokens and ids", 2),
        Paragraph("Each character is a token. CLS goes in front, and padding evens out the rows."),
        Table(["String", "Tokens", "Ids"], rows, "lll"),
    ]


def _embeddings(steps: ToySteps) -> list[Block]:
    rows = [[TOKEN_NAMES[t], str(t), _point(steps.embedding_table[t])] for t in REAL_TOKENS]
    return [
        Heading("2. Embeddings", 2),
        Paragraph("Each id looks up a learned point. So far CLS is the same in every string."),
        Table(["Token", "Id", "Embedding"], rows, "lrr"),
    ]


def _attention(steps: ToySteps) -> list[Block]:
    rows = [
        [
            name,
            str(head),
            f"{TOKEN_NAMES[token]} × {len(columns)}",
            f"{query:.2f}",
            f"{steps.keys[row, columns[0], head]:.2f}",
            f"{steps.cls_scores[row, head, columns[0]]:.2f}",
            f"{steps.cls_weights[row, head, columns].sum():.3f}",
        ]
        for row, name in enumerate(steps.names)
        for head, query in enumerate(steps.cls_queries)
        for token, columns in steps.tokens_in(row).items()
        if TOKEN_NAMES[token] in toy.ALPHABET
    ]
    return [
        Heading("3. Attention from CLS", 2),
        Paragraph(
            "In each head, CLS's query times a token's key is that token's score. Softmax turns "
            "the scores into weights that sum to 1; padding and CLS itself are masked out."
        ),
        Table(
            ["String", "Head", "Tokens", "Query", "Key", "Score", "Total weight"], rows, "lrlrrrr"
        ),
    ]


def _outputs(steps: ToySteps) -> list[Block]:
    before = _point(steps.embedding_table[REAL_TOKENS[0]])
    rows = [[n, before, _point(p)] for n, p in zip(steps.names, steps.cls_outputs, strict=True)]
    return [
        Heading("4. Transformed embeddings", 2),
        Paragraph(
            "The block adds the weighted values, then its feed-forward layer's output, to each "
            "token. CLS now depends on the string."
        ),
        Table(["String", "CLS before", "CLS after"], rows, "lrr"),
    ]


def _logits(steps: ToySteps) -> list[Block]:
    labels = ("negative", "positive")
    rows = [
        [
            name,
            f"{logit:+.2f}",
            f"{expit(logit):.3f}",
            labels[int(logit > 0)],
            labels[toy.is_positive(text)],
        ]
        for name, text, logit in zip(steps.names, steps.strings, steps.logits, strict=True)
    ]
    return [
        Heading("5. The classifier", 2),
        Paragraph(
            f"The logit is w · CLS + b, with w = {_point(steps.weight)} and b = {steps.bias:.2f}. "
            "That is CLS projected onto w, measured from the boundary, times the length of w."
        ),
        Table(["String", "Logit", "P(positive)", "Predicted", "Truth"], rows, "lrrll"),
    ]


def _quality(results: Results) -> list[Block]:
    variant, run = results.baseline, results.best_run()
    validation = variant.values("val_accuracy")
    probabilities, labels = results.store.folder(run.run_id).predictions()
    wrong = int((probabilities.argmax(axis=1) != labels).sum())
    mistakes = [[toy.abbreviate(m.excerpt), m.label, m.predicted] for m in run.mistakes]
    return [
        Heading("How good is it?", 2),
        Paragraph(
            f"A model this small depends heavily on its seed. Of {len(validation)} seeds, with "
            f"validation accuracies from {min(validation):.1%} to {max(validation):.1%}, "
            f"validation picked seed {run.seed}. It trained on strings of up to "
            f"{toy.TRAIN_LONGEST} characters, and gets {1 - wrong / len(labels):.2%} of "
            f"{len(labels):,} long test strings right."
        ),
        confusion_table(probabilities, labels, run.data.classes),
        Paragraph(f"Of its {wrong} mistakes, the most confident:" if wrong else "None is wrong."),
        *([Table(["String", "Truth", "Predicted"], mistakes, "lll")] if wrong else []),
        *_worst_seed(results, run.run_id),
    ]


def _worst_seed(results: Results, shown_id: str) -> list[Block]:
    variant = results.baseline
    run = variant.done[int(np.argmin(variant.values("val_accuracy")))]
    if run.run_id == shown_id or not run.mistakes:
        return []
    rows = [[toy.abbreviate(m.excerpt), m.label, m.predicted] for m in run.mistakes[:3]]
    return [
        Paragraph(f"For contrast, some test strings that the worst seed, {run.seed}, gets wrong:"),
        Table(["String", "Truth", "Predicted"], rows, "lll"),
    ]
