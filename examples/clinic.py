"""Watch a small network train, healthy and then with four faults of chapter 19.

Usage: python examples/clinic.py
"""

from copy import deepcopy

import torch
from sklearn.datasets import load_digits
from torch import nn

import gdlab


def make_network():
    model = nn.Sequential(
        nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 10)
    )
    for layer in model[::2]:
        nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
        nn.init.zeros_(layer.bias)
    return model


# region loop
def train(model, optimizer, batches):
    losses = []
    with gdlab.watch(model, optimizer) as watcher:
        for X, labels in batches:
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(X), labels)
            loss.backward()
            optimizer.step()
            watcher.record(loss)
            losses.append(loss.item())
    return losses, gdlab.diagnose(watcher)


# endregion


# region one-batch
def loss_on_one_batch(model, optimizer, batch, steps=320):
    model, optimizer = deepcopy((model, optimizer))  # together, so they stay linked
    losses, _ = train(model, optimizer, [batch] * steps)
    return losses[-1]  # near zero, if the network can learn


# endregion


def patients():
    """Yield a name, a model and its optimiser: sound at first, and then broken."""

    def sgd(model, rate=0.2):
        return torch.optim.SGD(model.parameters(), lr=rate)

    model = make_network()
    yield "no fault", model, sgd(model)

    model = make_network()
    yield "optimiser of another model", model, sgd(make_network())

    model = make_network()
    for layer in model[::2]:
        nn.init.constant_(layer.weight, 0.05)
    yield "constant start", model, sgd(model)

    model = make_network().append(nn.Softmax(dim=1))
    yield "softmax in the model", model, sgd(model, rate=1)

    model = make_network()
    optimizer = sgd(model, rate=0.02)
    optimizer.zero_grad = lambda: None  # as if the loop had left the call out
    yield "no zero_grad", model, optimizer


if __name__ == "__main__":
    torch.manual_seed(0)
    pixels, labels = map(torch.tensor, load_digits(return_X_y=True))
    chosen = torch.randperm(len(labels))[:1024]
    X = (pixels[chosen] - pixels[chosen].mean(dim=0)).float() / 16
    labels = labels[chosen]
    batches = [
        (X[rows], labels[rows])
        for _ in range(10)
        for rows in torch.randperm(1024).split(32)
    ]
    _, model, optimizer = next(patients())
    drilled = loss_on_one_batch(model, optimizer, batches[0])
    print(f"loss on one batch, learnt by heart: {drilled:.2f}")
    diagnoses = {}
    for name, model, optimizer in patients():
        _, diagnoses[name] = train(model, optimizer, batches)
        print(f"\n--- {name} ---\n{diagnoses[name]}")
