"""Train a network on digits with AdamW, a schedule and clipping, as in chapter 15.

Usage: python examples/recipe.py
"""

import math
from itertools import pairwise

import torch
from sklearn.datasets import load_digits
from torch import nn


def make_network():
    layers = []
    for fan_in, fan_out in pairwise([64, *[32] * 6, 10]):
        linear = nn.Linear(fan_in, fan_out, bias=False)
        nn.init.kaiming_normal_(linear.weight, nonlinearity="relu")
        layers += [linear, nn.ReLU()]
    return nn.Sequential(*layers[:-1])


# region recipe
def train(model, batches, peak=0.01, warmup=40, total=200):
    if warmup >= total:
        raise ValueError(f"a warm-up of {warmup} steps must end before step {total}")

    def share_of_peak(k):
        if k < warmup:
            return (k + 1) / warmup
        return (1 + math.cos(math.pi * min((k - warmup) / (total - warmup), 1))) / 2

    optimizer = torch.optim.AdamW(model.parameters(), lr=peak, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, share_of_peak)
    for X, labels in batches:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(X), labels).backward()
        nn.utils.clip_grad_norm_(model.parameters(), max_norm=1.0)
        optimizer.step()
        schedule.step()


# endregion

if __name__ == "__main__":
    torch.manual_seed(0)
    pixels, labels = map(torch.tensor, load_digits(return_X_y=True))
    seen, unseen = torch.randperm(len(labels)).split(1024)
    X = (pixels - pixels[seen].mean(dim=0)).float() / 16
    model = make_network()
    draws = seen[torch.randint(1024, (200, 32))]
    train(model, [(X[rows], labels[rows]) for rows in draws])
    with torch.no_grad():
        loss = nn.functional.cross_entropy(model(X[unseen]), labels[unseen]).item()
    print(f"validation loss: {loss:.2f}")
