"""The walkthrough: each step of the toy model, in words, tables and pictures."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.special import expit

from imdb_lab.analysis.results import Results
from imdb_lab.data.builtin import toy
from imdb_lab.explain.toy_steps import REAL_TOKENS, TOKEN_NAMES, ToySteps
from imdb_lab.outputs import write_output
from imdb_lab.report.document.blocks import Block, Heading, Paragraph, Picture, Table
from imdb_lab.report.document.details import confusion_table
from imdb_lab.report.figures import plane
from imdb_lab.report.figures.style import save
from imdb_lab.report.formats.html import to_html
from imdb_lab.report.pages.walkthrough_working import attention_working, output_working, point

PAGE = "walkthrough.html"
PICTURES = ("1-ids.png", "2-embeddings.png", "3-attention.png", "4-outputs.png", "5-classifier.png")
MOST_COLUMNS = 16


def write_walkthrough(results: Results, steps: ToySteps, folder: Path) -> list[Block]:
    def picture(name: str, draw: Callable[[ToySteps], Figure], caption: str) -> Picture:
        return Picture(save(draw(steps), folder / f"{name}.png"), caption)

    blocks = [
        Heading("A transformer small enough to draw", 1),
        Paragraph(
            "A string is positive when it holds both an a and a b. The model has width 2, two "
            "heads of size 1, no positions and no layer norm. It classifies from the CLS token, "
            "which may not attend to itself unless the string is empty."
        ),
        *_tokens(steps),
        picture("1-ids", plane.draw_ids, "Shorter strings are padded behind."),
        *_embeddings(steps),
        picture("2-embeddings", plane.draw_embeddings, "Each token's vector."),
        *attention_working(steps),
        picture("3-attention", plane.draw_cls_attention, "Scores above, and their softmax below."),
        *output_working(steps),
        picture(
            "4-outputs", plane.draw_outputs, "A shape for each string, a colour for each letter."
        ),
        *_logits(steps),
        picture("5-classifier", plane.draw_classifier, "Dotted lines project CLS onto w."),
        *_quality(results),
    ]
    write_output(folder / PAGE, to_html(blocks))
    return blocks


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
    rows = [[TOKEN_NAMES[t], str(t), point(steps.embedding_table[t])] for t in REAL_TOKENS]
    return [
        Heading("2. Embeddings", 2),
        Paragraph("Each id looks up a learned point. So far CLS is the same in every string."),
        Table(["Token", "Id", "Embedding"], rows, "lrr"),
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
            f"The logit is w · CLS + b, with w = {point(steps.weight)} and b = {steps.bias:.2f}. "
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
