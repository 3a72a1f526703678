"""Chapter 16 in PyTorch: one step on a batch in shards, in mixed precision."""

import numpy as np
import torch
from torch.nn.functional import cross_entropy

import gdlab


# region step
def step(model, optimizer, scaler, shards, short=None):
    """Take one step. `short` is torch.float16, torch.bfloat16 or None."""
    shards = list(shards)  # they are read twice
    b = sum(len(labels) for _, labels in shards)
    optimizer.zero_grad()
    for inputs, labels in shards:
        with torch.autocast(inputs.device.type, short, enabled=short is not None):
            loss = cross_entropy(model(inputs), labels) * len(labels) / b
        scaler.scale(loss).backward()
    scaler.unscale_(optimizer)  # any clipping goes after this line
    scaler.step(optimizer)  # skipped if the scaled gradient overflowed
    scaler.update()


# endregion


def network(dtype):
    """Return the chapter's network, at its first weights."""
    theta = torch.tensor(np.random.default_rng(0).normal(0, 0.2, (75, 32)))
    model = torch.nn.Sequential(
        torch.nn.Linear(65, 32, bias=False, dtype=dtype),
        torch.nn.ReLU(),
        torch.nn.Linear(32, 10, bias=False, dtype=dtype),
    )
    model.load_state_dict({"0.weight": theta[:65].T, "2.weight": theta[65:]})
    return model


pixels, digits = gdlab.datasets.load_digits()
X = torch.tensor(gdlab.add_intercept((pixels - pixels.mean(axis=0)) / 16))[:100]
y = torch.tensor(digits)[:100]

gradients = {}
for short in None, torch.float16, torch.bfloat16:
    dtype = torch.float64 if short is None else torch.float32
    model = network(dtype)
    optimizer = torch.optim.SGD(model.parameters(), lr=1.0)
    scaler = torch.amp.GradScaler("cpu", enabled=short is torch.float16)
    shards = zip(X.to(dtype).split(48), y.split(48), strict=True)
    step(model, optimizer, scaler, shards, short)
    gradients[short] = torch.vstack([model[0].weight.grad.T, model[2].weight.grad])
    miss = (gradients[short] - gradients[None]).norm() / gradients[None].norm()
    print(f"{short or dtype}: the gradient is off by {miss:.1%}")
