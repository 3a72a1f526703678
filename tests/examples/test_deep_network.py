import numpy as np
import pytest

from tests.examples.running import chapter, example


def test_it_trains_as_the_chapters_network_does(torch):
    ours, theirs = chapter("14-deep-networks"), example("deep_network.py")
    assert theirs.loss < 0.3

    model = theirs.make_network().double()
    start = ours.initialise(30, ours.HE, seed=0).values()
    for parameter, W in zip(model.parameters(), start, strict=True):
        assert parameter.std().item() == pytest.approx(ours.HE, rel=0.15)
        parameter.data = torch.tensor(W.T)
    batches = np.random.default_rng(0).permutation(1024).reshape(-1, 32)
    X, labels = torch.tensor(ours.X), torch.tensor(ours.Y.argmax(axis=1))
    expected = ours.train(ours.designs["residual + RMS"], 0.3, seed=0, epochs=1)
    theirs.train(model, X, labels, batches)
    loss = torch.nn.functional.cross_entropy(model(X[:256]), labels[:256])
    assert loss.item() == pytest.approx(expected, rel=1e-7)

    dropping = torch.nn.Sequential(torch.nn.Dropout(0.5), model)
    reported = theirs.train(dropping, X[:256], labels[:256], batches=[])
    assert reported == pytest.approx(loss.item())


@pytest.mark.parametrize(
    ("activation", "biased", "fades"),
    [("ReLU", False, False), ("ReLU", True, True), ("Sigmoid", False, True)],
)
def test_early_gradients_fade_only_if_something_keeps_the_signal_up(
    torch, activation, biased, fades
):
    torch.manual_seed(0)
    layers = [torch.nn.Linear(64, 64, bias=biased).double() for _ in range(30)]
    signal = torch.randn(256, 64).double()
    for layer in layers:
        signal = getattr(torch.nn, activation)()(layer(signal))
    torch.nn.functional.cross_entropy(signal, torch.randint(10, (256,))).backward()
    share = layers[0].weight.grad.norm() / layers[-1].weight.grad.norm()
    assert share < 1e-9 if fades else 0.1 < share < 10
