import subprocess
import sys

import pytest

# Presses Ctrl-C at the moment that a module is looked for, as the importing library would see it.
SCRIPT = """
import runpy, signal, sys, time, weakref

def plainly():
    signal.raise_signal(signal.SIGINT)

def disguised():
    try:
        plainly()
    except KeyboardInterrupt:
        raise ImportError("initialization failed") from None

def in_exec():
    exec("plainly()")

def in_a_callback():
    doomed = Finder()
    watcher = weakref.ref(doomed, lambda _: plainly())
    del doomed
    for _ in range(500):
        time.sleep(0.01)

class Finder:
    def find_spec(self, name, *_):
        if name == "{module}":
            {how}()

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Finder())
runpy.run_module("imdb_lab", run_name="__main__")
"""


@pytest.mark.parametrize(
    ("command", "module", "how"),
    [
        ("--help", "typer", "plainly"),
        ("init", "rich", "in_exec"),
        ("sweep a.yaml", "pydantic", "disguised"),
        ("report a", "numpy", "in_a_callback"),
        ("predict a b", "numpy", "plainly"),
    ],
)
def test_ctrl_c_while_importing_exits_quietly(tmp_path, command, module, how):
    script = SCRIPT.format(module=module, how=how)
    done = subprocess.run(
        [sys.executable, "-c", script, *command.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.strip()) == (130, "")
