"""Loops that level off high: are their errors noise, or something left unlearnt?"""

import pytest

import gdlab

PATTERN = "rows with like inputs err alike"


@pytest.fixture
def fit(torch):
    def run(model, X, y, criterion="mse_loss", batch=64, decay=0):
        optimizer = torch.optim.Adam(model.parameters(), 0.01, weight_decay=decay)
        watcher = gdlab.watch(model, optimizer)
        for _ in range(800):
            rows = torch.randperm(len(X))[:batch]
            loss = getattr(torch.nn.functional, criterion)(model(X[rows]), y[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            watcher.record(loss)
        return gdlab.diagnose(watcher)

    return run


def network(nn, activation="Tanh", outputs=1):
    middle = getattr(nn, activation)()
    return nn.Sequential(nn.Linear(3, 32), middle, nn.Linear(32, outputs))


def curved(torch, rows=1000):
    X = torch.randn(rows, 3)
    return X, 2 * X[:, :1] + 2 * X[:, 1:2].abs() + 0.2 * torch.randn(rows, 1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("batch", [64, 1000])
@pytest.mark.parametrize("slip", [{"activation": "Identity"}, {"decay": 0.1}])
def test_a_model_that_cannot_follow_its_targets_is_not_healthy(
    torch, fit, slip, batch, seed
):
    torch.manual_seed(seed)
    model = network(torch.nn, slip.get("activation", "Tanh"))
    diagnosis = fit(model, *curved(torch), batch=batch, decay=slip.get("decay", 0))
    assert diagnosis.verdict == "unknown"
    assert PATTERN in diagnosis.summary or "still falling" in diagnosis.summary


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rows", [100, 1000])
def test_noise_is_no_pattern_however_often_a_row_returns(torch, fit, rows, seed):
    torch.manual_seed(seed)
    X = torch.randn(rows, 3)
    noise, model = torch.randn(rows, 1), network(torch.nn, "Identity")
    loud = fit(model, X, 3 * X[:, :1] + 2 * noise)
    assert PATTERN not in loud.summary
    # So much noise leaves a floor near the one that is doubted for its height alone.
    assert loud.verdict == "healthy" or "no symptom. Much of the loss" in loud.summary
    model = network(torch.nn, "Identity")
    assert fit(model, X, 3 * X[:, :1] + 1.5 * noise).verdict == "healthy"


@pytest.mark.parametrize("seed", range(3))
def test_rows_paired_with_the_wrong_targets_are_not_healthy(torch, fit, seed):
    torch.manual_seed(seed)
    X = torch.randn(4000, 3)
    y = (X > 0).long() @ torch.tensor([1, 2, 4])
    assert fit(network(torch.nn, outputs=8), X, y, "cross_entropy").verdict == "healthy"
    y[-1000:] = y[-1000:].roll(1)
    diagnosis = fit(network(torch.nn, outputs=8), X, y, "cross_entropy", batch=256)
    assert diagnosis.verdict == "unknown"
    assert "the wrong targets" in diagnosis.summary
    assert PATTERN not in diagnosis.summary


@pytest.mark.parametrize("seed", range(3))
def test_a_regression_that_has_lost_a_feature_is_not_healthy(torch, fit, seed):
    torch.manual_seed(seed)
    X = torch.randn(4000, 4)
    y = 10 + 3 * X[:, 2:].sum(1, keepdim=True)
    assert fit(network(torch.nn, "ReLU"), X[:, 1:], y).verdict != "faulty"
    diagnosis = fit(network(torch.nn, "ReLU"), X[:, :3], y, batch=256)
    assert diagnosis.verdict == "unknown"
    assert "inputs that have lost" in diagnosis.summary


def test_the_smooth_errors_of_a_close_fit_are_let_pass(torch, fit):
    torch.manual_seed(0)
    X = torch.randn(1000, 3)
    y = 3 * X[:, :1] + 0.1 * X[:, 1:2].abs()
    assert fit(network(torch.nn, "Identity"), X, y).verdict == "healthy"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("ending", "criterion"),
    [
        ("Sigmoid", "mse_loss"),
        ("Sigmoid", "binary_cross_entropy"),
        ("Softmax", "mse_loss"),
        ("Softmax", "huber_loss"),
    ],
)
def test_slopes_that_cancel_do_not_make_a_loss_a_cross_entropy(
    torch, fit, ending, criterion, seed
):
    torch.manual_seed(seed)
    nn, X = torch.nn, torch.randn(2000, 3)
    Y = torch.eye(2)[(X[:, :2] + 0.3 * torch.randn(2000, 2)).argmax(1)]
    last = nn.Softmax(1) if ending == "Softmax" else nn.Sigmoid()
    diagnosis = fit(network(nn, outputs=2).append(last), X, Y, criterion)
    assert diagnosis.verdict != "faulty"
    for hint in ("by guessing", "may do about as well", "prove a saving"):
        assert hint not in diagnosis.summary


@pytest.mark.parametrize("shape", [(), (0, 3), (8, 0), (8,), (8, 2, 100)])
@pytest.mark.parametrize("kind", ["float64", "bfloat16"])
def test_any_shape_of_input_can_be_watched(torch, shape, kind):
    model = torch.nn.PReLU().to(getattr(torch, kind))
    shifted = torch.nn.Sequential(model, torch.nn.Flatten(0) if not shape else model)
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    with gdlab.watch(shifted, optimizer) as watcher:
        for _ in range(12):
            loss = shifted(-torch.ones(shape, dtype=model.weight.dtype)).square().sum()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            watcher.record(loss)
    assert PATTERN not in gdlab.diagnose(watcher).summary


def test_a_backward_of_the_users_own_is_not_vouched_for(torch, fit):
    class Slip(torch.autograd.Function):
        forward = staticmethod(lambda _, x: x.relu())
        backward = staticmethod(lambda _, gradient: gradient)

    torch.manual_seed(0)
    model = network(torch.nn, "Identity")
    model[1].forward = Slip.apply
    diagnosis = fit(model, *curved(torch))
    assert diagnosis.verdict == "unknown"
    assert "Test Slip.backward" in diagnosis.summary


def test_a_softmax_inside_a_binary_loss_is_not_scored_as_one_class_a_row(torch):
    torch.manual_seed(0)
    model, X = network(torch.nn, outputs=3), torch.randn(500, 3)
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    watcher = gdlab.watch(model, optimizer)
    for _ in range(300):
        loss = torch.nn.BCELoss()(model(X).softmax(1), (X > 0).float())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    diagnosis = gdlab.diagnose(watcher)
    assert diagnosis.verdict == "unknown"
    assert "by guessing" not in diagnosis.summary


@pytest.mark.parametrize("seed", range(3))
def test_embeddings_that_outgrow_a_small_start_are_no_fault_of_the_step(torch, seed):
    torch.manual_seed(seed)
    ratings = torch.randn(60, 4) @ torch.randn(4, 50) + 1.5 * torch.randn(60, 50)
    model = torch.nn.ModuleList(torch.nn.Embedding(n, 4) for n in ratings.shape)
    for table in model:
        torch.nn.init.normal_(table.weight, std=0.1)
    optimizer = torch.optim.Adagrad(model.parameters(), 0.3)
    watcher = gdlab.watch(model, optimizer)
    for _ in range(500):
        i, j = torch.randint(60, (128,)), torch.randint(50, (128,))
        loss = ((model[0](i) * model[1](j)).sum(1) - ratings[i, j]).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    assert gdlab.diagnose(watcher).verdict != "faulty"


def test_a_squared_error_near_log_2_is_not_taken_for_guessing(torch, fit):
    torch.manual_seed(0)
    X, noise = torch.randn(1000, 3), torch.randn(1000, 1)
    y = X[:, :1] + 0.696**0.5 * noise / noise.std()
    diagnosis = fit(torch.nn.Linear(3, 1), X, y, batch=1000)
    assert "about 0.69" in diagnosis.summary
    assert "cross-entropy" not in diagnosis.summary


@pytest.mark.parametrize("noise", [0.7, 3])
def test_accumulation_does_not_change_how_high_a_floor_looks(torch, noise):
    torch.manual_seed(0)
    X, model = torch.randn(4000, 3), network(torch.nn, "ReLU")
    y = 10 + 3 * X[:, :1] + noise * torch.randn(4000, 1)
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    watcher = gdlab.watch(model, optimizer)
    for batches in torch.randint(4000, (800, 8, 64)):
        optimizer.zero_grad()
        for rows in batches:
            loss = torch.nn.functional.mse_loss(model(X[rows]), y[rows])
            (loss / 8).backward()
            watcher.record(loss)
        optimizer.step()
    assert ("Much of the loss" in gdlab.diagnose(watcher).summary) == (noise == 3)
