"""Writes the tiny random checkpoints here, and what `transformers` computes for them and for real
ones. Run it with a Python that has torch and transformers."""

import json
import string
from pathlib import Path

import numpy as np
import torch
import transformers as hf
from safetensors.torch import save_file

HERE = Path(__file__).parent
torch.manual_seed(0)
TEXTS = [
    "Great café, w12 isn't DULL: superbly loved!",
    "awful",
    "The worst of 1999 — unbelievably 中文 so",
]
REAL = {
    "real_bert": "google/bert_uncased_L-2_H-128_A-2",
    "real_minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "real_distilbert": "distilbert/distilbert-base-uncased",
}
PIECES = [
    *("[PAD]", "[unused0]", "[unused1]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"),
    *("awful", "dull", "worst", "great", "superb", "loved", "so", "the", "cafe", "café", "Great"),
    *("w", "W", "##ly", *"!,:'", *(f"##{digit}" for digit in string.digits)),
]
BERT = {
    **{"vocab_size": len(PIECES) + 2, "max_position_embeddings": 48, "hidden_size": 12},
    **{"num_hidden_layers": 2, "intermediate_size": 20},
}
TINY = {
    # As Google's: a prefix on every name, heads for pretraining, and only vocab.txt.
    "bert": hf.BertForPreTraining(hf.BertConfig(**BERT, num_attention_heads=2)),
    # As sentence-transformers': no prefix. Its other choices are unusual, so that they are tested.
    "minilm": hf.BertModel(
        hf.BertConfig(**BERT, num_attention_heads=4, layer_norm_eps=1e-3, hidden_act="relu")
    ),
    "distilbert": hf.DistilBertForMaskedLM(
        hf.DistilBertConfig(
            vocab_size=len(PIECES),
            max_position_embeddings=48,
            dim=12,
            n_layers=2,
            n_heads=3,
            hidden_dim=20,
        )
    ),
}


def write_checkpoint(name, model):
    (folder := HERE / name).mkdir(exist_ok=True)
    # Every weight differs, biases and norms included, so that no two can be mixed up unseen.
    weights = {k: v + 0.2 * torch.randn_like(v) for k, v in model.state_dict().items()}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    model.config.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(PIECES) + "\n", encoding="utf-8")
    if name == "distilbert":
        (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}\n')
    if name == "minilm":
        tokenizer = hf.AutoTokenizer.from_pretrained(folder).backend_tokenizer
        tokenizer.enable_truncation(4)  # the real one's file cuts and pads too
        tokenizer.enable_padding(length=4)
        tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    return folder


def main():
    for name, model in TINY.items():
        write_checkpoint(name, model)
    tokens, states = {}, {}
    for name, source in ({name: HERE / name for name in TINY} | REAL).items():
        tokenizer = hf.AutoTokenizer.from_pretrained(source)
        inputs = tokenizer(TEXTS, padding=True, return_tensors="pt")
        with torch.no_grad():
            output = hf.AutoModel.from_pretrained(source)(**inputs, output_hidden_states=True)
        tokens[name] = [tokenizer.convert_ids_to_tokens(row) for row in inputs["input_ids"]]
        # (layers, texts, tokens, features); 24 features of a real model keep the file small.
        states[name] = torch.stack(output.hidden_states)[..., :24].numpy()
    np.savez_compressed(HERE / "states.npz", **states)
    content = {"texts": TEXTS, "real": REAL, "tokens": tokens, "transformers": hf.__version__}
    (HERE / "expected.json").write_text(json.dumps(content) + "\n")


if __name__ == "__main__":
    main()
