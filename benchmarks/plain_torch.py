"""The same model as a plain PyTorch loop with fused attention. Run by speed.py."""

import json
import sys
from functools import partial

import numpy as np
import torch
from torch import nn
from torch.nn import functional


class Classifier(nn.Module):
    def __init__(self, heads, maxlen, vocab_size=20_000, width=32):
        super().__init__()
        self.heads = heads
        self.words = nn.Embedding(vocab_size, width)
        self.positions = nn.Parameter(torch.empty(maxlen, width))
        # PyTorch's default of N(0, 1) learns far more slowly, which would be unfair to it.
        nn.init.uniform_(self.words.weight, -0.05, 0.05)
        nn.init.uniform_(self.positions, -0.05, 0.05)
        self.project = nn.Linear(width, 3 * heads * width)
        self.merge = nn.Linear(heads * width, width)
        self.feed_forward = nn.Sequential(nn.Linear(width, 32), nn.ReLU(), nn.Linear(32, width))
        self.norms = nn.ModuleList(nn.LayerNorm(width, eps=1e-6) for _ in range(2))
        self.drop = nn.Dropout(0.1)
        self.head = nn.Sequential(
            self.drop, nn.Linear(width, 20), nn.ReLU(), self.drop, nn.Linear(20, 2)
        )

    def forward(self, ids):
        x = self.words(ids) + self.positions
        batch, length, width = x.shape
        projected = self.project(x).view(batch, length, 3, self.heads, width).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(*projected).transpose(1, 2).flatten(2)
        x = self.norms[0](x + self.drop(self.merge(attended)))
        x = self.norms[1](x + self.drop(self.feed_forward(x)))
        return self.head(x.mean(dim=1))


@torch.inference_mode()
def accuracy(model, ids, labels):
    model.eval()
    predicted = torch.cat([model(batch).argmax(dim=1) for batch in ids.split(32)])
    return (predicted == labels).float().mean().item()


def main(arrays_path, work):
    data = {name: torch.from_numpy(array).long() for name, array in np.load(arrays_path).items()}
    accuracies = []
    precision = partial(torch.autocast, "cpu", enabled=work["precision"] == "mixed_bfloat16")
    for seed in work["seeds"]:
        for heads in work["heads"]:
            torch.manual_seed(seed)
            model = Classifier(heads, data["train_ids"].shape[1])
            optimizer = torch.optim.Adam(model.parameters())
            for _ in range(work["epochs"]):
                model.train()
                for rows in torch.randperm(len(data["train_ids"])).split(32):
                    optimizer.zero_grad()
                    with precision():
                        logits = model(data["train_ids"][rows])
                    functional.cross_entropy(logits.float(), data["train_labels"][rows]).backward()
                    optimizer.step()
                with precision():
                    accuracy(model, data["validation_ids"], data["validation_labels"])
            with precision():
                accuracies.append(accuracy(model, data["test_ids"], data["test_labels"]))
    print(json.dumps(accuracies))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
