"""The Markdown that students write: CommonMark with tables, and formulas as a notebook has them."""

import re
from collections.abc import Callable
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

_INSIDE = r"(?:(?!\n[ \t]*\n).){1,4000}?"  # of a formula, which stays within its paragraph
_LOOKS_LIKE_TEX = r"(?=[^$\]]{0,200}?(?:\\[a-zA-Z]|[\^_=*+]))"
# A lone dollar sign is money unless it hugs its formula, as in $x$, and no digit follows.
FORMULA = re.compile(
    rf"\$\$(?P<display_dollars>{_INSIDE})\$\$"
    rf"|\\\[{_LOOKS_LIKE_TEX}(?P<display_brackets>{_INSIDE})\\\]"
    rf"|(?P<display_named>\\begin\{{(?:align|equation|gather)\*?\}}{_INSIDE}"
    r"\\end\{(?:align|equation|gather)\*?\})"
    rf"|\\\((?P<parentheses>{_INSIDE})\\\)"
    r"|(?:(?<![0-9A-Z])|(?=\$[\\^_]))\$(?=\S)"  # not "5$", but "10$^3$"
    r"(?P<dollars>(?:\\.|(?!\n[ \t]*\n)[^$\\`]){1,4000})(?<=\S)\$(?!\d)"
    rf"|(?<!\d)(?<!\d )\$ {_LOOKS_LIKE_TEX}(?P<spaced>[^$\n`]{{1,4000}}) \$(?!\d)",
    re.DOTALL,
)
CODE = r"```.*?```|~~~.*?~~~|`[^`\n]*`"
LINK = (
    r"(?P<picture>!?)\[(?P<text>[^\[\]]{0,2000})\]\(\s*"
    r"<?(?P<target>(?:[^()<>\"\n]|\([^()\n]{0,200}\)){1,1000}?)>?(?P<title>\s+\"[^\"\n]*\")?\s*\)"
)
HTML_PICTURE = r"<img\s[^<>]{0,500}?src=[\"'](?P<target>[^\"'<>]+)[\"'][^<>]{0,500}>"
WIKI_PICTURE = r"!\[\[(?P<target>[^\[\]|\n]{1,500})(?:\|\d+)?\]\]"  # as Obsidian writes one


def parser() -> MarkdownIt:
    """Raw HTML stays text."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    markdown.inline.ruler.before("escape", "formula", _read_formula)
    return markdown


def _read_formula(state: StateInline, silent: bool) -> bool:
    if not (found := FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token, form = state.push("formula", "", 0), str(found.lastgroup)
        token.content, token.markup = found[form].strip(), found[0]
        token.meta = {"display": form.startswith("display")}
    state.pos = found.end()
    return True


def replace_in_prose(pattern: str, change: Callable[[re.Match[str]], str], text: str) -> str:
    """Leaves code and formulas alone."""
    either = re.compile(rf"(?P<wanted>{pattern})|{CODE}|\\\$|{FORMULA.pattern}", re.DOTALL)
    return either.sub(lambda found: change(found) if found["wanted"] else found[0], text)


def tidied(text: str) -> str:
    """Without comments, and with whatever a strict parser would misread written as it expects."""
    text = re.sub(r"\x1b\[[\d;]*m", "", text)  # colours, pasted from a terminal
    text = re.sub(r"(?m)^([ \t]*(?:#+|[-*+>]|\d+[.)]))\xa0", r"\1 ", text)  # a Mac's Option-Space
    text = replace_in_prose(r"<!--.*?-->", lambda found: "", text)
    text = replace_in_prose(HTML_PICTURE, lambda found: f"![]({found['target']})", text)
    text = replace_in_prose(WIKI_PICTURE, lambda found: f"![]({found['target']})", text)
    text = replace_in_prose(r"\[\^(?=\w+\]:)", lambda found: r"\[^", text)  # a footnote stays text
    text = replace_in_prose(LINK, _quoted_link, text)
    return re.sub(rf"(?P<code>{CODE}|\\\$)|{FORMULA.pattern}", _safe_formula, text, flags=re.DOTALL)


def _quoted_link(found: re.Match[str]) -> str:
    """A file's name may have spaces, and a path the backslashes of Windows."""
    if "://" in found["target"] or not re.search(r"\.[a-zA-Z]\w{0,6}$", found["target"]):
        return found[0]
    return link_to(found, quote(unquote(found["target"]).replace("\\", "/"), safe="/:@"))


def link_to(found: re.Match[str], target: str) -> str:
    """A match of `LINK`, with another target."""
    return f"{found['picture']}[{found['text']}]({target}{found['title'] or ''})"


def _safe_formula(found: re.Match[str]) -> str:
    """On one line, lest a line that starts with + become a list, and with no bar to end a cell."""
    if found["code"]:
        return found[0]
    # A percent sign after a number is meant as one. Otherwise it starts a comment, as in LaTeX.
    formula = re.sub(r"(?<![\\\d])(?<!\d )%[^\n]*\n", "\n", found[0])
    formula = re.sub(r"\s*\n[\s>]*", " ", re.sub(r"(?<!\\)%", r"\\%", formula))
    line = found.string[found.string.rfind("\n", 0, found.start()) + 1 : found.start()]
    if " | " in line or line.lstrip().startswith("|"):
        if re.match(r"\$[\d.,]+ \|", formula):  # money, and the cell's end
            return found[0]
        return formula.replace(r"\|", r"\Vert{}").replace("|", r"\vert{}")
    return formula
