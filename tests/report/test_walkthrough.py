"""The walkthrough, read as a student with a calculator would: from the page alone."""

import math
import re

import numpy as np
import pytest
from helpers import ROOT

from imdb_lab import load_run, run_sweep
from imdb_lab.api.stored import load_one
from imdb_lab.explain.toy_steps import trace
from imdb_lab.report.pages.walkthrough_page import PAGE, write_walkthrough

NUMBER = r"-?\d+\.\d+"


def numbers(text):
    return np.array(re.findall(NUMBER, text), dtype=float)


def table(page, heading):
    """The rows of the table that has this heading."""
    html = next(one for one in page.split("<table")[1:] if f">{heading}</th>" in one)
    rows = re.findall("<tr>(<td.*)</tr>", html.split("</table>")[0])
    return [re.findall("<td.*?>(.*?)</td>", row) for row in rows]


def logit_from(page, string):
    """Uses the embeddings and weights, and none of the page's own working."""
    embedding = {row[0]: numbers(row[2]) for row in table(page, "Embedding (x, y)")}
    weights = {(row[0], row[1]): numbers(" ".join(row)) for row in table(page, "Makes the")}
    directions = numbers(re.search("The directions are.*", page)[0]).reshape(2, 2)
    cls = embedding["[CLS]"] + numbers(re.search("Both arrows and a bias.*", page)[0])
    for head, direction in zip("01", directions, strict=True):
        query = weights[head, "query"] @ [*embedding["[CLS]"], 1]
        letters = np.array([[*embedding[letter], 1] for letter in string])
        powers = np.exp(query * (letters @ weights[head, "key"]))
        cls += powers / powers.sum() @ (letters @ weights[head, "value"]) * direction
    units = np.array([numbers(" ".join(row)) for row in table(page, "Direction")])
    cls += np.maximum(units[:, :3] @ [*cls, 1], 0) @ units[:, 3:]
    cls += numbers(re.search("The arrows and a bias.*", page)[0])
    return numbers(re.search("One last weighted sum.*", page)[0]) @ [*cls, 1]


def test_every_logit_and_worked_line_can_be_redone_from_the_page(inline, tmp_path):
    short = {"seeds": 1, "train.epochs": 1}
    run_sweep(ROOT / "configs/walkthrough.yaml", overrides=short, out=tmp_path)
    folder, strings = tmp_path / "walkthrough", ["aac", "baac", "a" + "c" * 300 + "b"]
    run = load_run(folder)
    write_walkthrough(load_one(folder), trace(run, [*strings, ""]), folder)
    page = (folder / PAGE).read_text(encoding="utf-8")

    redone = [logit_from(page, string) for string in strings]
    assert redone == pytest.approx(run.activations(strings)["logits"][:, 0], abs=0.1)
    assert redone == pytest.approx([float(row[1]) for row in table(page, "Logit")[:3]], abs=0.1)

    lines = re.findall(rf"(?:>| is )([-\d(][-\d.,×+/e^() ]*) = ({NUMBER}|\(.*?\))<", page)
    assert len(lines) == 3 + 2 * 18 + 8 + 1 + 4 + 1 + 2
    for working, result in lines:
        formula = working.replace("×", "*").replace("^", "**")
        formula = re.sub(rf"\({NUMBER}, {NUMBER}\)", r"point(\g<0>)", formula)
        value = eval(formula, {"e": math.e, "point": np.array})
        assert value == pytest.approx(numbers(result).squeeze(), abs=0.02), working
