"""Each variant at its own best: tuned by a search, or picked from a grid. The runs are made up."""

import math
from concurrent.futures import Future
from dataclasses import replace

import numpy as np
import pytest
from helpers import stored_results, tiny_config

from imdb_lab import LabError, list_results, run_sweep
from imdb_lab.analysis.answers import BETTER, OPEN, WORSE, Rule
from imdb_lab.analysis.effects import effects
from imdb_lab.analysis.headline import headline
from imdb_lab.analysis.results import Results, combine
from imdb_lab.analysis.statistics import Gap, Side, Tuning
from imdb_lab.analysis.tuning import _widened
from imdb_lab.config.experiment import load_experiment
from imdb_lab.handin import requirements
from imdb_lab.report.document.summary import readable_summary
from imdb_lab.report.figures import draw_figures
from imdb_lab.store.experiments import read_experiment
from imdb_lab.store.records import Point, Scores

RATE, RATES = "train.learning_rate", [3e-4, 1e-3, 3e-3, 1e-2]
KINDS = {"transformer": {}, "mlp": {"model.kind": "mlp"}, "tfidf": {"model.kind": "tfidf"}}
SPACE = {RATE: RATES, "model.regularization": [0.3, 1, 3]}


def tuned(parameters=SPACE, options=None, **top):
    return {
        "variants": KINDS,
        "seeds": 2,
        "search": {"parameters": parameters, **(options or {})},
    } | top


def make_up(spec, folder):
    """Accuracy peaks at each kind's own value. F1 and the test set prefer the lowest rate."""
    settings, rate = spec.settings, spec.settings.train.learning_rate
    value = settings.model.regularization if settings.is_linear else rate
    peak = {"transformer": 3e-3, "mlp": 1e-2, "tfidf": 1}[settings.model.kind]
    accuracy = 0.9 - abs(math.log(value / peak)) / 50
    right = np.arange(100) < 90 - 1000 * rate
    folder.write_predictions(np.eye(2)[right.astype(int)], np.ones(100, int))
    shared = {"val_loss": 0.4, "val_accuracy": accuracy, "val_f1": 0.8 - rate}
    test = {"test_loss": 0, "test_accuracy": right.mean()}
    folder.write(
        spec,
        status="done",
        history=[Point(epoch=1, loss=0.5, accuracy=0.8, seconds=1, **shared)],
        scores=Scores(params=1, best_epoch=1, train_seconds=1, **shared, **test),
    )


@pytest.fixture
def trained(inline, monkeypatch):
    def submit(spec, folder):
        inline.trained.append(spec)
        future = Future()
        future.set_result(make_up(spec, folder))
        return future

    monkeypatch.setattr(inline, "submit", submit)
    monkeypatch.setattr("imdb_lab.report.publish.draw_figures", lambda results: {})
    return inline.trained


def choices(result):
    return [row[1] for row in readable_summary(result.results).rows]


def test_validation_tunes_each_variant_and_fresh_seeds_compare_them(tmp_path, trained, monkeypatch):
    result = run_sweep(tuned(), out=tmp_path)
    assert choices(result) == ["learning_rate=0.003", "learning_rate=0.01", "regularization=1"]
    assert result.trials["variant"].tolist() == ["transformer"] * 4 + ["mlp"] * 4 + ["tfidf"] * 3
    assert not {spec.seed for spec in trained[:11]} & set(result.runs["seed"])
    assert len(trained) == 11 + 2 * 2  # a linear model's best trial is its run
    (at_the_end,) = [line for line in headline(result.results) if "end of those tried" in line]
    assert "For mlp," in at_the_end and "[0.0003, 0.001, 0.003, 0.01, 0.03]" in at_the_end

    line, ring = draw_figures(result.results, ["tuning"])["tuning"].axes[0].lines[:2]
    assert np.argmax(line.get_ydata()) == 2 and ring.get_ydata() == pytest.approx([90])

    monkeypatch.setattr("imdb_lab.workflow.running.Searcher", None)  # no replay is needed
    again = run_sweep(result.folder / "config.yaml", out=tmp_path)
    assert again.summary.equals(result.summary) and len(trained) == 15


def test_an_interrupted_tuning_gives_no_answer_and_then_resumes(
    tmp_path, trained, inline, monkeypatch
):
    run_sweep({"name": "untuned", "variants": KINDS, "seeds": 2}, out=tmp_path)
    submit = inline.submit

    def stop_soon(spec, folder):
        if len(trained) == 8:
            raise KeyboardInterrupt
        return submit(spec, folder)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(inline, "submit", stop_soon)
        run_sweep(tuned(name="tuned"), out=tmp_path)
    foreseen = list_results(tmp_path).set_index("experiment").loc["tuned", "runs"]
    halfway = Results.of(read_experiment(tmp_path / "tuned"), tmp_path / "tuned")
    assert "no answer yet" in headline(halfway)[0] and halfway.answers["mlp"].word == OPEN
    assert choices(run_sweep(tuned(name="tuned"), out=tmp_path))[0] == "learning_rate=0.003"
    assert len({spec.run_id for spec in trained}) == len(trained)
    assert foreseen == list_results(tmp_path).set_index("experiment").loc["tuned", "done"] == 15


@pytest.mark.parametrize("method", ["bayesian", "hyperband"])
def test_any_method_gives_the_variants_of_a_sweep_one_budget(tmp_path, trained, method):
    space = {RATE: {"min": 1e-4, "max": 0.1, "log": True}}
    config = tuned(space, {"method": method, "max_trials": 5}, variants=None)
    result = run_sweep(config | {"sweep": {"model.num_heads": [1, 2]}}, out=tmp_path)
    assert result.trials["variant"].value_counts().to_dict() == {"num_heads=1": 5, "num_heads=2": 5}


def test_a_setting_counts_as_varied_though_its_variants_chose_other_rates(tmp_path, trained):
    variants = {name: KINDS[name] for name in ("transformer", "mlp")}
    result = run_sweep(tuned({RATE: RATES}, variants=variants), out=tmp_path)
    assert len(set(choices(result))) == 2
    assert requirements.tested_alone(result.results) == {"model.kind"}


def test_compare_allows_for_the_same_luck_in_tuning(tmp_path, trained, monkeypatch):
    results = run_sweep(tuned({RATE: RATES}), out=tmp_path).results
    assert "Each variant but tfidf was tuned" in headline(results)[0]
    monkeypatch.setattr(Tuning, "of", lambda trials, seeds: Tuning(0, 0.5))
    own, compared = replace(results).answers, combine([results], tmp_path).answers
    assert [*own.values()][1:] == [*compared.values()][1:] and own["mlp"].word == OPEN


def test_the_choice_follows_the_metric(tmp_path, trained):
    result = run_sweep(tuned({RATE: RATES}, metric="f1"), out=tmp_path)
    assert choices(result) == ["learning_rate=0.0003", "learning_rate=0.0003", "–"]
    assert load_experiment(tuned(metric="loss")).search.options.objective == "val_loss"


def test_a_setting_is_tuned_or_compared_or_pinned():
    with pytest.raises(LabError, match="is searched here and compared at"):
        load_experiment(tuned(variants={"a": {}, "b": {RATE: 0.1}}))
    assert load_experiment(tuned({RATE: RATES}), [f"{RATE}=0.1"]).search is None
    assert load_experiment({"variants": KINDS}, [f"search.parameters.{RATE}=[0.1, 1]"]).tunes


@pytest.mark.parametrize(
    ("key", "value", "space", "expected"),
    [
        (RATE, 1e-3, {"values": RATES}, None),
        (RATE, 3e-4, {"values": [3e-4, 1e-3]}, ("low", "[0.0001, 0.0003, 0.001]")),
        (
            RATE,
            0.009,
            {"min": 1e-4, "max": 0.01, "log": True},
            ("high", "{min: 0.0001, max: 0.1, log: true}"),
        ),
        ("model.num_heads", 4, {"values": [1, 2, 4]}, ("high", "[1, 2, 4, 8]")),
        ("model.num_heads", 1, {"values": [1, 2, 4]}, None),
        ("model.dropout", 0.0, {"values": [0.0, 0.1]}, None),
        ("model.pooling", "max", {"values": ["cls", "max"]}, None),
    ],
)
def test_a_range_is_widened_only_at_an_end_that_has_room(key, value, space, expected):
    assert _widened(key, value, space) == expected


def false_differences(curve, settling, allow_for_luck=True, count=1000):
    """Two variants have one true curve, and each takes the rate of its own luckiest trial."""
    random, rule, false = np.random.default_rng(0), Rule(settling=settling, steady=True), 0
    spread, on_test = 0.0035, 0.001  # as on IMDB
    for _ in range(count):
        trials = np.array(curve) / 100 + random.normal(0, spread, (2, len(curve)))
        true = np.array(curve)[trials.argmax(axis=1), None] / 100
        test, validation = true + random.normal(0, spread, (2, 2, 12))
        shift = random.normal(0, on_test)
        for seeds in (3, 4, 5, 6, 8, 10, 12) if settling else (6,):
            sides = tuple(Side(seeds, side[:seeds].var(ddof=1)) for side in test)
            value = test[0, :seeds].mean() - test[1, :seeds].mean() + shift
            behind = int(value > 0)
            tuning = Tuning.of(trials[behind], validation[behind, :seeds])
            gap = Gap(value, sides, on_test**2, tuning if allow_for_luck else Tuning())
            if (word := rule.word(gap, 1)) != OPEN:
                break
        false += word in (BETTER, WORSE)
    return false / count


@pytest.mark.parametrize("settling", [False, True])
@pytest.mark.parametrize(
    "curve", [(86, 86, 86, 86), (85.5, 86.5, 86.6, 85.8), (86, 86.6, 86, 85.4)]
)
def test_equal_variants_with_unequal_luck_in_tuning_rarely_differ(curve, settling):
    assert false_differences(curve, settling) <= 0.05


def test_fresh_seeds_alone_would_not_be_enough():
    assert false_differences((86, 86.6, 86, 85.4), False, allow_for_luck=False) > 0.05


def stalls_at_the_high_rate(job):
    if job.spec.settings.model.kind == "mlp":
        return 0.9 if job.spec.settings.train.learning_rate == 0.1 else 0.85
    return 0.5 if job.spec.settings.train.learning_rate == 0.1 else 0.8


@pytest.mark.parametrize(
    "grid",
    [
        {"variants": {"t": {}, "mlp": KINDS["mlp"]}, "sweep": {RATE: [0.1, 0.02]}, "baseline": "t"},
        {
            "sweep": {RATE: [0.1, 0.02], "model.kind": ["transformer", "mlp"]},
            "baseline": {RATE: 0.1, "model.kind": "transformer"},
        },
    ],
)
def test_a_grid_leads_with_best_against_best_and_nobody_wins_by_a_stall(tmp_path, grid):
    results = stored_results(tmp_path, tiny_config(**grid), stalls_at_the_high_rate)
    lead = headline(results)[0]
    assert lead.startswith("Each variant is taken at") and "(by 10 points) is better" in lead
    (mlp,) = [v for v in results.variants if v.mean("val_accuracy") == pytest.approx(0.9)]
    assert results.answers[mlp.label].word == OPEN and not effects(results)


def test_failing_to_learn_from_less_data_is_a_result(tmp_path):
    grid = {"variants": {"t": {}, "mlp": KINDS["mlp"]}, "sweep": {"data.train_size": [40, 80]}}

    def accuracy(job):
        return 0.5 if job.label == "t, train_size=40" else 0.9

    results = stored_results(tmp_path, tiny_config(**grid, baseline="t"), accuracy)
    assert results.answers["mlp, train_size=40"].word == BETTER
