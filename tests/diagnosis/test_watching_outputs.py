"""Watched models that give a dict, several outputs, or only a loss."""

import numpy as np
import pytest

import gdlab


def diagnosed(torch, model, loss_of, steps=300, optimizer=None, before=None):
    optimizer = optimizer or torch.optim.Adam(model.parameters(), 0.01)
    with gdlab.watch(model, optimizer) as watcher:
        for step in range(steps):
            if before:
                before(step)
            loss = loss_of()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            watcher.record(loss)
    return gdlab.diagnose(watcher)


@pytest.fixture
def nn(torch):
    torch.manual_seed(0)
    return torch.nn


def mlp(nn, inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 24), nn.Tanh(), nn.Linear(24, outputs))


PACKINGS = {
    "dict": lambda scores, loss: {"loss": loss, "logits": scores},
    "tuple": lambda scores, loss: (loss, scores),
    "several": lambda scores, loss: (loss, scores, 2 * scores),
    "loss": lambda scores, loss: (loss,),
}


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("related", [True, False])
def test_learning_only_the_shares_is_not_healthy(torch, nn, packing, related):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.body = mlp(nn, 4, 8)

        def forward(self, *, X, y):
            scores = self.body(X)
            return PACKINGS[packing](scores, nn.functional.cross_entropy(scores, y))

    def loss():
        X = torch.randn(64, 4)
        y = ((X if related else torch.randn(64, 4))[:, 0] > 0).long()
        result = model(X=X, y=y ^ (torch.rand(64) < 0.02))
        return result["loss" if packing == "dict" else 0]

    diagnosis = diagnosed(torch, model := Model(), loss, steps=600)
    assert diagnosis.verdict == ("healthy" if related else "unknown")
    words = "a constant" if packing in ("dict", "tuple") else "no single output"
    assert related or words in diagnosis.summary


def test_towers_that_collapse_are_not_healthy(torch, nn):
    towers = nn.ModuleList([mlp(nn, 6, 8), mlp(nn, 6, 8)])

    def loss():  # with no negative pairs
        X = torch.randn(64, 6)
        return -nn.functional.cosine_similarity(towers[0](X), towers[1](-X)).mean()

    diagnosis = diagnosed(torch, towers, loss)
    assert diagnosis.verdict == "unknown"
    assert "collapse" in diagnosis.summary


@pytest.mark.parametrize(
    ("shift", "peeks", "words"),
    [(0, False, ["shift the"]), (1, True, ["causal mask"]), (1, False, [])],
)
def test_a_language_model_that_sees_its_targets(torch, nn, shift, peeks, words):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed, self.head = nn.Embedding(12, 16), nn.Linear(16, 12)

        def forward(self, tokens):
            return self.head(self.embed(tokens).roll(-peeks, 1))

    def loss():
        tokens = (1 + (torch.rand(16, 21) < 0.5)).cumsum(1) % 12  # up by 1 or 2
        scores = model(tokens[:, :20]).flatten(0, 1)
        return nn.functional.cross_entropy(scores, tokens[:, shift:][:, :20].flatten())

    diagnosis = diagnosed(torch, model := Model(), loss)
    doubts = [w for w in ("shift the", "causal mask") if w in diagnosis.summary]
    assert doubts == words


@pytest.mark.parametrize("smoothing", [0.05, 0.1, 0.2])
def test_smoothed_labels_are_no_second_softmax(torch, nn, smoothing):
    # With one class in a batch and scores nearly alike, the two slopes are close.
    for spread in np.geomspace(1e-3, 0.3, 12):
        model = nn.Linear(4, 10)
        nn.init.normal_(model.weight, std=spread)
        nn.init.zeros_(model.bias)

        def loss(model=model):
            scores, y = model(torch.randn(32, 4)), torch.full((32,), 3)
            return nn.functional.cross_entropy(scores, y, label_smoothing=smoothing)

        optimizer = torch.optim.SGD(model.parameters(), 0.1)
        assert (
            "double-softmax" not in diagnosed(torch, model, loss, 30, optimizer).causes
        )


def test_a_layer_thawed_but_not_given_to_the_optimiser(torch, nn):
    model = mlp(nn, 4, 4)
    nn.init.normal_(model[0].weight)  # as if trained before
    model[0].requires_grad_(False)

    def loss():
        X = torch.randn(64, 4)
        return nn.functional.cross_entropy(model(X), X.argmax(1))

    diagnosis = diagnosed(
        torch,
        model,
        loss,
        optimizer=torch.optim.Adam(model[2].parameters(), 0.03),
        before=lambda step: model[0].requires_grad_(step > 20),
    )
    assert diagnosis.causes == ["not-updated"]


def test_large_targets_are_mentioned(torch, nn):
    model = mlp(nn, 4, 1)

    def loss():
        X = torch.randn(64, 4)
        return nn.functional.mse_loss(model(X), 2000 + 300 * X[:, :1])

    assert "large targets" in diagnosed(torch, model, loss).summary


@pytest.fixture
def transformer(torch, nn):
    """Return a model that starts as BERT does, and a loss on finding a rare token."""

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed = nn.Embedding(20, 32)
            self.query, self.key, self.value = (nn.Linear(32, 32) for _ in range(3))
            self.norm, self.head = nn.LayerNorm(32), mlp(nn, 32, 4)
            for weights in self.parameters():
                if weights.ndim == 2:
                    nn.init.normal_(weights, std=0.02)
            self.embed.requires_grad_(False)  # so that the queries come first

        def forward(self, tokens):
            h = self.embed(tokens)
            shares = (self.query(h) @ self.key(h).mT).softmax(-1)
            return self.head(self.norm(h + shares @ self.value(h))[:, 0])

    def loss():
        tokens, y = torch.randint(4, 20, (32, 6)), torch.randint(4, (32,))
        tokens[:, 1:3] = y[:, None]
        return nn.functional.cross_entropy(model(tokens), y)

    model = Model()
    return model, loss


@pytest.mark.parametrize("rate", [1e-5, 1e-3])
def test_faint_queries_are_no_vanishing_gradient(torch, transformer, rate):
    model, loss = transformer
    optimizer = torch.optim.Adam(model.parameters(), rate)
    diagnosis = diagnosed(torch, model, loss, 60, optimizer)
    assert "fades" not in str(diagnosis)


@pytest.mark.parametrize("peak", [0.01, 0.3])
@pytest.mark.parametrize("seed", range(3))
def test_a_warm_up_does_not_hide_too_high_a_rate(torch, nn, seed, peak):
    torch.manual_seed(seed)
    layer = nn.TransformerEncoderLayer(
        32, 2, 64, 0, "gelu", batch_first=True, norm_first=True
    )
    ends = nn.Embedding(32, 32), nn.Linear(32, 32)
    model = nn.Sequential(ends[0], layer, nn.LayerNorm(32), ends[1])
    ends[1].weight = nn.init.normal_(ends[0].weight, std=0.02)
    optimizer = torch.optim.AdamW(model.parameters())

    def loss():  # half of the targets are the range of their sequence
        tokens = torch.randint(32, (16, 8))
        spread = tokens.amax(1, keepdim=True) - tokens.amin(1, keepdim=True)
        y = torch.where(torch.rand(16, 8) < 0.5, spread, torch.randint(8, (16, 8)))
        return nn.functional.cross_entropy(model(tokens).mT, y)

    def schedule(step):
        optimizer.param_groups[0]["lr"] = peak * min(step / 15, (200 - step) / 185)

    diagnosis = diagnosed(torch, model, loss, 200, optimizer, schedule)
    named = "step-too-large" in diagnosis.causes or "One update" in diagnosis.summary
    assert named == (peak > 0.1)


@pytest.mark.parametrize("quirk", ["sparse units", "large scores"])
def test_a_trained_models_quirks_do_not_hide_a_low_rate(torch, nn, quirk):
    layers = [nn.Linear(8, 8), nn.Linear(8, 8), nn.Linear(8, 1024), nn.ReLU()]
    model = nn.Sequential(*layers, nn.Linear(1024, 8))
    with torch.no_grad():
        if quirk == "sparse units":
            model[2].bias[:800] = -5
        else:
            model[4].bias -= 80  # as GPT-2's are

    def loss():
        X = torch.randn(64, 8)
        return 30 * nn.functional.cross_entropy(model(X), X.argmax(1))

    optimizer = torch.optim.Adam(model.parameters(), 1e-6)
    assert diagnosed(torch, model, loss, 100, optimizer).causes == ["step-too-small"]


def test_a_steep_first_bias_is_no_vanishing_gradient(torch, nn):
    stem = nn.Linear(4, 16)
    nn.init.zeros_(stem.bias)
    model = nn.Sequential(stem, nn.LayerNorm(16, eps=1e-12), mlp(nn, 16, 4))

    def loss():  # a blank row, once normalised, magnifies the bias's gradient
        X = torch.randn(64, 4)
        X[0] = 0
        return nn.functional.cross_entropy(model(X), X.argmax(1))

    optimizer = torch.optim.Adam(model.parameters(), 1e-7)
    assert "fades" not in str(diagnosed(torch, model, loss, 60, optimizer))


def test_sorted_rows_are_seen_in_a_model_that_is_never_called_whole(torch, nn):
    parts = nn.ModuleList([mlp(nn, 4, 8), nn.Linear(8, 5)])
    batches = iter(range(60))

    def loss():
        y = torch.full((8,), next(batches) // 12)
        scores = parts[1](parts[0](torch.randn(8, 4) + y[:, None]))
        return nn.functional.cross_entropy(scores, y)

    assert (
        "nearly all of one class"
        in diagnosed(torch, parts, loss, 60).findings[0].evidence
    )


@pytest.mark.parametrize("squeezed", [True, False])
def test_a_broadcast_between_images_is_found(torch, nn, squeezed):
    model = nn.Conv2d(1, 1, 3, padding=1)

    def loss():
        masks = (torch.randn(8, 6, 6) > 0).float()
        outputs = model((masks + 0.1 * torch.randn(8, 6, 6))[:, None])
        return ((outputs[:, 0] if squeezed else outputs) - masks).square().mean()

    diagnosis = diagnosed(torch, model, loss, steps=30)
    assert ("(8, 8, 6, 6)" in " ".join(str(diagnosis).split())) != squeezed
    assert ("shape-mismatch" in diagnosis.causes) != squeezed


def test_a_rate_that_has_decayed_is_not_told_to(torch, nn):
    def run(decays):
        model = nn.Linear(4, 1)
        optimizer = torch.optim.Adam(model.parameters())

        def set_rate(step):
            optimizer.param_groups[0]["lr"] = 0.2 * min(1, 3 - decays * step / 50)

        def loss():
            X = torch.randn(8, 4)
            return (model(X)[:, 0] - X[:, 0] - 0.1 * torch.randn(8)).square().mean()

        return str(diagnosed(torch, model, loss, 150, optimizer, set_rate))

    assert "typical late" in " ".join(run(decays=False).split())
    assert "typical late" not in " ".join(run(decays=True).split())


def test_a_loss_that_sinks_below_zero_is_not_just_told_to_go_on(torch, nn):
    values = 2 + 0.1 * torch.randn(500)
    fit = nn.ParameterDict({name: torch.zeros(1) for name in ("mean", "log_sigma")})

    def loss():  # the last sign is wrong
        z = (values - fit["mean"]) / fit["log_sigma"].exp()
        return (z**2 / 2 - fit["log_sigma"]).mean()

    optimizer = torch.optim.Adam(fit.parameters(), 0.03)
    assert "check its signs" in diagnosed(torch, fit, loss, 500, optimizer).summary


@pytest.mark.parametrize("lost_at", range(1, 6))
def test_an_early_blow_up_lets_no_warning_out(torch, nn, lost_at):
    model, X = mlp(nn, 4, 1), torch.randn(16, 4)
    factors = iter([10.0**k for k in range(lost_at)] + [np.inf] * 12)
    diagnosis = diagnosed(
        torch, model, lambda: next(factors) * model(X).square().mean(), steps=12
    )
    assert diagnosis.verdict != "healthy"
