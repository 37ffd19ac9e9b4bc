"""Downloading a model, from a stand-in for the hub on this machine."""

import hashlib
import json
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from helpers import IMDB_LAB

from imdb_lab.config.experiment import load_experiment
from imdb_lab.config.published_sizes import pinned

FILES = {path.name: path.read_bytes() for path in (Path(__file__).parent / "bert").iterdir()}
FILES |= {"pytorch_model.bin": b"a pickle", "modeling_own.py": b"code"}
COMMIT = "a" * 40


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        name = self.path.rpartition("/")[2]
        listing = {"id": "lab/tiny", "sha": COMMIT, "siblings": [{"rfilename": f} for f in FILES]}
        content = json.dumps(listing).encode() if "/api/" in self.path else FILES.get(name, b"")
        is_gated = "lab/gated" in self.path
        status = 200 if "lab/tiny" in self.path and content else 401 if is_gated else 404
        self.send_response(self.server.troubles.pop() if self.server.troubles else status)
        if is_gated:
            self.send_header("X-Error-Code", "GatedRepo")
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.troubles = [], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def plan(hub, folder, name, *flags):
    """In a process of its own, since the hub's client reads its address once."""
    (folder / "c.yaml").write_text(f"pretrain.model: {name}\n")
    environment = os.environ | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HUB_CACHE": str(folder / "hub"),
        "HF_HUB_OFFLINE": "0",
        "IMDB_LAB_OFFLINE": "0",
        "NO_PROXY": "127.0.0.1",
    }
    command = [*IMDB_LAB, "sweep", "c.yaml", "--dry-run", *flags]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_only_safe_files_are_fetched_and_only_once(hub, tmp_path):
    early = plan(hub, tmp_path, "lab/tiny", "--offline")
    assert early.returncode == 2 and "downloads are off" in early.stderr and not hub.asked
    hub.troubles.append(503)
    first = plan(hub, tmp_path, "https://huggingface.co/lab/tiny")
    assert first.returncode == 0, first.stderr
    fetched = {path.rpartition("/")[2] for path in hub.asked if "/resolve/" in path}
    assert fetched == {"config.json", "vocab.txt", "model.safetensors"}
    assert f"/lab/tiny/resolve/{COMMIT}/model.safetensors" in hub.asked
    hub.asked.clear()
    assert plan(hub, tmp_path, "lab/tiny").stdout == first.stdout and not hub.asked


def test_the_revision_is_recorded_and_can_be_asked_for(tmp_path, monkeypatch):
    cached = tmp_path / "models--lab--tiny"
    shutil.copytree(Path(__file__).parent / "bert", cached / "snapshots" / COMMIT)
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text(COMMIT)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    name = pinned("lab/tiny", load_experiment({"pretrain.model": "lab/tiny"}).published)
    assert name == f"lab/tiny@{COMMIT}"
    (cached / "refs/main").write_text("b" * 40)
    assert load_experiment({"pretrain.model": name}).variants[0].settings.model.embed_dim == 12


def test_a_gated_model_is_called_so(hub, tmp_path):
    assert "lab/gated is gated" in plan(hub, tmp_path, "lab/gated").stderr


def test_an_unknown_name_and_no_network_are_told_apart(hub, tmp_path):
    unknown = plan(hub, tmp_path, "lab/huge")
    hub.shutdown()
    hub.server_close()
    unreachable = plan(hub, tmp_path, "lab/tiny")
    assert "c.yaml:1: 'lab/huge' is neither a folder nor a public model" in unknown.stderr
    assert "c.yaml:1: lab/tiny has not been downloaded, and huggingface.co" in unreachable.stderr
    for ended in (unknown, unreachable):
        assert ended.returncode == 2 and len(ended.stderr.splitlines()) == 1
