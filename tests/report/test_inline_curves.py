from types import SimpleNamespace

import pytest
from helpers import tiny_config

from imdb_lab import run_sweep
from imdb_lab.report.pages import notebook
from imdb_lab.store.activity import announced
from imdb_lab.store.runs import RunStore


def test_a_notebooks_curves_grow_in_one_output(tmp_path, inline, monkeypatch):
    drawn, outputs, draw = [], [], notebook._draw
    pytest.importorskip("IPython")
    output = SimpleNamespace(update=lambda picture: None)
    monkeypatch.setattr(notebook, "in_notebook", lambda: True)
    monkeypatch.setattr(notebook, "_draw", lambda found: drawn.append(draw(found)) or drawn[-1])
    monkeypatch.setattr("IPython.display.display", lambda *a, **k: outputs.append(a) or output)

    def lines():
        return [list(line.get_ydata()) for line in drawn[-1].axes[0].lines]

    result = run_sweep(tiny_config({"model.kind": "tfidf"}, seeds=1), out=tmp_path)
    assert len(outputs) == 1 and lines() == [[round(result.runs["val_accuracy"][0], 5)]]

    curves = notebook.InlineCurves(result.folder)
    with announced(tmp_path, result.folder.name) as hold:
        hold({"abc": "trial 1"}, training=["abc"])
        for scores in ([0.5], [0.5, 0.7]):
            points = [{"epoch": n, "val_accuracy": score} for n, score in enumerate(scores)]
            RunStore(tmp_path).folder("abc").write_curve(points)
            curves.update()
            assert lines()[-1] == scores
    assert len(outputs) == 2
