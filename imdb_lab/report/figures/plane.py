"""Figures for the walkthrough, where every vector is a point in the plane."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from imdb_lab.data.text.vocabulary import PADDING, START
from imdb_lab.explain.toy_steps import REAL_TOKENS, TOKEN_NAMES, ToySteps
from imdb_lab.report.figures import style

TOKEN_COLOURS = dict(zip(REAL_TOKENS, ("#000000", *style.COLOURS[:3]), strict=True))
SOURCE = "The walkthrough's model, trained on toy strings."
MOST_CELLS_LABELLED = 30


def _short(name: str) -> str:
    return name if len(name) <= 20 else f"{name[:19]}…"


def _plane(axes: Axes) -> None:
    axes.set(xlabel="x", ylabel="y")
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.15)


def _token_keys() -> list[Line2D]:
    return [
        Line2D([], [], color=colour, marker="o", linestyle="", label=TOKEN_NAMES[token])
        for token, colour in TOKEN_COLOURS.items()
    ]


@style.styled
def draw_ids(steps: ToySteps) -> Figure:
    rows, columns = steps.ids.shape
    figure = style.headed_figure("1. The ids", SOURCE, 7, 0.42 * rows + 0.95)
    axes = figure.subplots()
    colours = TOKEN_COLOURS | {PADDING: "#eeeeee"}
    axes.imshow(
        [[to_rgb(colours[token]) for token in row] for row in steps.ids],
        aspect="auto",
        interpolation="nearest",
    )
    if columns <= MOST_CELLS_LABELLED:
        for (row, column), token in np.ndenumerate(steps.ids):
            ink = "black" if token == PADDING else "white"
            axes.text(column, row, str(token), ha="center", va="center", color=ink, weight="bold")
    axes.set_yticks(range(rows), map(_short, steps.names))
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.set_xlabel("Position")
    axes.grid(visible=False)
    padding = Line2D([], [], color="#dddddd", marker="o", linestyle="", label=TOKEN_NAMES[PADDING])
    figure.legend(handles=[*_token_keys(), padding], loc="outside lower center", ncols=5)
    return figure


@style.styled
def draw_embeddings(steps: ToySteps) -> Figure:
    figure = style.headed_figure("2. The embeddings", SOURCE, 6, 3.8)
    axes = figure.subplots()
    for token, colour in TOKEN_COLOURS.items():
        point = steps.embedding_table[token]
        axes.plot([0, point[0]], [0, point[1]], color=colour, marker="o", markevery=[1], ms=8)
    _plane(axes)
    figure.legend(handles=_token_keys(), loc="outside right center")
    return figure


@style.styled
def draw_cls_attention(steps: ToySteps) -> Figure:
    strings, heads = steps.cls_shares.shape[:2]
    figure = style.headed_figure("3. Where CLS looks", SOURCE, 9, 2.2 + 1.5 * strings)
    grid = figure.subplots(1 + strings, heads, squeeze=False, sharey="row")
    scores = {
        t: steps.cls_scores[r, :, c[0]]
        for r in range(strings)
        for t, c in steps.looked_at(r).items()
    }
    letters = sorted(scores.keys() - {START} or scores)
    for head in range(heads):
        bars = grid[0, head].bar(
            [TOKEN_NAMES[token] for token in letters],
            [scores[token][head] for token in letters],
            color=[TOKEN_COLOURS[token] for token in letters],
            width=0.5,
        )
        grid[0, head].bar_label(bars, fmt="%.1f", size=9, padding=2)
        grid[0, head].margins(y=0.35)
        grid[0, head].set_title(f"Head {head}: each letter's score")
        for row, name in enumerate(steps.names):
            # Equal letters are summed, or a long string's bars would be too thin to see.
            axes, found = grid[1 + row, head], steps.looked_at(row)
            bars = axes.bar(
                [f"{len(at)} × {TOKEN_NAMES[token]}" for token, at in found.items()],
                [steps.cls_shares[row, head, at].sum() for at in found.values()],
                color=[TOKEN_COLOURS[token] for token in found],
                width=0.5,
            )
            axes.bar_label(bars, fmt="%.3f", size=9, padding=2)
            axes.set(
                title=f"{_short(name)}, head {head}",
                xlim=(-0.6, 2.6),
                ylim=(0, 1.25),
                yticks=[0, 0.5, 1],
            )
    grid[0, 0].set_ylabel("Score")
    for axes in grid[1:, 0]:
        axes.set_ylabel("Share of attention")
    for axes in grid.flat:
        axes.grid(axis="x", visible=False)
    return figure


def _cls_points(axes: Axes, steps: ToySteps, labels: list[str]) -> list[Line2D]:
    look = {"markersize": 11, "color": "black", "markerfacecolor": "none", "linestyle": ""}
    return [
        axes.plot(*point, marker=marker, label=label, zorder=3, **look)[0]  # type: ignore[arg-type]
        for point, marker, label in zip(steps.cls_outputs, style.MARKERS, labels, strict=False)
    ]


@style.styled
def draw_outputs(steps: ToySteps) -> Figure:
    figure = style.headed_figure(
        "4. After the block, CLS differs between the strings", SOURCE, 8, 4.2
    )
    axes, start = figure.subplots(), steps.embedding_table[START]
    keys = axes.plot(*start, "k.", markersize=12, label="CLS before the block")
    keys += _cls_points(axes, steps, [f"CLS of {_short(name)}" for name in steps.names])
    for row, point in enumerate(steps.cls_outputs):
        axes.annotate(
            "", point, start, arrowprops={"arrowstyle": "->", "shrinkB": 8, "color": style.GREY}
        )
        for token, columns in steps.tokens_in(row).items():
            if token != START:
                look = {"marker": style.MARKERS[row], "color": TOKEN_COLOURS[token], "alpha": 0.8}
                axes.plot(*steps.outputs[row, columns[0]], **look)  # type: ignore[arg-type]
    _plane(axes)
    figure.legend(handles=[*keys, *_token_keys()[1:]], loc="outside right center", labelspacing=0.9)
    return figure


@style.styled
def draw_classifier(steps: ToySteps) -> Figure:
    figure = style.headed_figure(
        "5. The logit grows with the distance from the boundary", SOURCE, 8, 4.2
    )
    weight, bias = steps.classifier[:2], steps.classifier[2]
    axes, length = figure.subplots(), np.linalg.norm(weight)
    along = weight / length
    across = np.array([-along[1], along[0]])
    # The weight vector is drawn from a point of the boundary near the strings, a little aside.
    reach = max(float(np.abs(steps.logits).max() / length), float(length))
    foot = -bias / length * along + (np.min(steps.cls_outputs @ across) - 0.5 * reach) * across

    def line(*points: np.ndarray, **look: object) -> list[Line2D]:
        return axes.plot(*np.transpose(points), **look)  # type: ignore[arg-type]

    # The frame is fitted to what matters, before the endless boundary is drawn.
    shown = np.vstack([steps.cls_outputs, foot - reach * along, foot + reach * along])
    centre, half = (shown.max(axis=0) + shown.min(axis=0)) / 2, 0.6 * np.ptp(shown, axis=0).max()
    axes.set(xlabel="x", ylabel="y", aspect="equal")
    axes.set(xlim=centre[0] + [-1.2 * half, 1.2 * half], ylim=centre[1] + [-half, half])
    ends = [foot - 5 * half * across, foot + 5 * half * across]
    keys: list = line(*ends, color="black", label="Boundary: logit 0")
    for sign, colour, name in ((1, style.BLUE, "Positive"), (-1, style.ORANGE, "Negative")):
        far = [end + sign * 5 * half * along for end in reversed(ends)]
        keys += axes.fill(*np.transpose([*ends, *far]), color=colour, alpha=0.12, label=name)
    line(foot - 5 * half * along, foot + 5 * half * along, color=style.GREY, linewidth=0.8)
    keys += line(
        foot, foot + weight, color=style.GREEN, linewidth=2.5, label="The two weights, as an arrow"
    )
    arrow = {"arrowstyle": "-|>", "color": style.GREEN, "shrinkB": 0, "mutation_scale": 22}
    axes.annotate("", foot + weight, foot, arrowprops=arrow)
    for point, logit in zip(steps.cls_outputs, steps.logits, strict=True):
        shadow = foot + logit / length * along
        line(point, shadow, color=style.GREY, linestyle=":", marker=".", markevery=[1])
    labels = [
        f"{_short(n)}: logit {z:+.1f}" for n, z in zip(steps.names, steps.logits, strict=True)
    ]
    keys += _cls_points(axes, steps, labels)
    figure.legend(handles=keys, loc="outside right center", labelspacing=0.9)
    return figure
