"""Downloading a model, from a stand-in for the hub on this machine."""

import hashlib
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from helpers import IMDB_LAB

FILES = {path.name: path.read_bytes() for path in (Path(__file__).parent / "bert").iterdir()}
FILES |= {"pytorch_model.bin": b"a pickle", "modeling_own.py": b"code"}
COMMIT = "a" * 40


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        name = self.path.rpartition("/")[2]
        listing = {"id": "lab/tiny", "sha": COMMIT, "siblings": [{"rfilename": f} for f in FILES]}
        content = json.dumps(listing).encode() if "/api/" in self.path else FILES.get(name, b"")
        self.send_response(200 if "lab/tiny" in self.path and content else 404)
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
        server.asked = []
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
    first = plan(hub, tmp_path, "https://huggingface.co/lab/tiny")
    assert first.returncode == 0, first.stderr
    fetched = {path.rpartition("/")[2] for path in hub.asked if "/resolve/" in path}
    assert fetched == {"config.json", "vocab.txt", "model.safetensors"}
    hub.asked.clear()
    assert plan(hub, tmp_path, "lab/tiny").stdout == first.stdout and not hub.asked


def test_an_unknown_name_and_no_network_are_told_apart(hub, tmp_path):
    unknown = plan(hub, tmp_path, "lab/huge")
    hub.shutdown()
    hub.server_close()
    unreachable = plan(hub, tmp_path, "lab/tiny")
    assert "c.yaml:1: 'lab/huge' is neither a folder nor a public model" in unknown.stderr
    assert "c.yaml:1: lab/tiny has not been downloaded, and huggingface.co" in unreachable.stderr
    for ended in (unknown, unreachable):
        assert ended.returncode == 2 and len(ended.stderr.splitlines()) == 1
