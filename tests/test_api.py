"""The functions behind the commands, and the names that they take."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import stored_results, tiny_config
from matplotlib.figure import Figure

import imdb_lab
from imdb_lab import LabError
from imdb_lab.explain.naming import find_named

HEADS = {"name": "heads", "seeds": 2, "sweep": {"model.num_heads": [1, 8]}}


@pytest.fixture(autouse=True)
def quick_figures(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "imdb_lab.report.publish.draw_figures", lambda _: {"curves": Figure((1, 1))}
    )


def test_a_run_is_found_by_label_seed_or_id():
    results = stored_results(Path("results"), HEADS)
    wanted = results.variants[1].record.runs[1]
    names = ["num_heads=8@1", "Model.Num_Heads = 8, seed 1", "heads:8@1", wanted, wanted[:6]]
    for name in [*names, "results/heads:num_heads=8 seed=1", "results/heads/num_heads=8@1"]:
        assert imdb_lab.load_run(name).record.run_id == wanted, name
    assert imdb_lab.load_run("num_heads=8").settings.model.num_heads == 8
    assert imdb_lab.load_run("heads@1").record.seed == 1

    stored_results(
        Path("results"),
        {"name": "more", "variants": {"num_heads=8": {}, "a/b@2": {"model.num_heads": 3}}},
    )
    assert find_named("more:a/b@2").variants[0].label == "a/b@2"
    mistakes = {
        "num_heads=8": "heads:num_heads=8, more:num_heads=8",
        "heads:num_heads=4": "Use num_heads=1, num_heads=8",
        "num_heads=1@5": "Use 0, 1",
        "num_head=1": "Did you mean 'num_heads=1'",
    }
    for name, message in mistakes.items():
        with pytest.raises(LabError, match=message):
            imdb_lab.load_run(name)


def test_a_partners_zip_pools_seeds_and_goes_into_a_hand_in(cli):
    mine = stored_results(Path("results"), HEADS).folder
    theirs = stored_results(Path("theirs"), HEADS | {"seeds": [1, 2, 3]}).folder
    (theirs / "notes.md").write_text("Their words.")
    partner = imdb_lab.submit_results(theirs, to="partner.zip")
    shutil.rmtree("theirs")

    assert list(imdb_lab.load_result("partner.zip:heads").summary["n"]) == [3, 3]
    assert list(imdb_lab.compare_results([mine, partner]).summary["n"]) == [4, 4]
    both = imdb_lab.submit_results([mine, partner])
    (checked,) = imdb_lab.check_submissions(both)
    assert (checked.result, checked.experiments) == ("passed", ["heads", "heads-partner"])
    assert "Their words." in checked.sheet and all("/" in name for name in imdb_lab.clean_results())
    for command in (["diagnose", "partner.zip"], ["predict", "partner.zip", "good"]):
        assert "holds no models" in cli(*command)[2]
    with pytest.raises(LabError, match=r"submission\.zip:heads-partner"):
        imdb_lab.load_result(both)


def test_from_a_sweep_to_a_report_without_the_command_line(inline, cli):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from tensorboard.plugins.hparams.metadata import parse_session_start_info_plugin_data

    config = tiny_config(**HEADS | {"seeds": 1})
    swept = imdb_lab.run_sweep(config, tensorboard=True)
    loaded = imdb_lab.load_result("results/heads")
    pd.testing.assert_frame_equal(loaded.history, swept.history)
    assert loaded.figure_paths == swept.figure_paths
    curve = loaded.history[loaded.history["model.num_heads"] == 8]

    (logs,) = Path("results/heads/tensorboard").glob("num_heads=8*")
    events = EventAccumulator(str(logs)).Reload()
    written = [(event.step / 100, event.value) for event in events.Scalars("val_loss")]
    np.testing.assert_allclose(written, curve[["epoch", "val_loss"]], atol=0.006)
    start = events.PluginTagToContent("hparams")["_hparams_/session_start_info"]
    assert parse_session_start_info_plugin_data(start).hparams["model.num_heads"].number_value == 8

    data = imdb_lab.load_data(config, variant="8")
    run = imdb_lab.load_run("num_heads=8")
    probabilities, labels = run.test_predictions()
    np.testing.assert_array_equal(data.test.labels, labels)
    np.testing.assert_allclose(
        run.model.predict(data.test.ids, verbose=0), probabilities, atol=1e-4
    )
    np.testing.assert_array_equal(imdb_lab.load_data(loaded).train.ids, data.train.ids)
    assert set(data.train.texts).isdisjoint(data.validation.texts)

    names = np.array(data.classes)[labels]
    pd.DataFrame({"text": data.test.texts, "label": names}).to_csv("test.csv", index=False)
    (row,) = imdb_lab.evaluate_run("num_heads=8", "test.csv").summary.itertuples()
    assert row.accuracy == pytest.approx(run.record.scores.test_accuracy)

    code, out, _ = cli("explain", "num_heads=1", "A great film", "--against", "num_heads=8")
    page = Path(out.strip()).read_text(encoding="utf-8")
    assert code == 0 and "by num_heads=1, seed 0" in page and "block 0, head 7" in page
    assert "words shuffled" in set(imdb_lab.diagnose_result(loaded).diagnosis["probe"])
    assert "Student A" in imdb_lab.report_results(loaded, authors="Student A").read_text("utf-8")


def test_a_ladders_time_has_a_row_for_each_step_and_counts_evidence(inline):
    variants = {"plain": {}, "counted": {"model.evidence": 2}}
    result = imdb_lab.run_sweep(tiny_config(seeds=1, variants=variants, baseline="previous"))
    run = imdb_lab.load_run("counted").record
    bars = result.figures["time"].axes[1].containers
    assert run.evidence_seconds > 0
    assert [sum(part[row].get_width() for part in bars) for row in (0, 1)] == pytest.approx(
        [result.runs["train_seconds"][0], run.scores.train_seconds + run.evidence_seconds]
    )
