import pytest

from imdb_lab import machine


def test_the_stopwatch_leaves_out_time_given_to_other_programs(monkeypatch):
    now = {"perf_counter": 0, "process_time": 0}
    for clock in now:
        monkeypatch.setattr(machine.time, clock, lambda clock=clock: now[clock])
    monkeypatch.setattr(machine, "_has_gpu", lambda: False)
    watch = machine.Stopwatch()
    now.update(perf_counter=106, process_time=42)
    assert watch.seconds() == 42
    now.update(process_time=200)  # several threads
    assert watch.seconds() == 106
    now.update(process_time=5)
    monkeypatch.setattr(machine, "_has_gpu", lambda: True)
    assert watch.seconds() == 106


def linux_with(files, root, monkeypatch):
    monkeypatch.setattr(machine, "ROOT", root)
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")


@pytest.mark.parametrize(
    ("groups", "limits"),
    [
        ("0::/", {"memory.max": 3000}),
        ("0::/job/step/task", {"job/memory.max": 3000, "job/step/task/memory.max": "max"}),
        ("0::/job/step", {"job/memory.max": 5000, "job/step/memory.max": 3000}),
        ("5:cpu,cpuacct:/x\n4:memory:/job", {"memory/job/memory.limit_in_bytes": 3000}),
        ("4:memory:/docker/unseen", {"memory/memory.limit_in_bytes": 3000}),
    ],
)
def test_the_tightest_memory_limit_counts(tmp_path, monkeypatch, groups, limits):
    files = {f"sys/fs/cgroup/{name}": limit for name, limit in limits.items()}
    linux_with(files | {"proc/self/cgroup": groups}, tmp_path, monkeypatch)
    assert machine.total_memory() == machine.free_memory() == 3000


@pytest.mark.parametrize(("allowed", "cores"), [({0, 4}, 1), ({0, 1}, 2), ({0, 1, 4, 5}, 2)])
def test_two_threads_of_a_core_are_one_core(tmp_path, monkeypatch, allowed, cores):
    name = "sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    linux_with({name.format(n): f"{n % 4},{n % 4 + 4}" for n in range(8)}, tmp_path, monkeypatch)
    monkeypatch.setattr(machine.os, "sched_getaffinity", lambda pid: allowed, raising=False)
    monkeypatch.setattr(machine, "cpu_count", lambda: len(allowed))
    monkeypatch.setattr(machine.psutil, "cpu_count", lambda logical: 4)
    assert machine.cores() == cores
