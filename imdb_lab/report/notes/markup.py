"""The Markdown that students write: CommonMark with tables, and formulas as a notebook has them.

Each rule here is one of the parser's own, so it never meets code or an escaped sign.
"""

import re
from types import SimpleNamespace
from typing import Any

from markdown_it import MarkdownIt, helpers, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

INLINE, DISPLAY = FORMULAS = ("math_inline", "math_inline_double")  # the types of their tokens
TEX_SIGN = r"\\[a-zA-Z]|[\^_=*+]"
BETWEEN_DOLLARS = re.compile(r"\$((?:\\.|[^$\\`]){1,4000})\$", re.DOTALL)
# LaTeX's other ways to mark a formula. Without a sign of TeX, \[1\] is only escaped brackets.
BRACKETED = re.compile(
    rf"\\\((.{{1,4000}}?)\\\)|\\\[(?=[^\]]{{0,200}}?(?:{TEX_SIGN}))(.{{1,4000}}?)\\\]"
    r"|(\\begin\{(?P<name>(?:align|equation|gather)\*?)\}.{1,4000}?\\end\{(?P=name)\})",
    re.DOTALL,
)
ON_ITS_OWN = re.compile(rf"\$\$.{{1,4000}}?\$\$|{BRACKETED.pattern}", re.DOTALL)
# A comment; a picture in HTML; and one as Obsidian writes it.
FOREIGN = re.compile(
    r"<!--(?s:.*?)-->|<img\s[^<>]*?src=[\"']([^\"'<>]+)[\"'][^<>]*>|!\[\[([^\[\]|\n]+)(?:\|\d+)?\]\]"
)
FILE_NAME = re.compile(r"(?:[^()<>\"\n]|\([^()\n]*\)){1,1000}?\.[a-zA-Z]\w{0,6}(?=\s*[\")])")
HIDDEN_BAR = "\0"  # the parser lets no text hold this sign


def parser() -> MarkdownIt:
    """Raw HTML stays text."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    # The plugin's rule for blocks can't break into a paragraph, and takes in the text that follows.
    markdown.use(dollarmath_plugin, double_inline=True).disable("math_block")
    for rule in (_money, _bracketed_formula, _foreign):
        markdown.inline.ruler.before("math_inline", rule.__name__, rule)
    interrupts: Any = {"alt": ["paragraph", "reference"]}
    markdown.block.ruler.at("table", _table, interrupts)
    markdown.block.ruler.at("reference", _used_reference)
    markdown.block.ruler.after("code", "comment", _comment, interrupts)
    markdown.block.ruler.before("lheading", "formula", _formula_on_its_own, interrupts)
    markdown.helpers = SimpleNamespace(**vars(helpers) | {"parseLinkDestination": _target})  # type: ignore[assignment]
    return markdown


def parse(text: str) -> list[Token]:
    text = re.sub(r"\x1b\[[\d;]*m", "", text)  # colours, pasted from a terminal
    text = re.sub(r"(?m)^([ \t]*(?:#+|[-*+>]|\d+[.)]))\xa0", r"\1 ", text)  # a Mac's Option-Space
    return parser().parse(text)


def _has_words(formula: str, count: int) -> bool:
    """In a row, and outside any braces. A formula would run them together."""
    bare = re.sub(r"\\[a-zA-Z]+|\{[^{}]*\}", "#", formula)
    return bool(re.search(r"(?<!\S)" + r"\W*\s".join([r"[^\W\d_]{2,}"] * count) + r"\b", bare))


def formula_at(text: str, start: int) -> re.Match[str] | None:
    """None if the dollar sign there is money, as in "$5 and $10" and "5$, or US$ 6"."""
    if not (found := BETWEEN_DOLLARS.match(text, start)) or _has_words(inside := found[1], 3):
        return None
    if re.search(r"(\d ?|[A-Z]{2})$", text[max(start - 2, 0) : start]) and re.match(
        r"[\s.,;:/)|*-]", inside
    ):
        return None
    if re.match(r"\s*\.?\d", inside):  # "$2n$" is a formula, but "$10 ($" and "$5-$" are not
        is_whole = re.search(r"([^\W_]|[})\]%!'|])$", inside.strip()) and not inside.count("|") % 2
        if not is_whole or _has_words(inside, 1) or inside[0].isspace() != inside[-1].isspace():
            return None
    is_clear = inside == inside.strip() or len(inside.strip()) == 1 or re.search(TEX_SIGN, inside)
    return found if is_clear else None


def _money(state: StateInline, silent: bool) -> bool:
    """Takes the dollar signs that open no formula, before the plugin can pair them."""
    text, start = state.src[: state.posMax], state.pos
    if text[start] != "$" or formula_at(text, start) or ON_ITS_OWN.match(text, start):
        return False
    state.pending += "$" * (not silent)
    state.pos += 1
    return True


def _bracketed_formula(state: StateInline, silent: bool) -> bool:
    if found := BRACKETED.match(state.src, state.pos, state.posMax):
        if not silent:
            token = state.push(INLINE if found[1] else DISPLAY, "math", 0)
            token.content = found[1] or found[2] or found[3]
        state.pos = found.end()
    return bool(found)


def _foreign(state: StateInline, silent: bool) -> bool:
    if found := FOREIGN.match(state.src, state.pos, state.posMax):
        if not silent and (source := found[1] or found[2]):
            state.push("image", "img", 0).attrs = {"src": state.md.normalizeLink(source)}
        state.pos = found.end()
    return bool(found)


def _target(text: str, start: int, end: int) -> Any:
    """A file's name may have spaces, and a path the backslashes of Windows."""
    found = FILE_NAME.match(text, start, end)
    if found and "://" not in found[0]:
        return SimpleNamespace(ok=True, pos=found.end(), str=found[0].replace("\\", "/"), lines=0)
    return helpers.parseLinkDestination(text, start, end)


def _line(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _formula_on_its_own(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Its lines make one paragraph, even if one is blank or starts like a list."""
    above = state.src[state.bMarks[state.line] : state.bMarks[first]]  # in the same paragraph
    opening = re.search(r"\$\$|\\\[|\\begin", _line(state, first))
    if not opening or above.count("$$") % 2:
        return False
    lines = [_line(state, line) for line in range(first, min(first + 100, end))]
    found = ON_ITS_OWN.match("\n".join(lines), opening.start())
    if not found or "\n" not in found[0] or ("\n\n" in found[0] and _has_words(found[0], 2)):
        return False
    if not silent:
        state.line = first + (count := found[0].count("\n") + 1)
        state.push("paragraph_open", "p", 1)
        state.push("inline", "", 0).content = "\n".join(lines[:count])
        state.push("paragraph_close", "p", -1)
    return True


def _comment(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """One that starts a line may hold blank lines. Parsing goes on right after it."""
    start = state.bMarks[first] + state.tShift[first]
    if not state.src.startswith("<!--", start):
        return False
    if (stop := state.src.find("-->", start, state.eMarks[end - 1])) > 0 and not silent:
        state.line = first + state.src.count("\n", start, stop) + 1
        rest = state.src[stop + 3 : state.eMarks[state.line - 1]].strip()
        state.md.block.parse(rest, state.md, state.env, state.tokens)
    return stop > 0


def _used_reference(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A line such as "[1]: Vaswani" would vanish, so it stays text unless a link uses it."""
    label = re.match(r"\[[^^\]]+\](?=:)", _line(state, first))
    is_used = label is not None and f"]{label[0]}" in state.src
    return is_used and rules_block.reference(state, first, end, silent)


def _table(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """The usual rule ends a cell at a formula's bar, and drops the cells that have no heading."""
    if first + 1 >= end or not re.fullmatch(r"[-:| \t]+", rule := _line(state, first + 1)):
        return False
    source, count, signs = state.src, len(state.tokens), list(state.src)
    for line in range(first, end):
        if not (row := _line(state, line)):
            break
        start, done = state.eMarks[line] - len(row), 0
        for dollar in re.finditer(r"(?<!\\)\$", row):
            if dollar.start() >= done and (found := formula_at(row, dollar.start())):
                done = found.end()
                row = row.replace(found[0], found[0].replace("|", HIDDEN_BAR))
        bars = [bar.start() for bar in re.finditer(r"(?<=[^\\])\|(?=.*\S)", row)]
        signs[start : start + len(row)] = row
        for bar in bars[len(re.findall("-+", rule)) - 1 :] * (line > first):
            signs[start + bar] = HIDDEN_BAR
    state.src = "".join(signs)
    is_table = rules_block.table(state, first, end, silent)
    state.src = source
    for token in state.tokens[count:]:
        token.content = token.content.replace(HIDDEN_BAR, "|")
    return is_table
