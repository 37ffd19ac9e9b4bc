"""What a sweep takes over from the `earlier` one, whose record it finds in its folder."""

import itertools
from dataclasses import replace
from pathlib import Path
from typing import Any

from imdb_lab.config.experiment import Experiment
from imdb_lab.config.paths import relative_paths
from imdb_lab.config.schema import SECTIONS, is_default, unnest
from imdb_lab.data.corpus import CorpusInfo
from imdb_lab.store.experiments import find_experiment
from imdb_lab.store.records import ExperimentRecord
from imdb_lab.store.runs import RunStore

# Keys of a config that no run depends on.
WORDING = ("name", "question", "margin", "interpretation")
SETTLING = ("settle", "max_seeds")


def has_config(earlier: ExperimentRecord, config: dict[str, Any]) -> bool:
    """However the two are worded."""
    return _what_trains(earlier.config) == _what_trains(config)


def _what_trains(config: dict[str, Any]) -> dict[str, Any]:
    """Without defaults, because a release that adds a setting adds its default to every config."""
    changed = {key: value for key, value in unnest(config).items() if not is_default(key, value)}
    apart = (*SECTIONS, *SETTLING, *WORDING)
    return changed | {key: value for key, value in config.items() if key not in apart}


def with_free_name(experiment: Experiment, out: Path) -> Experiment:
    """Unnamed experiments are numbered, since sharing a folder was nobody's choice."""
    stem = experiment.config["name"]
    for number in itertools.count(1):
        name = stem if number == 1 else f"{stem}-{number}"
        folder = out / experiment.name.replace(stem, name, 1)
        if (earlier := find_experiment(folder)) is None:
            break
        config = relative_paths(experiment.config, folder)
        if _imdb_of(earlier) and config.get("data", {}).get("source") == "imdb":
            config["data"]["source"] = earlier.config["data"]["source"]  # the offline copy, perhaps
        if has_config(earlier, config):
            break
    return replace(experiment, name=folder.name, config=experiment.config | {"name": name})


def _imdb_of(earlier: ExperimentRecord) -> CorpusInfo | None:
    """The corpus that the experiment got when it asked for `imdb`."""
    return next((v.data for v in earlier.variants if v.settings.get("data.source") == "imdb"), None)


def corpus_to_keep(
    earlier: ExperimentRecord | None, store: RunStore, is_asked: bool
) -> CorpusInfo | None:
    """The offline copy gives way to the whole corpus on request, or before any run is done."""
    if earlier is None or (corpus := _imdb_of(earlier)) is None:
        return None
    stays = corpus.source == "imdb" or (not is_asked and store.any_done(earlier.run_ids()))
    return corpus if stays else None


def seed_counts(earlier: ExperimentRecord, now: ExperimentRecord) -> dict[str, int]:
    """For each variant that both records have, under any label: its seeds in the earlier one."""
    before = {next(iter(v.runs.values())): len(v.runs) for v in earlier.variants}
    return {
        variant.label: before[first]
        for variant in now.variants
        if (first := next(iter(variant.runs.values()))) in before
    }
