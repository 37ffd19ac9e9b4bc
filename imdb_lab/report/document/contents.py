"""What a report says, apart from how any format shows it."""

from dataclasses import replace
from pathlib import Path

from imdb_lab.analysis.caveats import about_learning, about_set_up
from imdb_lab.analysis.findings import comparisons, differences
from imdb_lab.analysis.headline import headline
from imdb_lab.analysis.reasons import main_reason, reasons
from imdb_lab.analysis.results import Results
from imdb_lab.report.document import details
from imdb_lab.report.document.blocks import (
    Block,
    Bullets,
    Heading,
    Notes,
    Paragraph,
    Picture,
)
from imdb_lab.report.document.cover import Cover
from imdb_lab.report.document.pretraining import readable_pretraining
from imdb_lab.report.document.summary import (
    all_answers,
    key_to_answers,
    legend,
    readable_summary,
)
from imdb_lab.report.figures import CAPTIONS
from imdb_lab.report.notes.links import with_citations
from imdb_lab.report.notes.writing import CONCLUSION, INTRODUCTION, NOTES, read_discussion

CITATION = (
    "The reviews are the Large Movie Review Dataset v1.0, collected and labelled from star ratings "
    "by Andrew L. Maas, Raymond E. Daly, Peter T. Pham, Dan Huang, Andrew Y. Ng and Christopher "
    "Potts: “Learning Word Vectors for Sentiment Analysis”, ACL 2011."
)
UNWRITTEN = "Not written yet:"


def writings(experiments: list[Results]) -> dict[Path, list[Results]]:
    """Each file of the student's own writing, and the experiments that it is about."""
    notes = {results.folder / NOTES: [results] for results in experiments}
    if len(experiments) == 1:
        return notes
    out = experiments[0].store.out
    return {out / INTRODUCTION: experiments, **notes, out / CONCLUSION: experiments}


def build_document(
    experiments: list[Results], cover: Cover | None = None, in_zip: bool = False
) -> list[Block]:
    """Expects each experiment's figures to be in its folder already."""
    cover, first = cover or Cover(), experiments[0]
    several = len(experiments) > 1
    title = cover.title or ("Sentiment experiments" if several else _title(first))
    blocks: list[Block] = [Heading(title, 1), *_paragraphs(cover.byline())]
    if several:
        blocks += _section("Introduction", 2, _writing(first.store.out, INTRODUCTION, 3))
        blocks += _section("All the answers", 2, *_overview(experiments))
        for results in experiments:
            blocks += _section(_title(results), 2, *_main_part(results, 3))
        blocks += _section("Conclusion", 2, _writing(first.store.out, CONCLUSION, 3))
        for results in experiments:
            heading = f"Details and method: {results.record.name}"
            blocks += _section(heading, 2, *_method(results, 3, in_zip))
    else:
        blocks += _paragraphs(f"Question: {_title(first)}" * bool(cover.title))
        blocks += [*_main_part(first, 2), *_method(first, 2, in_zip)]
    blocks += _section("Versions and hardware", 2, details.environment(experiments))
    if any(v.record.data.source.startswith("imdb") for r in experiments for v in r.variants):
        blocks += _section("Data credit", 2, Paragraph(CITATION))
    return with_numbers(
        blocks + _section("Appendix: the student's code", 2, *details.own_listings(experiments))
    )


def _title(results: Results) -> str:
    return results.record.question or results.record.name


def _section(title: str, level: int, *content: Block) -> list[Block]:
    return [Heading(title, level), *content] if content else []


def _paragraphs(*texts: str) -> list[Block]:
    return [Paragraph(text) for text in texts if text]


def _bullets(items: list[str]) -> list[Block]:
    return [Bullets(items)] if items else []


def _writing(folder: Path, name: str, level: int) -> Block:
    if text := read_discussion(folder, level, name):
        return Notes(text, folder, name)
    place = f"{folder.resolve().name}/{name}" if name == NOTES else f"the results folder's {name}"
    return Paragraph(f"{UNWRITTEN} it goes in {place}.")


def _overview(experiments: list[Results]) -> list[Block]:
    questions = [
        f"{r.record.name}: {r.record.question} {''.join(headline(r)[:1]) * r.record.interprets}"
        for r in experiments
    ]
    return [Bullets(questions), all_answers(experiments)]


def figures(results: Results) -> list[Block]:
    found = (Picture(results.folder / f"{name}.png", text) for name, text in CAPTIONS.items())
    return [picture for picture in found if picture.path.exists()]


def _main_part(results: Results, level: int) -> list[Block]:
    key = key_to_answers(results) * (len(results.variants) > 1)
    return [
        Paragraph(f"Experiment: {results.record.name}. Data: {results.data_name()}."),
        *_section("Answer", level, *_answer(results) * results.record.interprets),
        *_section("Results", level, readable_summary(results), *_paragraphs(key, legend(results))),
        *_section("Keep in mind", level, *_bullets(about_set_up(results))),
        *_section("Discussion", level, _writing(results.folder, NOTES, level + 1)),
        *_section("Figures", level, *figures(results)),
    ]


def _method(results: Results, level: int, in_zip: bool) -> list[Block]:
    def said(sentences: list[str]) -> list[Block]:
        return _bullets(sentences) * results.record.interprets

    diagnosis = results.diagnosis
    why = [*said(reasons(diagnosis)), *details.disagreements(diagnosis)] if diagnosis else []
    differing = "What did differ" if len(results.variants) > 1 else "How it learned"
    return [
        *_section("Findings", level, *said(comparisons(results))),
        *_section(differing, level, *said(differences(results) + about_learning(results))),
        *_section("Why: what the models have learned", level, *why),
        *_section("Pretraining", level, *readable_pretraining(results)),
        *_section("Errors", level, *details.errors(results)),
        *_section("Set-up", level, *details.set_up(results)),
        *_section("Reproduce", level, *details.reproduce(results, in_zip)),
    ]


def with_numbers(blocks: list[Block]) -> list[Block]:
    """Numbers the figures, in their captions and where notes cite them."""
    pictures = (block.path for block in blocks if isinstance(block, Picture))
    numbers = {path.parent.resolve() / path.name: n for n, path in enumerate(pictures, 1)}

    def numbered(block: Block) -> Block:
        if isinstance(block, Picture):
            number = numbers[block.path.parent.resolve() / block.path.name]
            return replace(block, caption=f"Figure {number}. {block.caption}")
        if isinstance(block, Notes):
            return replace(block, markdown=with_citations(block.markdown, block.folder, numbers))
        return block

    return list(map(numbered, blocks))


def _answer(results: Results) -> list[Block]:
    if not (sentences := headline(results)):
        return []
    blocks = [Paragraph(sentences[0]), *_bullets(sentences[1:])]
    if (diagnosis := results.diagnosis) and (why := main_reason(diagnosis)):
        blocks.append(Paragraph(why))
    return blocks
