"""The files and modules that a student's code opens. Linear models keep these tests quick."""

import shutil
import zipfile
from functools import wraps
from pathlib import Path

import numpy as np
import pytest

from imdb_lab import LabError, check_submissions, load_run, run_sweep, submit_results
from imdb_lab.config.experiment import load_experiment
from imdb_lab.data.cache import CachedCorpus, cache_folder
from imdb_lab.data.dataset import load_dataset
from imdb_lab.data.sources import Sources
from imdb_lab.sweep.plan import Planner
from imdb_lab.usercode.loading import load
from imdb_lab.usercode.notebook import with_files

HEAD = "import importlib, random, sys\nfrom pathlib import Path\nimport numpy as np\n"
HEAD += "HERE = Path(__file__).parent\n"
CLEAN = "def clean(text):\n    return ' '.join(w for w in text.split() if w not in STOP)\n"
PRAISE = {"great", "superb"}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("imdb_lab.report.publish.draw_figures", lambda results: {})


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    if name.endswith(".npy"):
        np.save(name, [content])
    else:
        Path(name).write_text(f"STOP = ['{content}']" if name.endswith("tools.py") else content)


def sweep(preprocess="work/mine.py:clean", **more):
    config = {"name": "own", "model.kind": "tfidf", "model.ngrams": 1}
    return run_sweep(config | {"data.preprocess": preprocess} | more)


def words_of(run_id):
    return load_run(Path("results/_runs", run_id)).reader.read("great superb w1").words


@pytest.mark.parametrize(
    ("file", "expression"),
    [
        ("work/lists/stop.txt", "(HERE / 'lists' / 'stop.txt').read_text().split()"),
        ("work/stop_en.txt", "np.loadtxt(f\"stop_{'en'}.txt\", str, ndmin=1).tolist()"),
        ("work/stop.npy", "np.load('stop.npy').tolist()"),
        ("stop.txt", "Path('stop.txt').read_text().split()"),
        ("data/stop.txt", "open(HERE.parent / 'data' / 'stop.txt').read().split()"),
        ("work/1-tools.py", "__import__('1-tools').STOP"),
        ("work/lib/tools.py", "sys.path.append('lib') or importlib.import_module('tools').STOP"),
        ("shared/tools.py", "sys.path.insert(0, '../shared') or __import__('tools').STOP"),
    ],
)
def test_a_file_that_is_read_is_part_of_the_run(file, expression, inline):
    write("work/mine.py", f"{HEAD}STOP = {expression}\n{CLEAN}")
    ids = []
    for word in ("great", "superb"):
        write(file, word)
        ids += [*sweep().runs["run_id"]]
    Path(file).unlink()
    assert [words_of(run_id) for run_id in ids] == [["superb", "w1"], ["great", "w1"]]


def test_a_run_reads_what_its_id_names_though_the_file_changes(inline, monkeypatch):
    write("work/mine.py", f"{HEAD}STOP = Path('stop.txt').read_text().split()\n{CLEAN}")
    write("work/stop.txt", "great")
    start = inline.submit

    def edit_and_start(spec, folder):
        write("work/stop.txt", "great" if spec.only_tries_code else "superb")
        return start(spec, folder)

    monkeypatch.setattr(inline, "submit", edit_and_start)
    (run_id,) = sweep().runs["run_id"]
    terms = load_run(Path("results/_runs", run_id)).model.terms
    assert words_of(run_id) == ["superb", "w1"] and "superb" in terms


def test_a_large_file_counts_but_is_not_copied(inline, monkeypatch):
    monkeypatch.setattr("imdb_lab.usercode.reference.MAX_KEPT_BYTES", 3)
    write("work/mine.py", f"{HEAD}STOP = open('stop.txt').read().split()\n{CLEAN}")
    write("work/stop.txt", "great")
    (first,) = sweep().runs["run_id"]
    assert words_of(first) == ["superb", "w1"] and not [*Path("results").rglob("stop.txt")]
    write("work/stop.txt", "superb")
    assert [*sweep().runs["run_id"]] != [first]
    with pytest.raises(LabError, match="too large to keep"):
        words_of(first)


def test_a_file_that_only_a_rare_text_needs_is_found_in_the_run(inline):
    lazy = "count = []\ndef clean(text):\n    count.append(1)\n"
    lazy += "    return open('late.txt').read() if len(count) == 300 else text\n"
    write("work/mine.py", lazy)
    write("work/late.txt", "late")
    runs = sweep().runs
    assert [*runs["status"]] == ["done"]
    assert Path("results/_runs", runs["run_id"][0], "code/late.txt").exists()


def test_a_zip_holds_what_was_read_and_nothing_else(inline, said):
    unused = "def download():\n    import keys\n    return open('account.json')\n"
    chosen = "def clean(text, words):\n    STOP = open(words + '.txt').read().split()\n"
    for version, word in (("v1", "great"), ("v2", "superb")):
        write(f"{version}/prep.py", f"{unused}{chosen}{CLEAN.splitlines()[1]} + ' {version}'\n")
        for name in ("short.txt", "long.txt", "account.json", "keys.py"):
            write(f"{version}/{name}", word)
    variants = {v: {"data.preprocess": f"{v}/prep.py:clean"} for v in ("v1", "v2")}
    result = sweep(None, variants=variants, **{"model.options.words": "short"})
    submit_results(result.folder, to="all.zip")
    assert "The zip holds these files of yours: prep.py, short.txt." in said
    with zipfile.ZipFile("all.zip") as bundle:
        assert not [
            n for n in bundle.namelist() if n.endswith(("long.txt", "account.json", "keys.py"))
        ]
        bundle.extractall("theirs")
    assert check_submissions("all.zip")[0].result == "passed"

    shutil.rmtree(cache_folder() / "read")
    again = run_sweep("theirs/own/config.yaml", out="again")
    assert [*again.runs["run_id"]] == [*result.runs["run_id"]]


def test_random_numbers_and_hashes_are_the_same_each_time(inline):
    drawn = "random.random(), np.random.rand(), np.random.default_rng().random(), hash('word')"
    write("work/mine.py", f"{HEAD}def clean(text):\n    return text + str([{drawn}])\n")
    folder = sweep().folder
    first, second = (load_run(folder).reader.read("a").words for _ in range(2))
    assert first == second and first[-2] == "17234728442881892"


def test_variants_with_the_same_predictions_are_called_identical(inline, said):
    write("work/mine.py", "def clean(text, unused):\n    return text\n")
    folder = sweep(sweep={"model.options.unused": [1, 2]}).folder
    assert "unused=2 is identical to" in (folder / "report.md").read_text("utf-8")
    assert any("computed exactly the same for every value" in message for message in said)


def test_no_run_shares_a_process_with_code_that_its_id_does_not_name():
    patch = "from imdb_lab.training import linear\nlinear.USUAL_C['tfidf'] = 1e-6\nSTOP = []\n"
    write("work/mine.py", patch + CLEAN)
    config = {"model.kind": "tfidf", "variants": {"lab": {}}}
    config["variants"]["own"] = {"data.preprocess": "work/mine.py:clean"}
    lab, patched = run_sweep(config, workers=1).runs["test_loss"]
    assert lab < 0.5 and patched == pytest.approx(np.log(2), abs=0.01)


def test_a_function_is_passed_as_it_is_with_what_it_uses(inline):
    def is_praise(word):
        return word in PRAISE

    def clean(text):
        return " ".join(np.array([word for word in text.split() if not is_praise(word)]))

    (run_id,) = sweep(clean).runs["run_id"]
    inline.trained.clear()
    assert [*sweep(clean).runs["run_id"]] == [run_id] and not inline.trained
    assert words_of(run_id) == ["w1"]
    submit_results("results/own", to="all.zip")
    assert check_submissions("all.zip")[0].result == "passed"
    with pytest.raises(LabError, match="wrote with `def`"):
        sweep(lambda text: text)


def test_a_function_may_use_the_open_that_jupyter_wraps(inline, monkeypatch):
    def clean(text):
        with open("stop.txt") as file:  # noqa: PTH123
            return text.replace(file.read(), "")

    write("stop.txt", "great")
    stock = open
    monkeypatch.setitem(globals(), "open", wraps(stock)(lambda *a, **k: stock(*a, **k)))
    assert words_of(*sweep(clean).runs["run_id"]) == ["superb", "w1"]


def test_code_may_log_into_a_new_folder_and_give_its_text_a_default(inline):
    logs = "Path('logs').mkdir(exist_ok=True)\nPath('logs/a.txt').write_text('loaded')\n"
    write("work/mine.py", f"{HEAD}{logs}STOP = ['great']\n{CLEAN.replace('t):', 't=str(1)):', 1)}")
    assert words_of(*sweep().runs["run_id"]) == ["superb", "w1"]
    assert Path("logs/a.txt").read_text() == "loaded"


def test_two_classes_can_be_passed_for_one_run(tmp_path):
    class Block:
        pass

    class Pool(Block):
        pass

    config = with_files({"model.block": Block, "model.pooling": Pool}, tmp_path)
    model = load_experiment(config).variants[0].settings.model
    assert load(model.pooling).__bases__[0].__name__ == load(model.block).__name__ == "Block"


def test_word_vectors_get_the_vocabulary_of_the_texts_as_the_classifier_cuts_them():
    write("mine.py", "def last(text, maxlen):\n    return ' '.join(text.split()[-maxlen:])\n")
    write("vectors.txt", "great 1 0\nawful 0 1\nw1 1 1\n")
    values = {"data.preprocess": "mine.py:last", "pretrain.vectors": "vectors.txt"}
    experiment = load_experiment(values | {"name": "a", "data.maxlen": 3, "model.embed_dim": 2})
    spec = Planner(experiment, Sources()).jobs(experiment.variants)[0].spec
    own, pretrained = (
        load_dataset(CachedCorpus(spec.data), side.settings).vocabulary.words
        for side in (spec, spec.pretraining)
    )
    assert own == pretrained
