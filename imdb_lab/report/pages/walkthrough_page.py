"""The walkthrough: each step of the toy model, in words, tables and pictures."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from imdb_lab.analysis.results import Results
from imdb_lab.data.builtin import toy
from imdb_lab.explain.toy_steps import REAL_TOKENS, TOKEN_NAMES, ToySteps
from imdb_lab.outputs import write_output
from imdb_lab.report.document.blocks import Block, Heading, Paragraph, Picture, Table
from imdb_lab.report.document.details import confusion_table
from imdb_lab.report.figures import plane
from imdb_lab.report.figures.style import save
from imdb_lab.report.formats.html import to_html
from imdb_lab.report.pages import walkthrough_working as working

PAGE = "walkthrough.html"
PICTURES = ("1-ids.png", "2-embeddings.png", "3-attention.png", "4-outputs.png", "5-classifier.png")
MOST_COLUMNS = 16


def write_walkthrough(results: Results, steps: ToySteps, folder: Path) -> list[Block]:
    def picture(name: str, draw: Callable[[ToySteps], Figure], caption: str) -> Picture:
        return Picture(save(draw(steps), folder / f"{name}.png"), caption)

    blocks = [
        Heading("A transformer small enough to draw", 1),
        Paragraph(
            "This model tells whether a string of the letters a, b and c is positive, which means "
            "that it holds both an a and a b. You can redo every step with a calculator. Numbers "
            "called learned were found by training, and are now fixed. All are rounded, so your "
            "last digits will differ a little."
        ),
        *_tokens(steps),
        picture("1-ids", plane.draw_ids, "A row of ids for each string."),
        *_embeddings(steps),
        picture("2-embeddings", plane.draw_embeddings, "Each token's embedding."),
        Heading("3. Attention", 2),
        Paragraph(
            "Attention is how CLS looks at the letters, and the only way in which they reach it. "
            "It is done twice, side by side, and each of the two is called a head."
        ),
        *working.projection_working(steps),
        *working.attention_working(steps),
        picture("3-attention", plane.draw_cls_attention, "Scores above, and shares below."),
        Heading("4. Moving CLS", 2),
        Paragraph(
            "CLS now moves twice: by attention, then by a small network called the feed-forward "
            "layer. The two together are a transformer block."
        ),
        *working.gathering_working(steps),
        *working.feed_forward_working(steps),
        picture(
            "4-outputs",
            plane.draw_outputs,
            "Each string has its own shape. The block moves the letters too (in colour), but only "
            "CLS is read.",
        ),
        Heading("5. The answer", 2),
        *working.classifier_working(steps),
        picture("5-classifier", plane.draw_classifier, "On the boundary, the logit is 0."),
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
        Paragraph(
            "A token is a piece of text that the model reads, here one letter, and its id is the "
            "number that stands for it. An extra token, CLS (short for classification), goes in "
            "front of every string. It will collect what the model finds out, and the answer is "
            "read from it. PAD fills up the shorter strings, and the model ignores it."
        ),
        Table(["String", "Tokens", "Ids"], rows, "lll"),
    ]


def _embeddings(steps: ToySteps) -> list[Block]:
    rows = [[TOKEN_NAMES[t], str(t), working.point(steps.embedding_table[t])] for t in REAL_TOKENS]
    return [
        Heading("2. Embeddings", 2),
        Paragraph(
            "Each id looks up two learned numbers, the token's embedding. We call them x and y, "
            "and draw them as a point. So far CLS is the same point in every string."
        ),
        Table(["Token", "Id", "Embedding (x, y)"], rows, "lrr"),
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
            "A model this small depends heavily on its seed, the number that decides its random "
            f"start. We trained {len(validation)} seeds, which got {min(validation):.1%} to "
            f"{max(validation):.1%} of some strings set aside for choosing (the validation set) "
            f"right. This page shows the best, seed {run.seed}. It trained on strings of up to "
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
