"""Figures for `explain`: word effects, attention and positions."""

import matplotlib as mpl
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, PowerNorm
from matplotlib.figure import Figure

from imdb_lab.explain.explanation import Explanation
from imdb_lab.explain.generation import Alignment
from imdb_lab.report.figures import style

# Light enough at both ends to carry black text.
EFFECT_STOPS = ("#f08a3c", "#ffffff", "#5aaee6")
EFFECT_COLOURS = LinearSegmentedColormap.from_list("effect", EFFECT_STOPS)
LINE_LENGTH = 95
LONGEST_WORD = 16
ALMOST_EVEN = 0.1  # the share of a word's attention that would have to move to make it even


def effect_scale(explanations: list[Explanation]) -> ScalarMappable:
    """One for all of them, and at least -1 to 1, so that a slight effect looks slight."""
    limit = np.ceil(max(np.abs(one.effects).max(initial=1) for one in explanations))
    return ScalarMappable(Normalize(-limit, limit), EFFECT_COLOURS)


def _short(word: str) -> str:
    return word if len(word) <= LONGEST_WORD else f"{word[: LONGEST_WORD - 1]}…"


@style.styled
def draw_effects(explanation: Explanation, scale: ScalarMappable, source: str) -> Figure:
    words, places, line, column = [*map(_short, explanation.reading.words)], [], 0, 0.0
    for word in words:
        if column + len(word) > LINE_LENGTH:
            line, column = line + 1, 0
        places.append((column, line))
        column += len(word) + 1
    prediction = explanation.prediction
    title = f"Predicted {prediction.label} ({prediction.probabilities[prediction.label]:.1%})"
    figure = style.headed_figure(title, source, 8.6, 0.26 * (line + 1) + 0.9)
    axes, bar = figure.subplots(2, height_ratios=[0.26 * (line + 1), 0.14])
    for word, (x, y), effect in zip(words, places, explanation.effects, strict=True):
        plate = {"facecolor": scale.to_rgba(effect), "edgecolor": "none", "pad": 1.5}
        axes.text(x, y, word, family="monospace", va="center", bbox=plate, in_layout=False)
    axes.set(xlim=(-0.5, LINE_LENGTH), ylim=(line + 0.6, -0.6))
    axes.set_axis_off()
    label = f"Effect on the log-odds of {explanation.target}"
    figure.colorbar(scale, cax=bar, orientation="horizontal", label=label)
    return figure


def attention_scale(pattern: np.ndarray) -> PowerNorm:
    """From 0 to at least twice an even share, so that an even head is one flat colour.

    Where a few weights dominate, the square root keeps the small ones visible.
    """
    even, high = float(pattern.mean()), float(pattern.max())
    return PowerNorm(0.5 if high > 10 * even else 1, 0, max(high, min(2 * even, 1), 1e-6))


def evenness_remark(pattern: np.ndarray) -> str:
    """Empty unless every row is close to an even share."""
    misplaced = np.abs(pattern - pattern.mean()).sum(axis=1).max() / 2
    is_even = len(pattern) > 1 and misplaced < ALMOST_EVEN * len(pattern) * pattern.mean()
    return "This head attends almost evenly: it gives every word about the same weight." * bool(
        is_even
    )


@style.styled
def draw_attention(tokens: list[str], pattern: np.ndarray, title: str, source: str) -> Figure:
    """Grows with the text, so that every word keeps a legible label."""
    labels, count = [*map(_short, tokens)], len(tokens)
    side, margin = max(4, 0.115 * count), 0.55 + 0.07 * max(map(len, labels))
    width, height = side + margin + 1.3, side + margin + 0.1
    figure = style.headed_figure(
        f"Attention in {title}", f"{source} {evenness_remark(pattern)}", width, height
    )
    # Laid out by hand: measuring hundreds of labels would take longer than drawing them.
    figure.set_layout_engine("none")
    total = figure.get_figheight()
    axes = figure.add_axes((margin / width, margin / total, side / width, side / total))
    bar_height = min(side, 4)
    bar_place = ((margin + side + 0.15) / width, (margin + side - bar_height) / total)
    bar = figure.add_axes((*bar_place, 0.18 / width, bar_height / total))
    image = axes.imshow(
        pattern, cmap="Blues", norm=attention_scale(pattern), interpolation="nearest"
    )
    size = 7 if count > 25 else 9
    for index, label in enumerate(labels):
        axes.text(-0.5 - count * 0.05 / side, index, label, ha="right", va="center", size=size)
        below = count - 0.5 + count * 0.05 / side
        axes.text(index, below, label, ha="center", va="top", size=size, rotation=90)
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(True)
    axes.set_xlabel("Key: the word looked at", labelpad=72 * (margin - 0.3))
    axes.set_ylabel("Query: the word that looks", labelpad=72 * (margin - 0.3))
    figure.colorbar(image, cax=bar, label="Attention weight")
    return figure


def position_similarity(vectors: np.ndarray) -> np.ndarray:
    from sklearn.metrics.pairwise import cosine_similarity

    return np.asarray(cosine_similarity(vectors))


@style.styled
def draw_positions(vectors: np.ndarray, kind: str, source: str) -> Figure:
    figure = style.headed_figure(f"Positional encoding: {kind}", source, 10, 4)
    left, right = figure.subplots(1, 2)
    encoding = left.imshow(vectors, cmap="RdBu", norm=mpl.colors.CenteredNorm(), aspect="auto")
    left.set(title="Each position's vector", xlabel="Feature", ylabel="Position")
    similarity = right.imshow(position_similarity(vectors), cmap="RdBu", vmin=-1, vmax=1)
    right.set(title="How alike two positions are", xlabel="Position", ylabel="Position")
    for axes, image, label in ((left, encoding, "Value"), (right, similarity, "Cosine similarity")):
        image.set_interpolation("nearest")
        axes.grid(visible=False)
        figure.colorbar(image, label=label)
    return figure


@style.styled
def draw_alignment(alignment: Alignment, source: str) -> Figure:
    rows, columns = alignment.weights.shape
    width, height = max(6, 2.6 + 0.22 * columns), max(3, 1.5 + 0.22 * rows)
    figure = style.headed_figure("Where the decoder looked", source, width, height)
    axes = figure.subplots()
    image = axes.imshow(alignment.weights, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set_xticks(range(columns), [*map(_short, alignment.source)], rotation=90, size=9)
    axes.set_yticks(range(rows), [*map(_short, alignment.written)], size=9)
    axes.set(xlabel="The word that it looked at", ylabel="The word that it wrote")
    axes.grid(visible=False)
    figure.colorbar(image, label="Attention weight")
    return figure
