import zipfile

import pandas as pd
import pytest
from matplotlib.figure import Figure


@pytest.fixture(autouse=True)
def quick_figures(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for module in ("report.publish", "handin.true_report"):
        monkeypatch.setattr(
            f"imdb_lab.{module}.draw_figures", lambda *_: {"curves": Figure((1, 1))}
        )


@pytest.fixture
def check(cli, tmp_path):
    """The exit code, and the first zip's row of checks.csv."""

    def run(*arguments):
        code, _, err = cli("check", *arguments)
        assert code in (0, 1), err
        return code, pd.read_csv(tmp_path / "checks/checks.csv", keep_default_na=False).iloc[0]

    return run


@pytest.fixture
def unzip(tmp_path):
    def run(path):
        with zipfile.ZipFile(path) as archive:
            archive.extractall(tmp_path / "unzipped")
        return tmp_path / "unzipped"

    return run
