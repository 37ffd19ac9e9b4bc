"""Finding a published model's files: in a folder, in Hugging Face's cache, or on its hub."""

import json
import os
import re
import time
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from imdb_lab.errors import LabError
from imdb_lab.files import decode

EXAMPLE = "google/bert_uncased_L-2_H-128_A-2"
CONFIG, WEIGHTS = "config.json", "model.safetensors"
TOKENIZER, PIECES, TOKENIZER_OPTIONS = "tokenizer.json", "vocab.txt", "tokenizer_config.json"
SHARD = r"model-\d+-of-(\d+)\.safetensors"  # large models come in several files
# Nothing else is fetched or opened, so no pickle or code ever is. The weights arrive last.
SMALL_FILES = (CONFIG, TOKENIZER_OPTIONS, TOKENIZER, PIECES)
PAUSES = (1, 2, 4)  # seconds between attempts, while the hub is busy


def is_hub_name(name: str) -> bool:
    """Such as `google/model` or, with a revision, `google/model@abc`. Anything else is a path."""
    return bool(re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?(@[\w.-]+)?", name))


def is_offline(asked: bool = False) -> bool:
    switch = os.environ.get("IMDB_LAB_OFFLINE", "").strip().lower()
    return asked or switch not in ("", "0", "false", "no", "off")


def weights_among(names: Collection[str]) -> list[str]:
    """The one file of weights, or all the shards; nothing if one is missing."""
    if WEIGHTS in names:
        return [WEIGHTS]
    shards = [found for name in sorted(names) if (found := re.fullmatch(SHARD, name))]
    return [shard[0] for shard in shards if int(shard[1]) == len(shards)]


def files_in(folder: Path) -> list[Path]:
    """Those that the lab reads."""
    names = [path.name for path in folder.iterdir() if path.is_file()]
    return [folder / name for name in (*SMALL_FILES, *weights_among(names)) if name in names]


@dataclass(frozen=True)
class ModelSource:
    name: str  # a folder, or a name on the hub that may end in @ and a revision
    offline: bool = False

    def folder(self, whole: bool = False) -> Path:
        """Where its config.json lies, and if `whole` its tokenizer and weights too."""
        if not is_hub_name(self.name):
            return Path(self.name)
        from huggingface_hub import errors, try_to_load_from_cache

        repository, _, pinned = self.name.partition("@")
        try:
            cached = try_to_load_from_cache(repository, CONFIG, revision=pinned or None)
        except errors.HFValidationError as error:
            raise self._refused(error) from None
        folder = Path(cached).parent if isinstance(cached, str) else None
        if folder:
            present = {path.name for path in folder.iterdir()}
            if not whole or (weights_among(present) and present & {TOKENIZER, PIECES}):
                return folder
        if is_offline(self.offline):
            raise self._unreachable()
        return self._download_patiently(folder, whole)

    def revision(self) -> str:
        """The hub's name for this version of the model; empty for a folder of the user's."""
        return self.folder().name if is_hub_name(self.name) else ""

    def _download_patiently(self, folder: Path | None, whole: bool) -> Path:
        from huggingface_hub import errors

        pauses = iter(PAUSES)
        while True:
            try:
                return self._download(folder, whole)
            except Exception as error:  # which HTTP library raises it depends on the hub's version
                if isinstance(error, OSError) and error.filename:  # such as a full disk
                    raise
                answers = (error, error.__cause__)
                answer = next((e for e in answers if isinstance(e, errors.HfHubHTTPError)), None)
                if answer is None:
                    raise self._unreachable() from None
                is_busy = _status(answer) == 429 or _status(answer) >= 500
                if not is_busy or (pause := next(pauses, None)) is None:
                    raise self._refused(answer) from None
                time.sleep(pause)

    def _download(self, folder: Path | None, whole: bool) -> Path:
        """All from one revision, which is that of the `folder` if its config.json is here."""
        from huggingface_hub import hf_hub_download, model_info
        from huggingface_hub.utils import logging

        logging.set_verbosity_error()  # its advice on tokens and retries is noise here
        repository, _, pinned = self.name.partition("@")
        info = model_info(
            repository, revision=folder.name if folder else pinned or None, timeout=15
        )
        listed = [file.rfilename for file in info.siblings or []]
        folder = folder or Path(hf_hub_download(repository, CONFIG, revision=pinned or None)).parent
        for file in (*SMALL_FILES[1:], *weights_among(listed)) if whole else ():
            if file in listed:
                hf_hub_download(repository, file, revision=folder.name)
        return folder

    def _unreachable(self) -> LabError:
        why, fix = "huggingface.co can't be reached", "Try again when you are online"
        if is_offline(self.offline):
            why, fix = "downloads are off", "Run once without --offline"
        return LabError(
            f"{self.name} has not been downloaded, and {why}. {fix}, or give pretrain.model a "
            "folder that holds the model."
        )

    def _refused(self, error: Exception) -> LabError:
        from huggingface_hub import errors

        if isinstance(error, errors.GatedRepoError):
            return LabError(
                f"{self.name} is gated: its authors want you to accept their terms first. Do that "
                f"on its page at huggingface.co and run `hf auth login`, or use {EXAMPLE}."
            )
        if isinstance(error, errors.RevisionNotFoundError):
            return LabError(f"{self.name}: the model has no such revision. Check what follows @.")
        if (status := _status(error)) not in (401, 403, 404):
            return LabError(f"huggingface.co answered {status} for {self.name}. Try again later.")
        return LabError(
            f"'{self.name}' is neither a folder nor a public model on huggingface.co. Check the "
            f"spelling; a name looks like {EXAMPLE}."
        )


def _status(error: Exception) -> int:
    return int(getattr(getattr(error, "response", None), "status_code", 404))


def read_options(path: Path) -> dict[str, Any]:
    """One of a model's JSON files; empty if it has none."""
    try:
        return dict(json.loads(decode(path.read_bytes(), path))) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        line = getattr(error, "lineno", 1)
        raise LabError(f"{path}:{line}: damaged JSON. Fetch the model again.") from None
