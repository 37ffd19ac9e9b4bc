"""Honest, edited and broken hand-ins, with runs written straight to the store."""

import json
import shutil
import stat
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import stored_results
from PIL import Image
from pypdf import PdfReader

from imdb_lab.report.document.blocks import Heading
from imdb_lab.report.formats.pdf import to_pdf
from imdb_lab.store.integrity import checksum

RELEASED = Path(__file__).with_name("format1.zip")  # written by 7c7f39f; never regenerate it
CONFIG = {"name": "heads", "question": "Heads?", "seeds": 3, "sweep": {"model.num_heads": [1, 2]}}


def accuracy(job):
    return 0.6 if job.spec.settings.model.num_heads == 1 else 0.8


@pytest.fixture
def results(tmp_path):
    results = stored_results(tmp_path / "results", CONFIG, accuracy)
    (results.folder / "notes.md").write_text("Two heads win by $x^2$; see [](curves.png).")
    return results


@pytest.fixture
def honest(results, cli):
    assert cli("submit", results.folder, "--author", "Student A", "--to", "honest.zip")[0] == 0
    return Path("honest.zip")


def replace(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def edit_json(path, change):
    change(content := json.loads(path.read_text("utf-8")))
    path.write_text(json.dumps(content))


def first_run(root):
    record = json.loads((root / "heads/experiment.json").read_text("utf-8"))
    return root / "_runs" / record["variants"][0]["runs"]["0"]


def test_a_class_gives_one_table_and_one_bad_zip_stops_nothing(honest, results, cli):
    cli("submit", results.folder, "--author", "=1+1", "--author", "<b>B</b>", "--to", "same.zip")
    Path("cut.zip").write_bytes(honest.read_bytes()[:1000])
    code, out, _ = cli("check", "cut.zip", honest, "same.zip", "gone.zip")
    table = pd.read_csv("checks/checks.csv")
    assert code == 1 and list(table["result"]) == ["unreadable", "passed", "passed", "unreadable"]
    assert table["authors"][2] == "'=1+1; <b>B</b>" and table["findings"][1:3].isna().all()
    assert "Student A" in out and "no whole zip" in out
    page = Path("checks/marking.html").read_text("utf-8")
    assert page.count("Two heads win") == page.count("see Figure 2") == 2 and "<b>B" not in page
    assert page.count("<figcaption>Figure 2.") == 2
    assert cli("check", honest, "same.zip")[0] == 0


def test_links_to_the_labs_own_files_change_no_claim(results, cli, check):
    replace(results.folder / "config.yaml", "seeds", "margin: 9\nseeds")
    Image.new("RGB", (9, 9)).save(results.folder / "heatmap.png")
    (results.folder / "notes.md").write_text("See [this](config.yaml).\n\n![](heatmap.png)")
    assert "heatmap.png has the name of one of the lab's" in cli("submit", results.folder)[2]
    assert check("submission.zip")[1].result == "passed"


def test_the_zip_of_another_homework_is_not_replaced(results, cli, tmp_path):
    other = stored_results(tmp_path / "results", CONFIG | {"name": "other"}).folder
    for folders, name in [([results.folder], "A.zip"), ([other], "A-2.zip")]:
        assert cli("submit", *folders, "--author", "A")[1].startswith(name)


def test_a_zip_that_was_packed_again_passes(honest, check):
    with zipfile.ZipFile(honest) as old, zipfile.ZipFile("again.zip", "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name.endswith((".md", ".csv", ".json", ".yaml")):
                content = content.replace(b"\n", b"\r\n")
            new.writestr(f"My work\\{name}", content)
            new.writestr(f"__MACOSX/My work/._{name}", b"\0")
        new.writestr("My work/.DS_Store", b"\0")
    code, row = check("again.zip")
    assert (code, row.result, row.findings) == (0, "passed", "")


def swap_labels(root):
    def swap(record):
        first, second = record["variants"]
        first["label"], second["label"] = second["label"], first["label"]
        record["variants"].reverse()

    edit_json(root / "heads/experiment.json", swap)


def relabel(root):
    """Changes the labels to fit the predictions, and everything that depends on them."""
    run = first_run(root)
    with np.load(run / "predictions.npz") as arrays:
        probabilities, labels = arrays["probabilities"], arrays["labels"]
    labels[:] = probabilities.argmax(axis=1)
    np.savez(run / "predictions.npz", probabilities=probabilities, labels=labels)

    def mend(record):
        record["scores"]["test_accuracy"] = 1
        record["checksums"]["predictions.npz"] = checksum(run / "predictions.npz")

    edit_json(run / "run.json", mend)


def drop_a_seed(root):
    edit_json(root / "heads/experiment.json", lambda record: record["variants"][0]["runs"].pop("0"))


def hide_the_runs(root):
    shutil.rmtree(root / "_runs")
    (root / "submission.json").unlink()


EDITS = {
    "summary.csv:2: answer": lambda root: replace(root / "heads/summary.csv", ",worse,", ",same,"),
    "runs.csv:2: val_loss": lambda root: replace(root / "heads/runs.csv", ",0.4,0.6,", ",0.3,0.6,"),
    "history.csv is missing": lambda root: (root / "heads/history.csv").unlink(),
    "config.yaml is missing, or": lambda root: replace(root / "heads/config.yaml", "- 1", "- 8"),
    "accuracy of 90.00%": lambda root: edit_json(
        first_run(root) / "run.json", lambda run: run["scores"].update(test_accuracy=0.9)
    ),
    "predictions.npz is missing": lambda root: (first_run(root) / "predictions.npz").unlink(),
    "other settings than": swap_labels,
    "On the true ones it scores 60.00%": relabel,
    "other seeds than": drop_a_seed,
    "submission.json is missing": hide_the_runs,
}


def test_each_edit_is_named(honest, check, unzip):
    assert check(unzip(honest))[1].result == "passed"
    for named, edit in EDITS.items():
        shutil.rmtree("unzipped")
        edit(root := unzip(honest))
        code, row = check(root)
        assert code == 1 and all(word in row.findings for word in named.split()), (
            named,
            row.findings,
        )


def test_the_grader_gets_the_report_that_the_runs_give(honest, check, unzip):
    root = unzip(honest)
    replace(root / "heads/notes.md", "Two heads win", "Two heads lead")
    (root / "report.pdf").write_bytes(to_pdf([Heading("All score 99%", 1)]))
    Image.new("RGB", (7, 7)).save(root / "heads/curves.png")
    code, row = check(root)
    assert (code, row.result) == (0, "passed")
    assert all(name in row.findings for name in ("report.pdf", "notes.md", "curves.png"))
    (paper,) = Path("checks/papers").glob("*.pdf")
    pages = PdfReader(paper).pages
    text = " ".join(page.extract_text() for page in pages)
    assert "60.25" in text and "Two heads lead" in text and "99%" not in text
    shown = [picture.image for page in pages for picture in page.images]
    shown += map(Image.open, Path("checks/pictures").glob("*.png"))
    assert len(shown) >= 2 and all(picture.size != (7, 7) for picture in shown)


@pytest.mark.parametrize("written", ["NFC", "NFD"])
def test_accents_that_a_mac_decomposed_are_no_mismatch(tmp_path, cli, check, written):
    name = unicodedata.normalize(written, "têtes")
    folder = stored_results(tmp_path / "results", CONFIG | {"name": name}).folder
    Image.new("RGB", (7, 7)).save(folder / "schéma.png")
    (folder / "notes.md").write_text("![](schéma.png)", encoding="utf-8")
    cli("submit", folder)
    with zipfile.ZipFile("submission.zip") as old, zipfile.ZipFile("mac.zip", "w") as new:
        for member in old.namelist():
            new.writestr(unicodedata.normalize("NFD", f"Café/{member}"), old.read(member))
    code, row = check("mac.zip")
    assert (code, row.result, row.findings) == (0, "passed", "")
    assert "Not shown" not in Path("checks/marking.html").read_text("utf-8")


def test_several_experiments_with_failures_pass(results, tmp_path, cli, check):
    config = {"name": "kinds ü", "seeds": 2, "sweep": {"model.kind": ["mlp", "tfidf", "gru"]}}
    failing = stored_results(
        results.store.out, config, lambda job: None if "gru" in job.label else 0.7
    )
    cli("submit", results.folder, failing.folder)
    code, row = check("submission.zip")
    assert (code, row.result) == (0, "passed") and "unfinished or failed" in row.findings


def test_labels_are_not_taken_on_trust_without_the_corpus(honest, check, monkeypatch):
    monkeypatch.delenv("IMDB_LAB_DATA")
    code, row = check(honest)
    assert (code, row.result) == (0, "partly checked") and "--data" in row.findings


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


def test_unsafe_zips_are_refused(tmp_path, check, monkeypatch):
    monkeypatch.setattr("imdb_lab.handin.unpack.MAX_UNPACKED_BYTES", 10_000)
    monkeypatch.setattr("imdb_lab.handin.unpack.MAX_TEXT_BYTES", 2000)
    np.savez_compressed("large.npz", labels=np.zeros(1000))
    cases = [
        ("../escaped.txt", b"x", "leads out"),
        ("a\\..\\..\\escaped.txt", b"x", "leads out"),
        (str(tmp_path / "escaped.txt"), b"x", "leads out"),
        ("C:/escaped.txt", b"x", "leads out"),
        (link("heads/notes.md"), b"../../secret", "is a link"),
        ("large.bin", bytes(10_001), "limit"),
        ("heads/experiment.json", bytes(2001), "limit"),
        ("_runs/a/predictions.npz", Path("large.npz").read_bytes(), "unpacks to more"),
        ("inner.zip", b"x", "Unpack it"),
        ("heads/experiment.json", b"[", "damaged"),
        ("\x1b[2J/../x", b"x", "\\x1b[2J"),
    ]
    for name, content, message in cases:
        with zipfile.ZipFile("bad.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, content)
        code, row = check("bad.zip")
        assert (code, row.result) == (1, "unreadable") and message in row.findings, name
    assert not list(tmp_path.parent.rglob("escaped.txt"))


def test_a_record_cannot_name_the_graders_files(honest, tmp_path, check, unzip):
    (tmp_path / "private.py").write_text("class Secret: ...")
    root, named = unzip(honest), f"{tmp_path / 'private.py'}:Secret"
    edit_json(root / "heads/experiment.json", lambda r: r["config"]["model"].update(block=named))
    code, row = check(root)
    assert code == 1 and "outside the zip" in row.findings


def test_a_released_zip_is_checked_as_far_as_it_goes(check, unzip):
    code, row = check(RELEASED)
    assert (code, row.result, row.runs, row.words) == (0, "partly checked", 4, 7), row.findings
    root = unzip(RELEASED)
    runs = pd.read_csv(root / "tiny/runs.csv")
    runs.assign(test_accuracy=0.99).to_csv(root / "tiny/runs.csv", index=False)
    code, row = check(root)
    assert code == 1 and "summary.csv:2: test_accuracy_mean" in row.findings


def test_a_released_zip_with_its_runs_passes(check):
    code, row = check(RELEASED.with_name("format1_settled.zip"))  # written by 6e39970
    assert (code, row.result, row.runs) == (0, "passed", 6), row.findings
