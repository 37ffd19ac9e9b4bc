"""Notes as students write them, and the document around them."""

import html
import io
import os
import random
import re
import zipfile
from pathlib import Path

import pypdfium2
import pytest
from helpers import stored_results
from markdown_it import MarkdownIt
from matplotlib.figure import Figure
from PIL import Image
from pypdf import PdfReader

from imdb_lab.report.document.blocks import Heading, Notes, Table
from imdb_lab.report.document.cover import Cover
from imdb_lab.report.document.numbering import with_numbers
from imdb_lab.report.formats.html import to_html
from imdb_lab.report.formats.markdown import to_markdown
from imdb_lab.report.formats.pdf import to_pdf
from imdb_lab.report.notes.prose import Prose, prose_warnings
from imdb_lab.report.notes.writing import count_words, read_discussion


@pytest.fixture
def notes(tmp_path):
    def write(text):
        (tmp_path / "notes.md").write_text(text, encoding="utf-8")
        return Notes(read_discussion(tmp_path, 2), tmp_path)

    return write


@pytest.mark.parametrize(
    ("typed", "formulas"),
    [
        (r"$\hat{y}_{i} + \bar{x}_{j}$", [r"\hat{y}_{i} + \bar{x}_{j}"]),
        ("$n*d*h$ and $a*b$", ["n*d*h", "a*b"]),
        (r"\(\|q\|\,k\)", [r"\|q\|\,k"]),
        ("$$\na\n+ b\n$$", ["a + b"]),
        (r"$$\begin{matrix}a\\b\end{matrix}$$", [r"\begin{matrix}a\\b\end{matrix}"]),
        ("| a |\n|---|\n| $|x|$ |", [r"\vert{}x\vert{}"]),
        (r"72.3$\pm$16.9 and 70.5$\pm$19.1 after $\sim$3", [r"\pm", r"\pm", r"\sim"]),
        ("$5 and $10 ($n=2$), $5-$10 or $2n$", ["n=2", "2n"]),
        ("- $10 a month\n- The width ($d$)", ["d"]),
        ("|a|b|c|\n|-|-|-|\n|Small|$5|$d=8$|", ["d=8"]),
        ("So:\n$$\na\n=\nb\n\n+ c\n$$ and $d$", ["a = b + c", "d"]),
        ("So $$\na\n$$\nand\n\n$$b$$", ["a", "b"]),
        ("$$ is cheap\n\nand it stays cheap $$", []),
        (r"$\text{if a < b}$, $x \not= y$", [r"\text{if a < b}", r"x \not= y"]),
        ("\\begin{align}\n[h] &= x\n\\end{align}", [r"\begin{align} [h] &= x \end{align}"]),
        (r"\[1\] and [a_b]", []),
        ("$5 and $10", []),
        ("Price 5$, or 10$. US$5 or US$ 6", []),
        ("| a | b |\n|---|---|\n| $5 | 10$ |", []),
        (r"10$^{-3}$ and \[ a + b \] and $ n + 1 $", ["^{-3}", "a + b", "n + 1"]),
        ("$85% + 1$ $$a % why\n+ b$$", [r"85\% + 1", "a + b"]),
        ("a | b\n---|---\n1 | $|V|$", [r"\vert{}V\vert{}"]),
        ("`$x$` and \\$y\\$\n\n```\n$z$\n```", []),
    ],
)
def test_a_formula_reaches_the_typesetter_whole(notes, typed, formulas):
    prose = Prose(notes(typed))
    pieces = [piece for token in prose.tokens for piece in token.children or []]
    assert [piece.content for piece in pieces if piece.type == "formula"] == formulas
    assert not prose.problems


PIECES = [
    *("W", "W W W", "*W*", "**W W**", "`W $`", "W_W", "[W](https://a.test)", "[W]", "<W>", "~~W~~"),
    *("$5 W", "W 10$", "US$ 6", "($n=2$)", r"7$\pm$1", r"$\sim$3", "$|x|$", "$$a + b$$", r"\(x\)"),
    *("W | W", "![W](a.png)", "![W](gone.png)", "[W](a.png)", "<!-- no -->", "W <!", "85% W", "&"),
]
LAYOUTS = [
    *(
        "L",
        "L\nL",
        "- L\n- L\n  - L",
        "3. L\n4. L",
        "> L\n> L",
        "## L",
        "L\n===",
        "[1]: W",
        "    W",
    ),
    *("| W | W |\n|---|--:|\n|L|L|\n| L | L | L |", "$$\na\n\n+ b\n$$ L", "<!-- no\n\nno --> L"),
    *("```\nW $\n```", "<div>\nL\n</div>", "[^1]: W", "$$ W W W"),
]


def made_up_notes(seed):
    """Every W becomes a word of its own."""
    dice, words = random.Random(seed), []

    def word(_):
        words.append("zq" + "".join(dice.choices("abcdefghjkmnop", k=6)))
        return words[-1]

    layout = "\n\n".join(dice.choices(LAYOUTS, k=5))
    text = re.sub("L", lambda _: " ".join(dice.choices(PIECES, k=dice.randint(1, 4))), layout)
    return re.sub("W", word, f"{text}\n\nW"), words


@pytest.mark.parametrize("file_format", ["md", "html", "pdf"])
def test_no_word_of_the_notes_is_ever_lost(notes, tmp_path, file_format):
    """A word that fell into a formula would be part of a drawing, and so count as lost."""
    Image.new("RGB", (9, 9)).save(tmp_path / "a.png")
    for seed in range(3 if file_format == "pdf" else 60):
        text, words = made_up_notes(seed)
        blocks = with_numbers([Heading("Title", 1), notes(text)])
        if file_format == "pdf":
            shown = "".join(p.extract_text() for p in PdfReader(io.BytesIO(to_pdf(blocks))).pages)
        else:
            viewer = MarkdownIt().enable("table")
            is_html = file_format == "html"
            page = to_html(blocks) if is_html else viewer.render(to_markdown(blocks, tmp_path))
            shown = html.unescape(re.sub("<[^>]*>", "", page))
        assert [word for word in words if word not in shown] == [], text


def test_a_heading_never_outranks_its_section(notes):
    assert notes("Top\n===\n\nText\n\nBelow\n---").markdown == "## Top\n\nText\n\n### Below"


def test_what_cannot_be_shown_is_explained_with_its_line(notes, tmp_path):
    Image.new("RGB", (9, 9), "red").save(tmp_path / "my plot.webp")
    Image.new("RGB", (9, 9)).save(tmp_path.parent / "outside.png")
    (tmp_path / "text.png").write_text("no picture")
    lines = ["![](my plot.webp) $x^2$", "![](gone.png)", "![](../outside.png)", "![](text.png)"]
    lines += [r"$\nosuch{x}$", "![](https://example.test/a.png)", "<script>1</script>"]
    blocks = [Heading("Title", 1), notes("\n\n".join(lines))]
    warnings = prose_warnings(blocks)
    assert [re.search(r"notes.md:(\d+)", text)[1] for text in warnings] == [
        "3",
        "5",
        "7",
        "9",
        "11",
    ]
    page = to_html(blocks)
    assert re.findall(r'src="([^;]*)', page) == ["data:image/webp", "data:image/svg+xml"]
    assert "<script" not in page and page.count("Not shown") == 4
    (sheet,) = PdfReader(io.BytesIO(to_pdf(blocks))).pages
    assert len(sheet.images) == 1 and r"$\nosuch{x}$" in sheet.extract_text()


def test_notes_past_the_limits_say_so(notes, tmp_path, monkeypatch):
    monkeypatch.setattr("imdb_lab.report.notes.prose.MOST_FORMULAS", 1)
    monkeypatch.setattr("imdb_lab.report.notes.prose.MOST_PICTURE_BYTES", 100)
    Image.new("RGB", (9, 9)).save(tmp_path / "a.png")
    warnings = prose_warnings([notes("$a$ $b$ ![](a.png) ![](a.png)")])
    assert len(warnings) == 2 and "at most" in warnings[0] and "Shrink" in warnings[1]


def test_a_zips_name_is_safe_whatever_the_cover_says():
    cover = Cover(authors=["../Ä b", "c:d"], title="Why? <x>", course="ML/1")
    assert cover.file_stem() == "Ä-b_c-d_ML-1_Why-x"
    assert Cover(title="???").file_stem() == "submission"


def test_a_report_of_several_experiments(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "imdb_lab.report.publish.draw_figures", lambda _: {"curves": Figure((1, 1))}
    )
    sweeps = {"heads": {"model.num_heads": [2, 4]}, "dropout": {"model.dropout": [0.1, 0.3]}}
    for name, sweep in sweeps.items():
        config = {"name": name, "question": f"What of {name}?", "sweep": sweep}
        stored_results(
            Path("results"), config, lambda job: 0.7 + job.spec.settings.model.num_heads / 20
        )
        Path("results", name, "notes.md").write_text(f"On {name}: [](curves.png), [log](log.txt).")
    Path("results/heads/log.txt").write_text("1")
    Path("results/introduction.md").write_text("I begin.")
    Path("results/conclusion.md").write_text("I end with [](dropout/curves.png).")
    os.utime("results/heads/notes.md", (0, 0))

    cover = ["--author", "A", "--author", "B", "--course", "ML", "--title", "Mine"]
    code, _, err = cli("submit", "results/heads", "results/dropout", *cover)
    assert code == 0 and err.count("is older than the results") == 1 and "log.txt can't be" in err
    with zipfile.ZipFile("A_B_ML_Mine.zip") as bundle:
        assert bundle.read("heads/log.txt") == b"1"
        report = bundle.read("report.md").decode()
        first_page = PdfReader(io.BytesIO(bundle.read("report.pdf"))).pages[0].extract_text()
    in_order = ["# Mine", "A, B · ML", "I begin.", "Figure 1. The model", "| num_heads=4 (best)"]
    in_order += ["On heads: Figure 2, [log](heads/log.txt)", "On dropout: Figure 3"]
    in_order += ["I end with Figure 3."]
    places = [report.index(text) for text in in_order]
    assert places == sorted(places) and first_page.startswith("Mine\nA, B")


def test_a_sweep_keeps_the_cover_that_report_was_given(tmp_path, inline, cli):
    folder = stored_results(tmp_path, {"seeds": 1}).folder
    cli("report", folder, "--author", "A <b>", "--format", "html")
    assert cli("sweep", folder / "config.yaml", "--out", tmp_path)[0] == 0
    assert "A &lt;b&gt;" in (folder / "report.html").read_text("utf-8")


def test_only_an_unanswered_prompt_is_dropped(notes):
    written = notes("## What I expected\n\n## Heads do not matter\n\n## Why\nSo.[^1]\n\n[^1]: Me")
    page = to_html([Heading("Title", 1), written])
    assert "expected" not in page and "Heads do not matter" in page and "[^1]: Me" in page
    assert count_words("注意力机制很好 it is") == 6


def test_a_wide_table_stays_on_the_page():
    cells = [f"{n}0.25 (0.00 to 100.00)" for n in range(9)]
    pdf = to_pdf([Heading("Title", 1), Table(cells, [cells], "r" * 9)])
    text = pypdfium2.PdfDocument(pdf)[0].get_textpage()
    start = text.get_text_range().rindex("00.25")
    lefts = [text.get_charbox(n)[0] for n in range(start, text.count_chars() - 3)]
    ends = [
        left for left, sign in zip(lefts, text.get_text_range(start), strict=False) if sign in "()"
    ]
    assert len(ends) == 18 and ends == sorted(ends) and ends[-1] < 540


def test_what_typing_and_pasting_leave_behind_changes_nothing(notes):
    pasted = notes("#\xa0Why\n\n-\xa0one\n1.\xa0\x1b[1;32mbetter\x1b[0m")
    assert pasted == notes("# Why\n\n- one\n1. better")
