"""What the paper says, apart from how any format shows it."""

from pathlib import Path

from imdb_lab.analysis.caveats import doubts
from imdb_lab.analysis.headline import headline
from imdb_lab.analysis.results import Results
from imdb_lab.report.document import model
from imdb_lab.report.document.blocks import (
    Block,
    Heading,
    Notes,
    Paragraph,
    Picture,
    bullets,
    paragraphs,
    section,
)
from imdb_lab.report.document.cover import PARTNERS, Cover, partner_of
from imdb_lab.report.document.numbering import with_numbers
from imdb_lab.report.document.summary import legend, readable_summary, what_was_scored
from imdb_lab.report.figures import CAPTIONS
from imdb_lab.report.notes.writing import CONCLUSION, INTRODUCTION, NOTES, read_discussion

CITATION = (
    "The reviews come from the Large Movie Review Dataset of Maas, Daly, Pham, Huang, Ng and Potts "
    "(“Learning Word Vectors for Sentiment Analysis”, ACL 2011)."
)


def frame_folder(experiments: list[Results]) -> Path:
    """Where the introduction and conclusion lie: with one's own results, and not a partner's."""
    folders = [results.store.out for results in experiments]
    return next((out for out in folders if out.parent.name != PARTNERS), folders[0])


def writings(experiments: list[Results]) -> dict[Path, list[Results]]:
    """Each file of the student's own writing, and the experiments that it is about."""
    notes = {results.folder / NOTES: [results] for results in experiments}
    if len(experiments) == 1:
        return notes
    out = frame_folder(experiments)
    return {out / INTRODUCTION: experiments, **notes, out / CONCLUSION: experiments}


def title_of(experiments: list[Results], cover: Cover) -> str:
    own = experiments[0].record.question or experiments[0].record.name
    return cover.title or ("Sentiment experiments" if experiments[1:] else own)


def build_document(experiments: list[Results], cover: Cover | None = None) -> list[Block]:
    """The paper. Expects each experiment's figures to be in its folder already."""
    cover, first = cover or Cover(), experiments[0]
    blocks: list[Block] = [Heading(title_of(experiments, cover), 1), *paragraphs(cover.byline())]
    if len(experiments) == 1:  # its answer comes first
        blocks += paragraphs(first.record.question * bool(cover.title)) + _answer(first)
        blocks += _model_and_data(experiments, [])
        blocks += section("Results", 2, *_results(first, []))
        blocks += section("Discussion", 2, *_writing(first.folder / NOTES, cover))
        return with_numbers(blocks)
    out, described = frame_folder(experiments), model.main_variant(first)
    shared = [doubt for doubt in doubts(first) if all(doubt in doubts(r) for r in experiments)]
    blocks += section("Introduction", 2, *_writing(out / INTRODUCTION, cover))
    blocks += _model_and_data(experiments, shared)
    for results in experiments:
        blocks += [Heading(title_of([results], Cover()), 2), *_answer(results)]
        blocks += paragraphs(model.departures(model.main_variant(results), described))
        blocks += _results(results, shared) + _writing(results.folder / NOTES, cover)
    return with_numbers(blocks + section("Conclusion", 2, *_writing(out / CONCLUSION, cover)))


def _writing(path: Path, cover: Cover) -> list[Block]:
    if not (text := read_discussion(path.parent, 3, path.name)):
        folder = f"{path.parent.resolve().name}/" if path.name == NOTES else "the results folder's "
        return paragraphs(f"Not written yet: it goes in {folder}{path.name}.")
    partner = ", ".join(partner_of(path, cover))
    credit = f"This {'discussion' if path.name == NOTES else path.stem} is by {partner}:"
    return [*paragraphs(credit * bool(partner)), Notes(text, path.parent, path.name)]


def _model_and_data(experiments: list[Results], shared_doubts: list[str]) -> list[Block]:
    variants = [variant for results in experiments for variant in results.variants]
    data = model.about_data(experiments)
    data += f" {CITATION}" * any(v.record.data.source.startswith("imdb") for v in variants)
    blocks = [*paragraphs(data), *bullets(shared_doubts)]
    if (first := experiments[0]).finished:
        described = model.main_variant(first)
        name = "The baseline model" if described is first.baseline else described.label
        about = model.about_model(described, name if variants[1:] else "The model")
        blocks += [
            Paragraph(f"{about} {what_was_scored(experiments)}".strip()),
            model.diagram(experiments),
        ]
    return section("Model and data", 2, *blocks, Paragraph(legend(experiments)))


def figures(results: Results) -> list[Picture]:
    found = (Picture(results.folder / f"{name}.png", text) for name, text in CAPTIONS.items())
    return [picture for picture in found if picture.path.exists()]


def _answer(results: Results) -> list[Block]:
    sentences = headline(results) * results.record.interprets
    return [*paragraphs(*sentences[:1]), *bullets(sentences[1:])]


def _results(results: Results, said: list[str]) -> list[Block]:
    has_epochs = any(not variant.settings.is_linear for variant in results.finished)
    shown = ["tuning", *["curves"] * has_epochs]
    pictures = [picture for picture in figures(results) if picture.path.stem in shown]
    unsaid = [doubt for doubt in doubts(results) if doubt not in said]
    return [readable_summary(results), *bullets(unsaid), *pictures]
