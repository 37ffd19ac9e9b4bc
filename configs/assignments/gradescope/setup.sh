#!/usr/bin/env bash
# Gradescope runs this once, to build the image. docs/instructors.md says what goes beside it.
set -euo pipefail
cd "${AUTOGRADER:-/autograder}"

# The image's own Python is too old for imdb-lab. It only installs uv, which brings a newer one.
python3 -m pip --version || { apt-get update && apt-get install -y python3-pip; }
python3 -m pip install --quiet --target tools uv
tools/bin/uv venv --python 3.12 venv
tools/bin/uv pip install --quiet --python venv source/imdb_lab-*.whl

# Read the corpus now, or each submission would wait for it. A mistake here stops the build.
IMDB_LAB_CACHE="$PWD/cache" venv/bin/python - <<'PYTHON'
from pathlib import Path

from imdb_lab.config.assignment import read_assignment
from imdb_lab.data.sources import Sources

read_assignment(Path("source/assignment.yaml"))
assert Sources().open("imdb").source == "imdb", "The corpus could not be downloaded. Build again."
PYTHON
