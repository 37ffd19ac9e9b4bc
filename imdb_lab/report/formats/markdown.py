"""A document as Markdown."""

import re
from pathlib import Path

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from imdb_lab.report.document.blocks import (
    Block,
    Box,
    Bullets,
    Code,
    Diagram,
    Heading,
    Notes,
    Paragraph,
    Picture,
    Quote,
    Table,
)
from imdb_lab.report.notes.links import is_local, named_path, relative_link
from imdb_lab.report.notes.markup import DISPLAY, FORMULAS, formula_at, parse


def escape(text: str) -> str:
    return _no_list(_no_markup(" ".join(text.split())))


def _no_markup(text: str) -> str:
    """Backslashes before whatever Markdown would act on. `num_heads` needs none."""
    return re.sub(r"[\\`*\[<>|#&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def _no_list(lines: str) -> str:
    return re.sub(r"(?m)^ *(\d*)([-+.)=])(?=[\s=-]|$)", r"\1\\\2", lines)


def _table(rows: list[list[str]], rules: list[str]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], rules, *rows[1:]))


def to_markdown(blocks: list[Block], folder: Path) -> str:
    """Pictures are linked relative to `folder`, where the file will lie."""
    return "\n\n".join(_render(block, folder) for block in blocks) + "\n"


def _render(block: Block, folder: Path) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {escape(text)}"
        case Paragraph(text):
            return escape(text)
        case Bullets(items):
            return "\n".join(f"- {escape(item)}" for item in items)
        case Table(header, rows, align):
            lines = [[escape(cell) for cell in row] for row in (header, *rows)]
            return _table(lines, ["---:" if side == "r" else "---" for side in align])
        case Picture(path, caption):
            return f"![{escape(caption)}]({relative_link(path, folder)})\n\n*{escape(caption)}*"
        case Diagram(rows, caption):
            drawn = (
                f"{escape(name)}: " * bool(name) + " → ".join(map(_box, boxes))
                for name, boxes in rows.items()
            )
            return "\n\n".join([*drawn, f"*{escape(caption)}*"])
        case Code(text):
            return "\n".join(f"    {line}" for line in text.splitlines())
        case Quote(text, source):
            return f"> {escape(text)}\n>\n> *{escape(source)}*"
        case Notes(markdown, beside):
            tokens = parse(markdown)
            for token in tokens:
                token.children = [_placed(t, beside, folder) for t in token.children or []]
            return unparse(tokens)


def _box(box: Box) -> str:
    varied = f" **{escape(box.varied)}**" * bool(box.varied)
    return escape(box.name) + f" ({box.shape})" * bool(box.shape) + varied


def _placed(token: Token, source: Path, folder: Path) -> Token:
    """With a link that works from `folder`, and with a picture's caption in sight."""
    for name in token.attrs.keys() & {"src", "href"}:
        if is_local(target := str(token.attrs[name])):
            token.attrs[name] = relative_link(named_path(source, target), folder)
    return token.copy(info="captioned") if token.type == "image" else token


def unparse(tokens: list[Token]) -> str:
    """Parsed notes as Markdown again, in a form that any viewer reads as they were meant."""
    return _source(SyntaxTreeNode(tokens)).strip("\n")


def _source(node: SyntaxTreeNode, in_cell: bool = False) -> str:
    parts = [_source(child, in_cell or node.type == "tr") for child in node.children]
    inner = "".join(parts)
    match node.type:
        case "text" | "text_special":
            is_in_link = node.parent and node.parent.type in ("link", "image")
            return _no_markup(node.content).replace("]", "&#93;" if is_in_link else "]")
        case "softbreak" | "hardbreak":
            return "\n" if node.type == "softbreak" else "\\\n"
        case "strong" | "em" | "s":
            return f"{node.markup}{inner}{node.markup}"
        case "code_inline":
            pad, code = " " * ("`" in node.content), node.content
            return node.markup + pad + code.replace("|", "\\" * in_cell + "|") + pad + node.markup
        case "link" | "image":
            target = re.sub("[()]", r"\\\g<0>", str(node.attrs.get("href", node.attrs.get("src"))))
            caption = (" " if in_cell else "\\\n") + f"*{inner.strip()}*"
            link = f"{'!' * (node.type == 'image')}[{inner}]({target})"
            return link + caption * (node.info == "captioned" and bool(inner))
        case kind if kind in FORMULAS:
            return _formula(node.content, "$$" if kind == DISPLAY else "$", in_cell)
        case "heading":
            return f"{'#' * int(node.tag[1])} {' '.join(inner.splitlines())}"
        case "paragraph":
            return _no_list(inner.strip())
        case "fence" | "code_block":
            fence = "`" * max([2, *map(len, re.findall("`+", node.content))]) + "`"
            return f"{fence}{node.info.replace('`', '')}\n{node.content.rstrip()}\n{fence}"
        case "hr":
            return "***"
        case "blockquote":
            return re.sub("(?m)^", "> ", "\n\n".join(parts))
        case "bullet_list" | "ordered_list":
            gap = "\n" if all(len(item.children) < 2 for item in node.children) else "\n\n"
            return gap.join(parts)
        case "list_item":
            mark = f"{node.info}{node.markup} "
            return mark + "\n\n".join(parts).replace("\n", "\n" + " " * len(mark))
        case "table":
            rows = [row.children for part in node.children for row in part.children]
            sides = {"text-align:right": "---:", "text-align:center": ":---:"}
            rules = [sides.get(str(cell.attrs.get("style")), "---") for cell in rows[0]]
            return _table([[_source(cell, True) for cell in row] for row in rows], rules)
    return "\n\n".join(filter(None, parts)) if node.is_root else inner


def _formula(tex: str, dollars: str, in_cell: bool) -> str:
    """On one line, and with no bar to end a cell."""
    # A percent sign after a number is meant as one. Otherwise it starts a comment, as in LaTeX.
    tex = re.sub(r"(?<![\\\d])(?<!\d )%[^\n]*\n", "\n", tex)
    tex = " ".join(re.sub(r"(?<!\\)%", r"\\%", tex).split())
    tex = tex.replace(r"\|", r"\Vert{}").replace("|", r"\vert{}") if in_cell else tex
    is_taken_for_money = dollars == "$" and not formula_at(f"1${tex}$", 1)
    return f"{dollars}{{{tex}}}{dollars}" if is_taken_for_money else f"{dollars}{tex}{dollars}"
