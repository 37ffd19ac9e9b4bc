"""Reading a published encoder's weights and tokenizer, under the lab's names and token ids."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from imdb_lab import hub
from imdb_lab.config.published_sizes import sizes_of
from imdb_lab.data.cache import corpus_path
from imdb_lab.data.text.vocabulary import Vocabulary
from imdb_lab.errors import LabError
from imdb_lab.files import decode, write_arrays

VOCABULARY = "vocabulary"  # the array that holds it, as JSON

# An attribute of `TokenAndPositionEmbedding`, and its name in the file.
EMBEDDINGS = {
    "tokens.embeddings": "word_embeddings.weight",
    "positions": "position_embeddings.weight",
    "segment_vectors": "token_type_embeddings.weight",
    "norm.gamma": "LayerNorm.weight",
    "norm.beta": "LayerNorm.bias",
}
# The attributes of `TransformerBlock` that hold a weight and its bias, and BERT's and DistilBERT's
# name for that pair.
BLOCK = {
    "attention.query_kernel attention.query_bias": ("attention.self.query", "attention.q_lin"),
    "attention.key_kernel attention.key_bias": ("attention.self.key", "attention.k_lin"),
    "attention.value_kernel attention.value_bias": ("attention.self.value", "attention.v_lin"),
    "attention.output_kernel attention.output_bias": (
        "attention.output.dense",
        "attention.out_lin",
    ),
    "attention_norm.gamma attention_norm.beta": ("attention.output.LayerNorm", "sa_layer_norm"),
    "expand.kernel expand.bias": ("intermediate.dense", "ffn.lin1"),
    "contract.kernel contract.bias": ("output.dense", "ffn.lin2"),
    "feed_forward_norm.gamma feed_forward_norm.beta": ("output.LayerNorm", "output_layer_norm"),
}
NORMALIZING = {  # keys of tokenizer_config.json, and the tokenizers library's names for them
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
}
PROBE = "Café 中文, isn't it?"  # its pieces tell how case, accents and scripts are treated
# In the order of the lab's ids, 0 to 4.
SPECIAL = {"pad": "[PAD]", "cls": "[CLS]", "unk": "[UNK]", "mask": "[MASK]", "sep": "[SEP]"}


def cache_model(source: hub.ModelSource) -> str:
    """Returns the fingerprint of its weights and tokenizer."""
    folder, sizes = source.folder(whole=True), sizes_of(source)
    weights = [file for file in hub.files_in(folder) if file.suffix == ".safetensors"]
    if not weights and any(folder.glob("model-*.safetensors")):
        raise LabError(f"{folder}: some of its files of weights are missing. Fetch it again.")
    if not weights:
        raise LabError(
            f"{source.name} has no {hub.WEIGHTS}. Other formats, such as pytorch_model.bin, can "
            f"run code as they load, so they are never opened. Use a model such as {hub.EXAMPLE}."
        )
    vocabulary, their_ids = _read_tokenizer(folder, sizes["data.vocab_size"])
    arrays = dict(_weights(weights, sizes))
    arrays["embeddings/tokens.embeddings"] = arrays["embeddings/tokens.embeddings"][their_ids]
    # The tokenizer's JSON is left out: it varies with the version of the library that wrote it.
    digest = hashlib.sha256(json.dumps([vocabulary.words, vocabulary.pieces(PROBE)]).encode())
    for array in arrays.values():
        digest.update(array.tobytes())
    fingerprint = digest.hexdigest()[:16]
    write_arrays(corpus_path(fingerprint), arrays | {VOCABULARY: vocabulary.as_array()})
    return fingerprint


def vocabulary_in(arrays: Any) -> Vocabulary:
    return Vocabulary.from_array(arrays[VOCABULARY])


def cached_vocabulary(fingerprint: str) -> Vocabulary:
    with np.load(corpus_path(fingerprint)) as arrays:
        return vocabulary_in(arrays)


def _weights(files: list[Path], sizes: dict[str, Any]) -> Iterator[tuple[str, np.ndarray]]:
    """As "layer/attribute". Attention's kernels are (width, width), with heads side by side."""
    stored = {name: tensor for file in files for name, tensor in _read_tensors(file).items()}
    path, width, inner = files[0], sizes["model.embed_dim"], sizes["model.ff_dim"]

    def take(names: list[str], *shape: int) -> np.ndarray:
        found = next((stored[name] for name in names if name in stored), None)
        if found is None or found.shape != shape or not np.isfinite(found).all():
            raise LabError(
                f"{path}: {names[0]} is missing, or isn't what config.json describes. Fetch the "
                "model again."
            )
        return found.astype("float32")

    # DistilBERT has no segments, which vectors of 0 amount to. A third segment is never used.
    segments = f"embeddings.{EMBEDDINGS['segment_vectors']}"
    stored[segments] = np.pad(stored.get(segments, np.zeros((1, width))), [(0, 1), (0, 0)])[:2]
    rows: list[list[int]] = [[sizes["data.vocab_size"]], [sizes["data.maxlen"]], [2], [], []]
    for (ours, name), count in zip(EMBEDDINGS.items(), rows, strict=True):
        yield f"embeddings/{ours}", take([f"embeddings.{name}"], *count, width)
    for index in range(sizes["model.num_blocks"]):
        for pair, theirs in BLOCK.items():
            weight, bias = pair.split()
            shape = {"expand.kernel": (inner, width), "contract.kernel": (width, inner)}.get(
                weight, (width, width) if weight.endswith("kernel") else (width,)
            )
            weights, biases = (
                [f"layer.{index}.{name}.{end}" for name in theirs] for end in ("weight", "bias")
            )
            yield f"block_{index}/{weight}", take(weights, *shape).T  # theirs: (outputs, inputs)
            yield f"block_{index}/{bias}", take(biases, shape[0])


def _read_tensors(path: Path) -> dict[str, np.ndarray]:
    """Without the prefixes and old spellings in which checkpoints of one architecture differ."""
    import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16)
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        tensors = load_file(path)
    except (SafetensorError, TypeError) as error:
        raise LabError(f"{path}: can't be read ({error}). Fetch the model again.") from None
    prefix = r"^((distil)?bert\.)?((encoder|transformer)\.)?"
    return {
        re.sub(prefix, "", name).replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for name, tensor in tensors.items()
    }


def _is_cased(pieces: list[str]) -> bool:
    """A model that lower-cases has no use for capitals. In others, many words start with one."""
    words = [piece for piece in pieces if piece.isalpha() and piece[1:].islower()]
    return sum(word[0].isupper() for word in words) > 0.1 * len(words)


def _read_tokenizer(folder: Path, size: int) -> tuple[Vocabulary, np.ndarray]:
    """The vocabulary in the lab's order, and the model's own id for each of the lab's."""
    from tokenizers import BertWordPieceTokenizer, Tokenizer
    from tokenizers.normalizers import BertNormalizer

    options = hub.read_options(folder / hub.TOKENIZER_OPTIONS)
    path = folder / (hub.TOKENIZER if (folder / hub.TOKENIZER).is_file() else hub.PIECES)
    if not path.is_file():
        raise LabError(f"{folder} has no {hub.TOKENIZER} or {hub.PIECES}. Add the model's own.")
    text = decode(path.read_bytes(), path)
    try:
        if path.name == hub.PIECES:
            lines = [line.rstrip(" ") for line in text.rstrip().split("\n")]
            text = BertWordPieceTokenizer(
                {line: index for index, line in enumerate(lines)}, lowercase=not _is_cased(lines)
            ).to_str()
        splitter = Tokenizer.from_str(text)
        if isinstance(splitter.normalizer, BertNormalizer):  # as in transformers, the options win
            for option in options.keys() & NORMALIZING:
                setattr(splitter.normalizer, NORMALIZING[option], options[option])
        text, ids = splitter.to_str(), splitter.get_vocab()
        named = (options.get(f"{role}_token") or usual for role, usual in SPECIAL.items())
        first = [ids[name["content"] if isinstance(name, dict) else name] for name in named]
    except Exception as error:  # the library raises nothing narrower
        raise LabError(
            f"{path}: not a BERT's tokenizer ({error}). Fetch the model again."
        ) from None
    if max(ids.values()) >= size:
        raise LabError(f"{path}: has more tokens than the model's {size:,}. Use the model's own.")
    their_ids = np.array([*first, *(index for index in range(size) if index not in first)])
    pieces = {index: piece for piece, index in ids.items()}
    words = [pieces.get(index, f"[unused row {index}]") for index in their_ids[len(first) - 1 :]]
    return Vocabulary(words, splitter=text), their_ids
