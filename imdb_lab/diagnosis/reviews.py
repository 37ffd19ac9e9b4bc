"""Finding again the texts that a stored run was trained and tested on."""

from pathlib import Path

from imdb_lab.config.paths import absolute_paths
from imdb_lab.config.schema import Settings
from imdb_lab.data.cache import CachedCorpus, corpus_path, is_whole
from imdb_lab.data.corpus import CorpusInfo
from imdb_lab.data.sources import Sources
from imdb_lab.errors import LabError
from imdb_lab.store.records import stored_settings


def corpus_of(data: CorpusInfo, settings: Settings, folder: Path, sources: Sources) -> CachedCorpus:
    """From the cache; else from its source, whose paths in `settings` start at `folder`."""
    corpus = CachedCorpus(data)
    if is_whole(corpus_path(data.fingerprint)):
        # An earlier release cached IMDB without its star ratings.
        if data.source == "imdb" and corpus.stars("test") is None and sources.has_imdb():
            sources.open("imdb")
        return corpus
    if settings.has_own_data:
        found = sources.open_for(stored_settings(absolute_paths(settings.used(), folder)), data)
    else:
        found = sources.open(data.source)
    if found.fingerprint != data.fingerprint:
        raise LabError(
            f"{folder}: trained on {data.title}, and the data found now is not the same. Give "
            "--data the copy of IMDB that the sweep used, or restore your own files."
        )
    return corpus
