"""Pages that were open before a real sweep began."""

import json

import pytest
from helpers import IMDB_LAB, stored_results, tiny_config, wait_until

from imdb_lab import view_results
from imdb_lab.report.publish import write_tables

TEXT = "document.body.innerText"
GROWING = "Math.max(0, ...chart.data.filter(t => t.text == 'still training').map(t => t.x.length))"
CHOOSE = """(metric.value = 'val_loss', metric.onchange(), filter.focus(),
    window.kept = true, void Plotly.relayout(chart, {'xaxis.range': [0, 2]}))"""
CHOSEN = "[window.kept, metric.value, document.activeElement.id, chart.layout.xaxis.range]"


@pytest.mark.thorough
def test_open_pages_follow_a_sweep_that_starts_dies_resumes_and_ends(
    tmp_path, visit, firefox, start
):
    write_tables(stored_results(tmp_path, {"name": "older"}))
    path = view_results(tmp_path).path
    firefox.navigate(path.as_uri())
    pages = [visit(path).evaluate, lambda js: firefox.execute_script(f"return {js}", sandbox=None)]

    def both(script, holds=bool):
        wait_until(lambda: all(holds(page(script)) for page in pages))

    def sweep(epochs):
        """A linear model, which ends at once, beside a network."""
        variants = {"linear": {"model.kind": "tfidf"}, "mlp": {"train.epochs": epochs}}
        config = tiny_config({"model.kind": "mlp"}, name="live", seeds=1, variants=variants)
        (tmp_path / "live.yaml").write_text(json.dumps(config))
        return start(*IMDB_LAB, "sweep", tmp_path / "live.yaml", "--out", tmp_path, "--workers", 2)

    endless = sweep(1000)
    both(TEXT, lambda text: "live is running, with 1 of 2 runs done" in text)
    for page in pages:
        page(CHOOSE)
    both(GROWING)
    so_far = pages[0](GROWING)
    both(GROWING, lambda points: points > so_far)
    both("sweeps.querySelector('progress').getBoundingClientRect().bottom < innerHeight")

    endless.kill()
    both(TEXT, lambda text: "live has stopped, with 1 of 2 runs done" in text)
    both(f"{GROWING} == 0 && !document.querySelector('progress')")

    assert sweep(2).wait(200) == 0
    both(TEXT, lambda text: "finished: 2 of 2 runs" in text and "has stopped" not in text)
    both("chart.data.map(t => t.x.length)", lambda lengths: lengths == [1, 4])
    for page in pages:
        assert page(CHOSEN) == [True, "val_loss", "filter", [0, 2]]
