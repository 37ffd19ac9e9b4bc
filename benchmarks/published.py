"""Times a fine-tuning step of published encoders here and in `transformers`, on one thread each.

Both sides take the same batches of 16 texts without padding, average the tokens and use Adam.
The lab has no dropout on attention's weights, so `transformers` is spared it too.
"""

import argparse
import os
import statistics
import sys
import time

import numpy as np

MODELS = ["google/bert_uncased_L-2_H-128_A-2", "sentence-transformers/all-MiniLM-L6-v2"]
BATCH, LENGTH, WARM_UP, SECONDS = 16, 256, 2, 6


def lab_step(name, ids, labels):
    from imdb_lab.config.experiment import load_experiment
    from imdb_lab.networks.build import build_classifier, logits_model
    from imdb_lab.training.steps import build_steps

    settings = load_experiment({"pretrain": {"model": name}}).variants[0].settings
    steps = build_steps(logits_model(build_classifier(settings)), settings.train)
    return lambda: steps.train(ids.astype("int32"), labels.astype("int32"), 1e-5)


def torch_step(name, ids, labels):
    import torch
    from transformers import AutoModel

    encoder = AutoModel.from_pretrained(name, attention_probs_dropout_prob=0).train()
    head = torch.nn.Linear(encoder.config.hidden_size, 2)
    optimizer = torch.optim.Adam([*encoder.parameters(), *head.parameters()], 1e-5, fused=True)

    def step():
        optimizer.zero_grad()
        logits = head(encoder(torch.from_numpy(ids)).last_hidden_state.mean(dim=1))
        torch.nn.functional.cross_entropy(logits, torch.from_numpy(labels)).backward()
        optimizer.step()

    return step


SIDES = {"imdb-lab": lab_step, "transformers": torch_step}


def time_side(side, name):
    random, times = np.random.default_rng(0), []
    step = SIDES[side](name, random.integers(1000, 9000, (BATCH, LENGTH)), np.arange(BATCH) % 2)
    while len(times) < WARM_UP + 3 or sum(times[WARM_UP:]) < SECONDS:
        started = time.perf_counter()
        step()
        times.append(time.perf_counter() - started)
    print(statistics.median(times[WARM_UP:]))


def main():
    from common import timed

    from imdb_lab.sweep.worker import worker_environment

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--torch", required=True, help="a Python with torch and transformers")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    os.environ.update(worker_environment())
    pythons = {"imdb-lab": sys.executable, "transformers": options.torch}
    for name in MODELS:
        times = {side: [] for side in SIDES}
        for side in [*SIDES] * options.rounds:
            times[side].append(float(timed([pythons[side], __file__, side, name])[1]))
        lab, rival = map(statistics.median, times.values())
        print(f"{name}: {lab:.3f} s against {rival:.3f} s, {rival / lab:.2f} times as fast {times}")


if __name__ == "__main__":
    time_side(*sys.argv[1:]) if {*sys.argv[1:2]} & SIDES.keys() else main()
