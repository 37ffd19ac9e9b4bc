from importlib.metadata import distributions, requires, version

import pytest
from packaging.requirements import Requirement

from imdb_lab import check_machine, doctor, machine


@pytest.mark.thorough
def test_a_sound_machine_passes_and_no_home_folder_shows(cli, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    code, out, said = cli("doctor", "--out", tmp_path / "new/results")
    assert (code, said) == (0, "") and "a tiny transformer trained on the" in out
    assert str(tmp_path) not in out and not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("flags", "has_it"),
    [("avx2 avx512_bf16 clzero", True), ("amx_bf16", True), ("avx2 avx512f f16c", False)],
)
def test_bfloat16_is_offered_only_where_it_is_quick(tmp_path, monkeypatch, flags, has_it):
    (tmp_path / "proc").mkdir()
    (tmp_path / "proc/cpuinfo").write_text(f"flags\t: {flags}\n")
    monkeypatch.setattr(machine, "ROOT", tmp_path)
    monkeypatch.setattr(doctor, "LocalExecutor", lambda workers: Broken())
    assert any("mixed_bfloat16" in found.fix for found in check_machine(out=tmp_path)) == has_it


def test_each_fault_gets_a_fix(cli, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(doctor, "version", lambda name: "2.15.0" if name == "keras" else "missing")
    for name in ("total_memory", "free_memory"):
        monkeypatch.setattr(machine, name, lambda: 10**9)
    monkeypatch.setattr(machine, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr(machine, "gpus", list)
    monkeypatch.setattr(doctor, "LocalExecutor", lambda workers: Broken())
    found = {c.topic: c for c in check_machine(out=tmp_path / "file/x", data=tmp_path / "none")}
    wrong = {topic for topic, checkup in found.items() if checkup.state == "WRONG" and checkup.fix}
    assert wrong == {"Packages", "Machine", "Corpus", "Results", "Training"}
    assert "keras is 2.15.0" in found["Packages"].fix and found["GPU"].state == "note"
    assert cli("doctor")[0] == 1


class Broken:
    def submit(self, spec, folder):
        raise doctor.WorkerDiedError("its process died with SIGILL.")

    def close(self):
        pass


@pytest.mark.parametrize(("chip", "advice"), [("x86_64", "Intel Macs"), ("arm64", "Install")])
def test_without_tensorflow_networks_are_refused_and_linear_models_train(
    cli, tmp_path, monkeypatch, inline, chip, advice
):
    monkeypatch.setattr(machine, "find_spec", lambda name: None)
    monkeypatch.setattr(machine.platform, "system", lambda: "Darwin")
    monkeypatch.setattr(machine.platform, "machine", lambda: chip)
    (tmp_path / "e.yaml").write_text("seeds: 1")
    code, _, said = cli("sweep", tmp_path / "e.yaml", "--out", tmp_path)
    assert code == 2 and advice in said and not inline.trained
    assert advice in cli("doctor", "--out", tmp_path)[1]
    assert cli("sweep", tmp_path / "e.yaml", "--out", tmp_path, "--set", "model.kind=tfidf")[0] == 0


def test_the_h5py_that_we_pick_is_the_one_tensorflow_asks_for_on_this_python():
    name = "tensorflow-cpu" if any(distributions(name="tensorflow-cpu")) else "tensorflow"
    asked = [r for r in map(Requirement, requires(name)) if r.name == "h5py"]
    (here,) = [r for r in asked if r.marker is None or r.marker.evaluate()]
    assert version("h5py") in here.specifier
