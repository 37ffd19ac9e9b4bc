"""Whether the files that an experiment read are still the ones that its results came from."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from imdb_lab.analysis.results import Results
from imdb_lab.analysis.variant import VariantResult
from imdb_lab.config.paths import PATH_KEYS, absolute_paths, is_path
from imdb_lab.data.sources import Sources
from imdb_lab.errors import LabError
from imdb_lab.messages import collected
from imdb_lab.store.records import stored_settings
from imdb_lab.usercode.reference import Reference, is_as_trained, read_reference


def changed_inputs(results: Results) -> list[str]:
    sources = Sources(offline=True)
    with collected():  # only fingerprints are compared, so what the reading says is no news
        changes = [c for v in results.finished for c in _changes(v, results.folder, sources)]
    return [
        f"{change} after {results.folder} was trained, so its config may not give these results "
        "again. Restore the file, or run the sweep again."
        for change in dict.fromkeys(changes)
    ]


def _changes(variant: VariantResult, folder: Path, sources: Sources) -> Iterator[str]:
    values = absolute_paths(variant.record.settings, folder)
    settings, run = stored_settings(values), variant.done[0]
    names = {key: Path(values[key]).name for key in PATH_KEYS if is_path(key, values.get(key))}
    start = names.pop("pretrain.vectors", None) or names.pop("pretrain.model", None)

    def has_same_data() -> bool:
        return sources.open_for(settings, run.data).fingerprint == run.data.fingerprint

    def has_same_start() -> bool:
        # A vector file's fingerprint covers the corpus's words only, so it needs the same corpus.
        return not has_same_data() or sources.pretraining_data(settings) == run.pretraining_data

    def has_same_code(written: Reference) -> bool:
        now = read_reference(Path(written.path), written.name)
        return is_as_trained(now, run.code.get(written.short, {}))

    if names:
        yield from _change(" or ".join(dict.fromkeys(names.values())), has_same_data)
    if start:
        yield from _change(start, has_same_start)
    for written in map(Reference, settings.own_code().values()):
        yield from _change(written.short, partial(has_same_code, written))


def _change(name: str, is_same: Callable[[], bool]) -> list[str]:
    try:
        return [] if is_same() else [f"{name} changed"]
    except (LabError, OSError):
        return [f"{name} was moved, or became unreadable,"]
