"""Train thirty pre-norm residual layers on handwritten digits, as in chapter 14.

Usage: python examples/deep_network.py
"""

import torch
from sklearn.datasets import load_digits
from torch import nn


# region model
class Block(nn.Module):
    def __init__(self, width, c):
        super().__init__()
        self.c = c
        self.branch = nn.Sequential(
            nn.RMSNorm(width, eps=1e-8, elementwise_affine=False),
            nn.ReLU(),
            nn.Linear(width, width, bias=False),
        )

    def forward(self, Z):
        return Z + self.c * self.branch(Z)


def make_network(depth=30, width=64):
    model = nn.Sequential(
        nn.Linear(64, width, bias=False),
        *[Block(width, c=depth**-0.5) for _ in range(depth - 1)],
        nn.ReLU(),
        nn.Linear(width, 10, bias=False),
    )
    for module in model.modules():
        if isinstance(module, nn.Linear):
            nn.init.kaiming_normal_(module.weight, nonlinearity="relu")
    return model


# endregion


# region loop
def train(model, X, labels, batches, rate=0.3):
    optimizer = torch.optim.SGD(model.parameters(), lr=rate)
    model.train()
    for rows in batches:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(X[rows]), labels[rows]).backward()
        optimizer.step()
    model.eval()
    with torch.no_grad():
        return nn.functional.cross_entropy(model(X), labels).item()


# endregion

if __name__ == "__main__":
    torch.manual_seed(0)
    pixels, labels = map(torch.tensor, load_digits(return_X_y=True))
    chosen = torch.randperm(len(labels))[:1024]
    X = (pixels[chosen] - pixels[chosen].mean(dim=0)).float() / 16
    batches = [rows for _ in range(3) for rows in torch.randperm(1024).split(32)]
    loss = train(make_network(), X, labels[chosen], batches)
    print(f"training loss after {len(batches)} steps: {loss:.2f}")
