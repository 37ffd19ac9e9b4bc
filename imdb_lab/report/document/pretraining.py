"""What pretraining did, as tables for the terminal and for documents."""

import numpy as np

from imdb_lab.analysis.results import Results
from imdb_lab.analysis.tables import pretraining_table
from imdb_lab.report.document.blocks import Block, Paragraph, Table

# Each column's heading, its format, and what a reader needs to know about it.
COLUMNS = {
    "reviews": ("Reviews", "{:,.0f}", ""),
    "removed": (
        "Left out",
        "{:,.0f}",
        "Reviews are left out when they also appear in validation or test.",
    ),
    "train_seconds": ("Time", "{:.0f} s", ""),
    "held_out_loss": (
        "Held-out loss",
        "{:.2f}",
        "Losses are per predicted token of the validation reviews; the unigram model knows only "
        "how common each token is.",
    ),
    "unigram_loss": ("Unigram loss", "{:.2f}", ""),
    "next_sentence_accuracy": (
        "Next sentence",
        "{:.1%}",
        "Next sentence is the accuracy on held-out pairs, where guessing gets 50%.",
    ),
    "coverage": ("Words found", "{:.1%}", ""),
}
ABOUT_OBJECTIVES = {
    "denoise": "denoise can copy most of its tokens, so objectives' losses don't compare.",
    "published": "A published encoder's time is for loading it, and if it is frozen for reading "
    "each review once. Its makers' training is not counted.",
}


def readable_pretraining(results: Results) -> list[Block]:
    """Tables of the finished pretraining runs and their keys, or nothing."""
    table = pretraining_table(results)
    if table.empty:
        return []
    if results.record.pointwise:  # most rows would repeat
        table, by_label = table.drop_duplicates("run_id"), {v.label: v for v in results.variants}
        labels = [results.pretraining_label(by_label[label]) for label in table["variant"]]
        table = table.assign(variant=labels)
    scores = table.reindex(columns=list(COLUMNS)).astype(float).fillna(0)
    shown = [name for name in COLUMNS if scores[name].any()]
    rows = [
        [label, *(COLUMNS[name][1].format(row[name]) if row[name] else "–" for name in shown)]
        for label, row in zip(table["variant"], scores.to_dict("records"), strict=True)
    ]
    header = ["Pretraining for", *(COLUMNS[name][0] for name in shown)]
    key = [
        "A time such as 90 + 40 s is pretraining plus training. This table shows the first seed.",
        *(COLUMNS[name][2] for name in shown if COLUMNS[name][2]),
        *(text for name, text in ABOUT_OBJECTIVES.items() if name in set(table["objective"])),
    ]
    blocks: list[Block] = [Table(header, rows, "l" + "r" * len(shown)), Paragraph(" ".join(key))]
    return blocks + _mixes(results)


def _mixes(results: Results) -> list[Block]:
    means = {
        variant.label: np.mean([[mix.scale, *mix.shares] for mix in mixes], axis=0)
        for variant in results.finished
        if (mixes := [run.mix for run in variant.done if run.mix])
    }
    if not means:
        return []
    count = max(map(len, means.values())) - 1
    header = ["ELMo's mix for", "Word vectors", *(f"Layer {n}" for n in range(1, count)), "Scale"]
    rows = [
        [label, *(f"{s:.1%}" for s in shares), *"–" * (count - len(shares)), f"{scale:.2f}"]
        for label, (scale, *shares) in means.items()
    ]
    key = (
        "The share that the classifier learned to give each of ELMo's layers, and the scale of "
        "their sum; means over seeds. The shares start equal, and the scale at 1."
    )
    return [Table(header, rows, "l" + "r" * (count + 1)), Paragraph(key)]
