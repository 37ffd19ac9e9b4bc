import hashlib
import json
from pathlib import Path

import pytest
from helpers import ROOT, stored_results, tiny_config

from imdb_lab import LabError, run_sweep
from imdb_lab.config.assignment import read_assignment, seeds_of
from imdb_lab.handin.opened import Submission
from imdb_lab.handin.requirements import unmet_requirements
from imdb_lab.report.document.cover import Cover


def task(text):
    Path("task.yaml").write_text(text, encoding="utf-8")
    return Path("task.yaml")


def test_the_example_reads_and_so_does_a_loosely_typed_file():
    assert read_assignment(ROOT / "configs/assignments/example.yaml").personal_seeds
    loose = (
        "\ufeffMust-Vary: Model.Num_Heads, model.pooling\r\n\r\nfull data: yes\r\ndiscussion: True"
    )
    clean = "must_vary: [model.num_heads, model.pooling]\nfull_data: true\ndiscussion: true"
    assert read_assignment(task(loose)) == read_assignment(task(clean))
    assert read_assignment(task("discussion: 150\ncourse: 101")).discussion == 150
    assert read_assignment(task("rubric:\n- Plots: 2\n- Why: 1.5")).rubric == {
        "Plots": 2,
        "Why": 1.5,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seeds: 3\nseed: 2", "task.yaml:2: .*Did you mean 'seeds'"),
        ("seeds: many", "task.yaml:1: seeds can't be 'many'"),
        ("must_vary:\n- model.num_head", "task.yaml:2: .*model.num_heads"),
        ("rubric:\n  Plots: 2\n  Why: lots", "task.yaml:3: the rubric's 'Why' can't be 'lots'"),
        ("rubric: [Plots, Why]", "task.yaml:1: .*Discussion: 5"),
        ("prompts:\n- Explain: why", "task.yaml:2: .*quotes"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, message):
    with pytest.raises(LabError, match=message):
        read_assignment(task(text))


def test_seeds_follow_the_documented_formula_however_the_id_is_typed():
    digest = hashlib.sha256(b"ab123 1").digest()
    assert seeds_of(" AB 123", 3)[1] == int.from_bytes(digest) % (2**31 - 1)
    assert seeds_of("ab123", 5)[:3] == seeds_of("ab123", 3) != seeds_of("ab124", 3)


def test_submit_and_check_give_the_same_verdict(tmp_path, cli, check):
    config = {"seeds": 2, "data": {"train_size": 50}, "sweep": {"model.num_heads": [1, 2]}}
    folder = stored_results(tmp_path / "results", config).folder
    asked = task(
        "must_vary: [model.pooling]\nvary_at_least: 2\nseeds: 3\n"
        "full_data: true\ndiscussion: 5\ndata: toy"
    )
    code, out, _ = cli("submit", folder, "--assignment", asked)
    unmet = [line[2:] for line in out.splitlines() if line.startswith("- ")]
    assert code == 1 and len(unmet) == 6
    code, row = check("submission.zip", "--assignment", asked)
    assert (code, row.result) == (1, "incomplete") and all(text in row.findings for text in unmet)

    asked = task("must_vary: [model.num_heads]\nseeds: 2\ndiscussion: 5\ndata: imdb")
    (folder / "notes.md").write_text("## A heading of many words\nOnly four words here")
    assert "has 4 words" in cli("submit", folder, "--assignment", asked)[1]
    (folder / "notes.md").write_text("Now there are five words.")
    assert cli("submit", folder, "--assignment", asked)[0] == 0
    assert check("submission.zip", "--assignment", asked)[1].result == "passed"

    record = json.loads((folder / "experiment.json").read_text())
    record["variants"][0]["runs"].pop("0")  # a seed that its owner didn't like
    (folder / "experiment.json").write_text(json.dumps(record))
    code, out, err = cli("submit", folder, "--assignment", task("discussion: 5"))
    assert code == 1 and "would fail this zip" in err and "It meets" not in out


def unmet(out, config, asked, accuracy=lambda job: 0.8):
    results = stored_results(out, config | {"seeds": 1}, accuracy)
    submission = Submission(out, [results], Cover(), None)
    return " ".join(f.text for f in unmet_requirements(submission, read_assignment(task(asked))))


def test_a_token_effort_meets_no_assignment(tmp_path):
    both = {"model.num_heads": 1, "model.norm_epsilon": 1e-5}
    config = {"data": {"train_size": 100, "maxlen": 8}, "variants": {"plain": {}, "both": both}}
    asked = "vary_at_least: 2\ntexts_at_least: 200\ntokens_at_least: 50"
    found = unmet(tmp_path, config, asked, lambda job: 0.5)
    for part in ("trains on 100 texts", "reads 8 tokens", "no model that learned", "varies none"):
        assert part in found
    sizes = {"sweep": {"data.train_size": [50, 200], "data.maxlen": [8, 50]}}
    assert not unmet(tmp_path, sizes, asked)


def test_a_change_counts_if_it_is_compared_by_itself_with_a_model_that_learned(tmp_path):
    asked, heads = "must_vary: [model.num_heads, model.pooling]", {"model.num_heads": 1}
    variants = {"plain": {}, "both": heads | {"model.pooling": "max"}}
    assert unmet(tmp_path / "a", {"variants": variants}, asked).count("not by itself") == 2
    config = {"variants": variants | {"heads": heads}}
    assert not unmet(tmp_path / "a", config, asked)
    assert not unmet(tmp_path / "b", config, asked, lambda job: 0.5 + 0.3 * (job.label != "both"))
    found = unmet(tmp_path / "c", config, asked, lambda job: 0.8 if job.label == "plain" else 0.5)
    assert "model.pooling is varied, but" in found and "num_heads" not in found
    assert not unmet(tmp_path, {"sweep": {"model.kind": ["tfidf", "gru"]}}, "vary_at_least: 1")


def test_an_assignment_sets_prompts_seeds_and_silence(inline, cli, check, unzip):
    asked = task(
        "title: Lab 3\nseeds: 2\npersonal_seeds: true\ninterpretation: false\nprompts: [Why so?]"
    )
    config = tiny_config({"model.kind": "mlp"}, seeds=1, sweep={"model.dropout": [0, 0.1]})
    Path("mine.yaml").write_text(json.dumps(config))
    assert "--student" in cli("sweep", "mine.yaml", "--assignment", asked)[2]
    code, out, _ = cli("sweep", "mine.yaml", "--assignment", asked, "--student", "s1")
    assert code == 0 and {spec.seed for spec in inline.trained} == set(seeds_of("s1", 2))
    assert "## Why so?" in Path("results/mine/notes.md").read_text("utf-8")
    report = Path("results/mine/report.md").read_text("utf-8")
    assert "## Results" in report and "Still open" not in report and "accuracy is" not in report
    assert "The baseline" not in out
    run_sweep("mine.yaml", assignment=asked, student="S1", overrides={"seeds": 1})
    assert len(inline.trained) == 4

    assert cli("submit", "results/mine", "--assignment", asked, "--author", "A")[0] == 0
    assert check("A_S1_Lab-3.zip", "--assignment", asked)[1].result == "passed"
    assert check("A_S1_Lab-3.zip", "--assignment", asked, "--student", "s2")[0] == 1
    code, out, _ = cli("submit", "results/mine", "--assignment", asked, "--student", "s2")
    assert code == 1 and "seeds of s2" in out
