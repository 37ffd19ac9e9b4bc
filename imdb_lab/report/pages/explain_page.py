"""The page and pictures that `explain` writes."""

import base64
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from imdb_lab.explain.explanation import MAX_ATTENTION_TOKENS, Explanation
from imdb_lab.explain.trained_run import TrainedRun
from imdb_lab.outputs import write_output
from imdb_lab.report.document.blocks import Block, Heading, Paragraph, Picture
from imdb_lab.report.figures import inside
from imdb_lab.report.figures.style import render, save
from imdb_lab.report.formats.html import render_page

PAGE = "explain.html"


@dataclass(frozen=True)
class Explained:
    run: TrainedRun
    texts: list[Explanation]
    positions: np.ndarray | None

    @property
    def source(self) -> str:
        run, record = self.run, self.run.record
        experiment = f" of {run.home.resolve().name}" * (run.home != run.folder)
        return f"Run {record.run_id}{experiment} ({run.title}), trained on {record.data.title}."


def write_explanations(explained: list[Explained], folder: Path) -> Path:
    """With several runs, each text is shown for one run after the other."""
    views, numbers = [], []
    scale = inside.effect_scale([text for one in explained for text in one.texts])
    for index in range(len(explained[0].texts)):
        for one in explained:
            numbers.append(_save_pictures(one.texts[index], scale, one.source, folder))
            hiding = "taken out" if one.run.settings.is_toy else "replaced by an unknown word"
            title = f"Text {numbers[-1]}" + f", by {one.run.title}" * (len(explained) > 1)
            views.append(_view(one.texts[index], scale) | {"title": title, "hiding": hiding})
    closing: list[Block] = [Heading("Positions", 2)]
    for one in explained:
        closing += [Heading(one.run.title, 3)] * (len(explained) > 1) + [_positions(one, folder)]
    page = render_page(
        "explain.html",
        blocks=[
            Heading(f"Inside {' and '.join(one.run.label for one in explained)}", 1),
            *(Paragraph(one.source) for one in explained),
        ],
        texts=views,
        closing=closing,
        scale={"limit": scale.get_clim()[1], "colours": inside.EFFECT_STOPS},
        most_tokens=MAX_ATTENTION_TOKENS,
    )
    write_output(folder / PAGE, page)
    # The next call replaces that page, so a copy stays beside these texts' pictures.
    write_output(
        folder / f"text-{'-to-'.join(dict.fromkeys(numbers[:1] + numbers[-1:]))}.html", page
    )
    return folder / PAGE


def _save_pictures(
    explanation: Explanation, scale: ScalarMappable, source: str, folder: Path
) -> str:
    effects = inside.draw_effects(explanation, scale, source)
    number, _ = _add(effects, lambda n: folder / f"text-{n}-effects.png")
    for title, pattern in explanation.patterns.items():
        name = title.replace(", ", "-").replace(" ", "")
        figure = inside.draw_attention(explanation.tokens, pattern, title, source)
        save(figure, folder / f"text-{number}-attention-{name}.png")
    return str(number)


def _positions(explained: Explained, folder: Path) -> Block:
    settings = explained.run.settings
    if explained.positions is None and settings.own_code(("model.kind", "model.embedding")):
        return Paragraph("This model's own code doesn't show its positions, if it has any.")
    if explained.positions is None:
        return Paragraph("This model has no positional encoding.")
    _, path = _add(
        inside.draw_positions(explained.positions, settings.model.positional, explained.source),
        lambda n: folder / ("positions.png" if n == 1 else f"positions-{n}.png"),
    )
    is_rotary = settings.model.positions == "rotary"
    use = "turn queries and keys" if is_rotary else "go with the word vectors"
    return Picture(path, f"The values that {use}, and how alike they are.")


def _add(figure: Figure, path_of: Callable[[int], Path]) -> tuple[int, Path]:
    """Saves under the first number that no other picture has: the notes may link to those."""
    content = render(figure)
    paths = ((number, path_of(number)) for number in itertools.count(1))
    number, path = next((n, p) for n, p in paths if not p.exists() or p.read_bytes() == content)
    write_output(path, content)
    return number, path


def _view(explanation: Explanation, scale: ScalarMappable) -> dict[str, Any]:
    reading = explanation.reading
    colours = [to_hex(tuple(scale.to_rgba(effect))) for effect in explanation.effects]
    heads = [_head(title, pattern) for title, pattern in explanation.patterns.items()]
    return {
        "explanation": explanation,
        "words": list(zip(reading.words, reading.known, explanation.effects, colours, strict=True)),
        "attention": {"tokens": explanation.tokens, "heads": heads},
    }


def _head(title: str, pattern: np.ndarray) -> dict[str, Any]:
    """Shades of one byte each: fine enough to draw, and small enough to embed."""
    scale = inside.attention_scale(pattern)
    shades = np.round(255 * np.asarray(scale(pattern))).astype("uint8")
    return {
        "title": title,
        "remark": inside.evenness_remark(pattern),
        "even": float(pattern.mean()),
        "high": scale.vmax,
        "gamma": scale.gamma,
        "shades": base64.b64encode(shades.tobytes()).decode(),
    }
