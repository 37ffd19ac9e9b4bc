import csv
import io
import re

import pytest
from helpers import stored_results

from imdb_lab import LabError
from imdb_lab.analysis.caveats import caveats
from imdb_lab.analysis.findings import findings
from imdb_lab.analysis.headline import headline
from imdb_lab.analysis.results import combine
from imdb_lab.analysis.tables import all_tables, summary_table, to_csv
from imdb_lab.config.experiment import load_experiment

HEADS = {"name": "heads", "sweep": {"model.num_heads": [1, 2, 4, 8]}}


def by_heads(job):
    return {1: 0.6, 2: 0.8, 4: 0.81, 8: 0.97}[job.spec.settings.model.num_heads]


def test_answers_in_the_table_and_in_words(tmp_path):
    results = stored_results(tmp_path, HEADS, by_heads)
    summary, answer = summary_table(results), headline(results)[0]
    assert summary["difference"].tolist() == pytest.approx([-0.2, 0, 0.01, 0.17])
    assert summary["test_accuracy_mean"][1] == pytest.approx(321 / 400)
    assert "num_heads=1 (by 20 points) is worse than the baseline" in answer
    assert answer.startswith("Test accuracy is 60.25% for num_heads=1, 80.25% for num_heads=2")
    assert summary["answer"].tolist() == ["worse", "baseline", "open", "better"]
    assert "Still open: num_heads=4" in answer
    assert "92% by epoch 1 for num_heads=8" in findings(results)[0]


def test_many_open_variants_are_counted_and_a_few_are_named(tmp_path):
    def still_open(heads):
        config = {"sweep": {"model.num_heads": heads}}
        results = stored_results(
            tmp_path / str(len(heads)),
            config,
            lambda job: 0.8 + job.spec.seed * job.spec.settings.model.num_heads / 200,
        )
        return re.search("Still open.*", headline(results)[0])[0]

    assert re.match(r"Still open: num_heads=1 \(.*\); num_heads=9 \(", still_open([1, 2, 9]))
    assert still_open(list(range(1, 10))).startswith("Still open: 8 variants,")


def test_the_tables_have_the_promised_columns(tmp_path):
    tables = all_tables(stored_results(tmp_path, HEADS))
    runs = "run_id variant model.num_heads seed status params best_epoch val_loss val_accuracy"
    assert {*runs.split(), "test_accuracy", "train_seconds"} <= set(tables["runs"])
    assert {"run_id", "epoch", "loss", "accuracy", "val_loss", "val_accuracy"} <= set(
        tables["history"]
    )
    assert all(
        set(table["data"]) == {"IMDB-style corpus of 800 reviews"} for table in tables.values()
    )


def test_one_seed_gets_no_answer_unless_the_model_is_deterministic(tmp_path):
    kinds = {"sweep": {"model.kind": ["tfidf", "nbsvm", "mlp"]}, "seeds": 1}
    accuracies = {"tfidf": 0.6, "nbsvm": 0.9, "mlp": 0.9}
    results = stored_results(tmp_path, kinds, lambda job: accuracies[job.spec.settings.model.kind])
    summary = summary_table(results)
    assert summary["answer"].tolist() == ["baseline", "better", "open"]
    assert summary["answer_high"][1] - summary["answer_low"][1] > 0.05


@pytest.mark.parametrize(
    ("config", "options", "phrase"),
    [
        (HEADS, {"accuracy": by_heads}, "num_heads=1 and num_heads=8 may come from size"),
        ({}, {"val_losses": (0.6, 0.4, 0.5)}, "Overfitting starts after epoch 2"),
        ({}, {"val_losses": (0.6, 0.5, 0.4)}, "still falling"),
        ({}, {"accuracy": lambda job: None if job.spec.seed else 0.8}, "failed with seed 1 and 2"),
        ({"sweep": {"model.kind": ["mlp", "tfidf"]}}, {}, "read whole reviews"),
        ({"quick": True}, {}, "quick run"),
        ({"data.source": "imdb-offline"}, {}, "offline copy"),
        ({"data.validation": "test"}, {}, "Validation used the test set"),
    ],
)
def test_a_caveat_appears_only_where_it_applies(tmp_path, config, options, phrase):
    assert caveats(stored_results(tmp_path / "plain", {})) == []
    (caveat,) = caveats(stored_results(tmp_path, config, **options))
    assert phrase in caveat


def test_the_test_set_names_no_winner(tmp_path):
    results = stored_results(tmp_path, HEADS | {"data.validation": "test"}, by_heads)
    assert results.winner() is None
    assert results.best_run() == results.variants[0].done[0]
    assert "validated on the test set" in results.data_name()


def test_combining_counts_a_shared_variant_once_and_refuses_other_data(tmp_path):
    heads = stored_results(tmp_path, HEADS)
    norms = stored_results(tmp_path, {"name": "norm", "sweep": {"model.norm": ["post", "pre"]}})
    combined = combine([heads, norms], tmp_path)
    assert [variant.label for variant in combined.variants][3:] == [
        "heads: num_heads=8",
        "norm: norm=pre",
    ]
    assert combined.baseline.label == "heads: num_heads=2"
    with pytest.raises(LabError, match="different data"):
        combine([heads, stored_results(tmp_path, {"data.test_size": 100})], tmp_path)


def test_a_label_is_no_spreadsheet_formula(tmp_path):
    variants = {"=1+1": {}, "-x": {"model.num_heads": 1}}
    table = summary_table(stored_results(tmp_path, {"variants": variants}, by_heads))
    rows = list(csv.DictReader(io.StringIO(to_csv(table))))
    assert [row["variant"] for row in rows] == ["'=1+1", "'-x"]
    assert float(rows[1]["difference"]) == pytest.approx(-0.2)


def test_combining_pools_seeds_and_keeps_failures_in_sight(tmp_path):
    first = stored_results(tmp_path, {"name": "a", "seeds": [0, 1]})
    config = {"name": "b", "seeds": [1, 2], "sweep": {"model.num_heads": [2, 4]}}
    second = stored_results(tmp_path, config, lambda job: None if "4" in job.label else 0.8)
    combined = combine([first, second], tmp_path)
    assert summary_table(combined)["n"].tolist() == [3, 0]
    assert "b: num_heads=4 failed" in caveats(combined)[0]


def test_each_step_of_a_ladder_is_judged_against_the_one_before(tmp_path):
    results = stored_results(tmp_path, HEADS | {"baseline": "Previous"}, by_heads)
    summary = summary_table(results)
    assert summary["answer"].tolist() == ["baseline", "better", "open", "better"]
    assert summary["difference"].tolist() == pytest.approx([0, 0.2, 0.01, 0.16])
    assert "(by 16 points) are better than the row above" in headline(results)[0]
    assert load_experiment(results.record.config).stepwise
    combined = summary_table(combine([results], tmp_path / "combined"))
    assert combined["difference"].tolist() == pytest.approx([0, 0.2, 0.21, 0.37])


def test_a_variant_may_be_called_previous():
    variants = {"new": {}, "previous": {"model.num_heads": 1}}
    experiment = load_experiment({"variants": variants, "baseline": "previous"})
    assert (experiment.baseline, experiment.stepwise) == ("previous", False)


def test_seeds_that_never_learned_stand_in_the_answer(tmp_path):
    def accuracy(job):
        return {
            1: 0.5 if job.spec.seed else 0.55,
            2: 0.8,
            4: 0.8 if job.spec.seed else 0.5,
            8: 0.8,
        }[job.spec.settings.model.num_heads]

    (remark,) = [
        s for s in headline(stored_results(tmp_path, HEADS, accuracy)) if "unreliable" in s
    ]
    assert remark.startswith("num_heads=4 is unreliable: 1 of its 3 seeds")
    assert "would be 80.38%" in remark  # 321 and 322 of 400


def test_size_is_no_excuse_when_the_smaller_model_wins(tmp_path):
    results = stored_results(tmp_path, HEADS, lambda job: 1.5 - by_heads(job))
    assert {"better", "worse"} <= set(summary_table(results)["answer"])
    assert not any("from size" in caveat for caveat in caveats(results))


def test_learned_positions_do_not_win_by_their_size(tmp_path):
    config, scores = {"sweep": {"model.positional": ["learned", "none"]}}, {"none": 0.6}
    results = stored_results(
        tmp_path, config, lambda job: scores.get(job.spec.settings.model.positional, 0.9)
    )
    results.variants[0].done[0].scores.params += 6400
    assert summary_table(results)["answer"][1] == "worse"
    assert not any("from size" in caveat for caveat in caveats(results))


@pytest.mark.parametrize(("pooling", "warns"), [("average", False), ("flatten", True)])
def test_position_vectors_alone_are_no_difference_in_size(tmp_path, pooling, warns):
    config = {"model.pooling": pooling, "sweep": {"data.maxlen": [50, 200]}}
    results = stored_results(tmp_path, config, lambda job: 0.6 + job.spec.settings.maxlen / 1000)
    for variant in results.variants:
        variant.done[0].scores.params += variant.settings.maxlen
    assert any("from size" in caveat for caveat in caveats(results)) == warns
