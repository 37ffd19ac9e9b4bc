import hashlib
import http.server
import os
import shutil
import socket
import tarfile
import threading

import numpy as np
import pytest
from helpers import write_corpus_folder

from imdb_lab import LabError
from imdb_lab.config.schema import Settings
from imdb_lab.data import sources
from imdb_lab.data.builtin import download
from imdb_lab.data.builtin.offline import read_offline
from imdb_lab.data.cache import CachedCorpus, corpus_path
from imdb_lab.data.sources import Sources
from imdb_lab.data.splits import split
from imdb_lab.messages import only_warnings


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("IMDB_LAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("IMDB_LAB_DATA")
    return write_corpus_folder(tmp_path / "unpacked é" / "aclImdb", per_label=20)


@pytest.fixture
def archive(folder, tmp_path):
    with tarfile.open(tmp_path / "corpus.tar.gz", "w:gz") as packed:
        for path in sorted(folder.rglob("*.txt"), reverse=True):
            packed.add(path, path.relative_to(folder.parent))
    return tmp_path / "corpus.tar.gz"


@pytest.fixture
def server(archive, monkeypatch):
    """Stands in for Stanford's. Set `body` to what it sends, and `mishaps` to what goes wrong."""
    content = archive.read_bytes()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server = self.server
            mishap = server.mishaps.pop(0) if server.mishaps else None
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) * server.resumes
            server.starts.append(start)
            if mishap in ("busy", "gone"):
                return self.send_error(503 if mishap == "busy" else 404)
            if mishap == "silence":
                return self.rfile.read()  # until the client gives up
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(content) - start))
            self.end_headers()
            self.wfile.write(server.body[start : start + 300 if mishap == "cut" else None])

        def log_message(self, *arguments):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.mishaps, server.starts, server.resumes = content, [], [], True
        monkeypatch.setattr(download, "PAUSES", (0, 0, 0))
        monkeypatch.setattr(download, "CHUNK_BYTES", 100)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(download, "URL", f"http://127.0.0.1:{server.server_port}/corpus.tar.gz")
        monkeypatch.setattr(download, "SHA256", hashlib.sha256(content).hexdigest())
        monkeypatch.setattr(download, "SIZE", len(content))
        monkeypatch.delenv("IMDB_LAB_OFFLINE")
        yield server
        server.shutdown()


def test_an_archive_its_folder_and_the_folder_above_are_the_same_data(folder, archive):
    assert len({Sources(path).open("imdb") for path in (archive, folder, folder.parent)}) == 1


def test_the_corpus_is_read_once_and_again_when_edited_or_damaged(folder, monkeypatch):
    reads, read = [], sources.read_stanford
    monkeypatch.setattr(sources, "read_stanford", lambda path: reads.append(path) or read(path))
    first = Sources(folder).open("imdb")
    assert (Sources(folder).open("imdb"), len(reads)) == (first, 1)
    cached = corpus_path(first.fingerprint)
    cached.write_bytes(cached.read_bytes()[:500])
    assert (Sources(folder).open("imdb"), len(reads)) == (first, 2)
    (folder / "train/pos/3_8.txt").write_text("Changed.")
    edited = Sources(folder).open("imdb")
    assert edited.fingerprint != first.fingerprint
    assert CachedCorpus(edited).texts("train")[23] == "Changed."


def test_a_partial_copy_is_refused(folder, archive):
    archive.write_bytes(archive.read_bytes()[:-900])
    with pytest.raises(LabError, match="not a whole, readable corpus"):
        Sources(archive).open("imdb")
    (folder / "test/neg/19_3.txt").unlink()
    with pytest.raises(LabError, match="lists 20 reviews, but test/neg/ holds 19"):
        Sources(folder).open("imdb")
    shutil.rmtree(folder)
    with pytest.raises(LabError, match="no such file"):
        Sources(folder).open("imdb")


def test_a_download_is_cached_for_offline_use(server, folder):
    downloaded = Sources().open("imdb")
    server.body = b""
    assert downloaded == Sources(offline=True).open("imdb") == Sources(folder).open("imdb")


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [(lambda body: body[:99], "broke off"), (lambda body: body[::-1], "checksum")],
)
def test_a_bad_download_is_discarded(server, tmp_path, spoil, problem):
    whole, server.body = server.body, spoil(server.body)
    with pytest.raises(LabError, match=problem):
        Sources().open("imdb")
    assert not list((tmp_path / "cache").iterdir())
    (tmp_path / "cache" / download.FILE_NAME).write_bytes(server.body)
    server.body = whole
    assert Sources().open("imdb").source == "imdb"


@pytest.mark.parametrize("resumes", [True, False])
def test_a_flaky_network_still_gives_the_full_corpus(server, tmp_path, resumes):
    server.resumes, server.mishaps = resumes, ["busy", "cut", "busy", "cut", "cut"]
    (tmp_path / "cache").mkdir()
    (killed := tmp_path / "cache" / f".partial-0-{download.FILE_NAME}").touch()
    os.utime(killed, (0, 0))
    assert Sources().open("imdb").source == "imdb" and not killed.exists()
    assert server.starts == [start * resumes for start in (0, 0, 300, 300, 600, 900)]
    (tmp_path / "usual").touch()  # so that a class can share the cache
    modes = {p.stat().st_mode for p in (tmp_path / "usual", killed.with_name(download.FILE_NAME))}
    assert len(modes) == 1


@pytest.mark.parametrize("mishap", ["silence", "busy"])
def test_a_slow_server_is_an_error_and_no_other_corpus(server, monkeypatch, mishap):
    monkeypatch.setattr(download, "STALL_SECONDS", 0.05)
    server.mishaps = [mishap] * 4
    with pytest.raises(LabError, match="broke off"):
        Sources().open("imdb")


def test_python_callers_hear_of_the_offline_copy_too(server, capsys):
    server.mishaps = ["gone"] * 8
    with only_warnings():
        Sources().open("imdb")
    out, said = capsys.readouterr()
    assert out == "" and said.startswith("Using the offline copy") and said.count("\n") == 1


def test_an_unreachable_host_switches_to_the_offline_copy_and_says_so(server, monkeypatch, said):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(download, "URL", f"http://127.0.0.1:{closed.getsockname()[1]}/")
        corpus = CachedCorpus(Sources().open("imdb"))
    assert corpus.info.source == "imdb-offline"
    assert "can't be reached" in said[0]
    counts = {
        name: np.bincount(corpus.labels(chosen.part)[chosen.rows]).tolist()
        for name, chosen in split(corpus, Settings()).items()
    }
    assert counts == {"train": [8750] * 2, "validation": [1250] * 2, "test": [2500] * 2}


def test_an_altered_offline_copy_is_refused(tmp_path):
    (tmp_path / "copy.csv").write_text("text,label,source\nfine,1,imdb\n")
    with pytest.raises(LabError, match="wrong checksum"):
        read_offline(tmp_path / "copy.csv")
