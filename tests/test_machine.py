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
