"""Finding a published model's files: in a folder, in Hugging Face's cache, or on its hub."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from imdb_lab.config.paths import is_path
from imdb_lab.errors import LabError
from imdb_lab.files import decode

EXAMPLE = "google/bert_uncased_L-2_H-128_A-2"
CONFIG, WEIGHTS = "config.json", "model.safetensors"
TOKENIZER, PIECES, TOKENIZER_OPTIONS = "tokenizer.json", "vocab.txt", "tokenizer_config.json"
# Nothing else is fetched or opened, so no pickle or code ever is. The weights arrive last.
FILES = (CONFIG, TOKENIZER_OPTIONS, TOKENIZER, PIECES, WEIGHTS)


def is_offline(asked: bool = False) -> bool:
    switch = os.environ.get("IMDB_LAB_OFFLINE", "").strip().lower()
    return asked or switch not in ("", "0", "false", "no", "off")


@dataclass(frozen=True)
class ModelSource:
    name: str
    offline: bool = False

    def folder(self, whole: bool = False) -> Path:
        """Where its config.json lies, and if `whole` its tokenizer and weights too."""
        if is_path("pretrain.model", self.name):
            return Path(self.name)
        from huggingface_hub import errors, try_to_load_from_cache

        try:
            cached = try_to_load_from_cache(self.name, CONFIG)
        except errors.HFValidationError as error:
            raise self._refused(error) from None
        if isinstance(cached, str):
            present = {path.name for path in Path(cached).parent.iterdir()}
            if not whole or (WEIGHTS in present and present & {TOKENIZER, PIECES}):
                return Path(cached).parent
        if is_offline(self.offline):
            raise self._unreachable()
        return self._download(FILES if whole else (CONFIG,))

    def _download(self, wanted: tuple[str, ...]) -> Path:
        from huggingface_hub import errors, hf_hub_download, model_info
        from huggingface_hub.utils import logging

        logging.set_verbosity_error()  # its advice on tokens and retries is noise here
        try:
            listed = {file.rfilename for file in model_info(self.name, timeout=15).siblings or []}
            files = [CONFIG, *(file for file in wanted[1:] if file in listed)]
            paths = [Path(hf_hub_download(self.name, file)) for file in files]
            return paths[0].parent
        except errors.HfHubHTTPError as error:
            raise self._refused(error) from None
        except Exception as error:  # which HTTP library raises it depends on the hub's version
            if isinstance(error, OSError) and error.filename:  # such as a full disk
                raise
            raise self._unreachable() from None

    def _unreachable(self) -> LabError:
        why, fix = "huggingface.co can't be reached", "Try again when you are online"
        if is_offline(self.offline):
            why, fix = "downloads are off", "Run once without --offline"
        return LabError(
            f"{self.name} has not been downloaded, and {why}. {fix}, or give pretrain.model a "
            "folder that holds the model."
        )

    def _refused(self, error: Exception) -> LabError:
        status = getattr(getattr(error, "response", None), "status_code", 404)
        if status not in (401, 403, 404):
            return LabError(f"huggingface.co answered {status} for {self.name}. Try again later.")
        return LabError(
            f"'{self.name}' is neither a folder nor a public model on huggingface.co. Check the "
            f"spelling; a name looks like {EXAMPLE}."
        )


def read_options(path: Path) -> dict[str, Any]:
    """One of a model's JSON files; empty if it has none."""
    try:
        return dict(json.loads(decode(path.read_bytes(), path))) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        line = getattr(error, "lineno", 1)
        raise LabError(f"{path}:{line}: damaged JSON. Fetch the model again.") from None
