"""A LaTeX formula as an SVG drawing, which HTML and PDF both show without fetching anything."""

import re
from dataclasses import dataclass
from functools import lru_cache
from xml.etree import ElementTree
from xml.sax.saxutils import escape

FONT_SIZE = 16  # the drawing's units in one em
LARGEST = 200  # em
PADDING = 2  # units; the last letter of a table would be clipped
# Environments that the typesetter knows under another name, or that only number the formula.
RENAMED = {"aligned": "align*", "align": "align*", "split": "align*", "gather": "matrix"}
UNNEEDED = re.compile(r"\\(begin|end)\{equation\*?\}|\\label\{[^}]*\}|\\(nonumber|notag)\b")


@dataclass(frozen=True)
class Drawing:
    svg: bytes
    width: float  # in em, as are the others
    height: float
    depth: float  # below the baseline


class FormulaError(Exception):
    """The message says why."""


def _plain_text(text: re.Match[str]) -> str:
    """The converter copies it into XML just as it stands."""
    return escape(re.sub(r"\\([_%&#])", r"\1", text[0]))


@lru_cache(1000)
def typeset(formula: str, display: bool) -> Drawing:
    import ziamath
    from latex2mathml.converter import convert

    if macro := re.search(r"\\((re)?newcommand|newenvironment|def)\b", formula):
        raise FormulaError(f"{macro[0]} isn't supported")  # a few macros can expand without end
    formula = re.sub(
        r"(\\(?:begin|end))\{(aligned|align|split|gather)\*?\}",
        lambda found: f"{found[1]}{{{RENAMED[found[2]]}}}",
        UNNEEDED.sub("", formula),
    )
    # A bracket that starts a line would be taken for an option. A length, as in \\[2pt], is one.
    formula = re.sub(r"(\\begin\{\w+\*?\}|\\\\)\s*\[(?![\d.]+[a-z]{2}\])", r"\1{}[", formula)
    formula = re.sub(r"\\not\s*=", r"\\neq ", formula)
    if foreign := re.search("[\\u0530-\\u1cff\\u2e80-\\ud7ff]", formula):
        raise FormulaError(f"the font for formulas has no {foreign[0]}")
    formula = re.sub(r"\\(text|mbox)\w*\{[^{}]*\}", _plain_text, formula)
    ziamath.config.svg2, ziamath.config.precision = False, 2
    try:
        unknown = re.search(r"\\[a-zA-Z]+", convert(formula))
        svg = ziamath.Latex(formula, size=FONT_SIZE, inline=not display).svgxml()
    except Exception:  # each mistake has an exception of its own
        raise FormulaError("a brace or an argument is missing, or a sign is unknown") from None
    if unknown:
        raise FormulaError(f"{unknown[0]} is unknown")
    left, top, width, height = map(float, svg.attrib["viewBox"].split())
    width += PADDING
    if not 0 < min(width, height) <= max(width, height) < LARGEST * FONT_SIZE:
        raise FormulaError("it is empty or far too large")
    svg.attrib |= {"viewBox": f"{left} {top} {width} {height}", "width": str(width)}
    sizes = (size / FONT_SIZE for size in (width, height, top + height))
    return Drawing(ElementTree.tostring(svg), *sizes)
