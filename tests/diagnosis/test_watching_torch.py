"""Watched PyTorch loops. A loop is written as the letters of its calls."""

import copy
import gc
import io
import socket
from itertools import pairwise

import pytest
from sklearn.datasets import load_digits

import gdlab
from tests.helpers import python_examples


@pytest.fixture
def nn(torch):
    torch.manual_seed(0)
    return torch.nn


@pytest.fixture
def mlp(nn):
    layers = nn.Linear(6, 24), nn.ReLU(inplace=True), nn.Linear(24, 3)
    return nn.Sequential(*layers)


@pytest.fixture
def train(torch, nn):
    X = torch.randn(480, 6)
    y = X[:, :3].argmax(1)

    def run(model, optimizer=None, calls="zbs", *, watch=gdlab.watch, **options):
        """``calls``: z is zero_grad, b backward on a new batch, s step, r record."""
        optimizer = optimizer or torch.optim.SGD(model.parameters(), 0.3)
        criterion = options.get("criterion", nn.functional.cross_entropy)
        rows = options.get("rows", lambda k: torch.randint(480, (32,)))
        watcher = watch(model, optimizer)
        for k in range(options.get("steps", 100)):
            for call in calls if "r" in calls else calls + "r":
                if call in "bf":  # f is the forward pass alone
                    i = rows(k)
                    loss = criterion(model(options.get("inputs", X)[i]), y[i])
                if call == "b":
                    loss.backward()
                elif call in "zZ":
                    optimizer.zero_grad(set_to_none=call == "z")
                elif call == "s":
                    optimizer.step()
                elif call == "r" and watcher:
                    watcher.record(loss.item() if options.get("item") else loss)
                elif call in options:
                    options[call](k)
        return watcher

    run.X, run.y = X, y
    return run


def hooks(torch, model, optimizer):
    every = torch.nn.modules.module
    tables = [every._global_forward_hooks, every._global_forward_pre_hooks]
    tables += [
        optimizer._optimizer_step_pre_hooks,
        optimizer._optimizer_step_post_hooks,
    ]
    tables += [weights._backward_hooks or {} for weights in model.parameters()]
    return sum(map(len, tables))


def verdict(watcher):
    diagnosis = gdlab.diagnose(watcher)
    return diagnosis.causes[0] if diagnosis.causes else diagnosis.verdict


@pytest.mark.parametrize(
    "calls", ["zbs", "Zbs", "bsz", "bsZ", "zbrs", "brbrbrsz", "bbsZ", "bzbs"]
)
def test_any_sound_order_of_calls_is_healthy(train, mlp, calls):
    assert verdict(train(mlp, calls=calls)) == "healthy"


@pytest.mark.parametrize(
    ("calls", "cause", "cure"),
    [
        ("bs", "gradients-not-cleared", "Call optimizer.zero_grad()"),
        ("brbrs", "gradients-not-cleared", "Call optimizer.zero_grad()"),
        ("zb", "not-updated", "Call optimizer.step()"),
        ("zfs", "not-updated", "Call loss.backward()"),
        ("bzs", "not-updated", "Move optimizer.zero_grad()"),
        ("bZs", "not-updated", "Move optimizer.zero_grad()"),
    ],
)
def test_a_missing_or_misplaced_call_is_named(train, mlp, calls, cause, cure):
    (finding,) = gdlab.diagnose(train(mlp, calls=calls, steps=30)).findings
    assert finding.cause == cause
    assert finding.cure.startswith(cure)


def awkward(torch, nn):
    """Random, stateful and tied layers, and one with a fast path for evaluation."""
    first, second = nn.Linear(8, 8), nn.Linear(8, 8)
    second.weight = first.weight
    return nn.Sequential(
        nn.LazyLinear(16),
        nn.BatchNorm1d(16),
        nn.Dropout(0.1),
        nn.Unflatten(1, (2, 8)),
        nn.TransformerEncoderLayer(8, 2, 16, batch_first=True),
        first,
        nn.ReLU(inplace=True),
        second,
        nn.Flatten(),
        nn.utils.parametrizations.spectral_norm(nn.Linear(16, 3)),
    )


def test_watching_changes_no_bit(torch, nn, train):
    def results(watch):
        torch.manual_seed(1)
        model, outputs = awkward(torch, nn), []

        def evaluate(k):
            with torch.no_grad():
                outputs.append(model.eval()(train.X[:8]))
            model.train()

        optimizer = torch.optim.Adam(model.parameters(), 0.02)
        watcher = train(model, optimizer, "zbse", watch=watch, e=evaluate, steps=40)
        return watcher, [*outputs, *model.state_dict().values(), torch.rand(1)]

    (watcher, watched), (_, plain) = results(gdlab.watch), results(lambda *_: None)
    assert all(map(torch.equal, watched, plain))
    assert gdlab.diagnose(watcher).verdict != "faulty"


def test_hooks_go_when_a_watcher_is_closed_or_dropped(torch, mlp):
    gc.collect()
    optimizer = torch.optim.SGD(mlp.parameters(), 0.1)
    with gdlab.watch(mlp, optimizer) as watcher:
        assert hooks(torch, mlp, optimizer) > 0
    assert hooks(torch, mlp, optimizer) == 0
    watcher.close()
    gdlab.watch(mlp, optimizer)
    assert hooks(torch, mlp, optimizer) == 0


def test_a_users_own_hook_is_kept(mlp, train):
    calls = []
    mlp[0].weight.register_hook(lambda gradient: calls.append(1))
    train(mlp, steps=30)
    assert len(calls) == 30


def test_a_watched_model_is_copied_and_saved_without_the_watcher(torch, mlp, train):
    optimizer, file = torch.optim.Adam(mlp.parameters(), 0.02), io.BytesIO()

    def keep(k):
        if k < 3:
            copy.deepcopy(mlp)(train.X).sum().backward()
            torch.save([mlp, optimizer, mlp.state_dict()], file)

    assert verdict(train(mlp, optimizer, "zbsk", k=keep)) == "healthy"
    assert b"gdlab" not in file.getvalue()


def test_frozen_layers_clipping_and_warm_up_raise_no_alarm(torch, nn, mlp, train):
    mlp[0].requires_grad_(False)
    optimizer = torch.optim.AdamW(mlp.parameters(), 0.1)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda k: min(1, k / 15))
    extra = {
        "c": lambda k: nn.utils.clip_grad_norm_(mlp.parameters(), 0.1),
        "w": lambda k: schedule.step(),
    }
    assert verdict(train(mlp, optimizer, "zbcsw", **extra)) == "healthy"


def test_a_body_left_out_is_a_fault_unless_it_was_trained_before(torch, mlp, train):
    def head_only():
        return gdlab.diagnose(train(mlp, torch.optim.Adam(mlp[2].parameters(), 0.1)))

    (finding,) = head_only().findings
    assert finding.cause == "not-updated"
    assert "layer '0' (Linear)" in finding.evidence
    assert "requires_grad_(False)" in finding.evidence
    train(mlp)
    mlp[2].reset_parameters()
    tuned = head_only()
    assert tuned.verdict == "unknown"
    assert "layer '0' (Linear)" in tuned.summary


@pytest.mark.parametrize("fused", [False, True])
def test_a_scaler_may_skip_steps(torch, nn, mlp, train, fused):
    optimizer = torch.optim.Adam(mlp.parameters(), 0.02, fused=fused)
    scaler = torch.amp.GradScaler("cpu", init_scale=2.0**24)
    with gdlab.watch(mlp, optimizer) as watcher:
        for rows in torch.randint(480, (100, 32)):
            with torch.autocast("cpu", torch.float16):
                loss = nn.functional.cross_entropy(mlp(train.X[rows]), train.y[rows])
            optimizer.zero_grad()
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            watcher.record(loss)
    assert scaler.get_scale() < 2**24
    assert verdict(watcher) == "healthy"


def test_a_closure_is_followed(torch, nn, mlp, train):
    optimizer = torch.optim.LBFGS(mlp.parameters(), 0.2, max_iter=2)

    def closure():
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(mlp(train.X), train.y)
        loss.backward()
        return loss

    with gdlab.watch(mlp, optimizer) as watcher:
        for _ in range(25):
            watcher.record(optimizer.step(closure))
    assert verdict(watcher) == "healthy"


def test_sparse_gradients_and_unused_rows_are_fine(torch, nn, train):
    model = nn.Sequential(nn.Embedding(5000, 8, sparse=True), nn.Linear(8, 3))
    assert verdict(train(model, inputs=train.y)) == "healthy"


def test_updates_by_hand_are_followed(torch, mlp, train):
    def update(k):
        for weights in mlp.parameters():
            weights.data -= 0.3 * weights.grad

    def alone(model, optimizer):
        return gdlab.watch(model)

    assert verdict(train(mlp, calls="buz", u=update, watch=alone)) == "healthy"
    uncleared = train(mlp, calls="bu", u=update, watch=alone, steps=20)
    assert verdict(uncleared) == "gradients-not-cleared"


def test_a_distributed_model_keeps_its_own_names(torch, nn, mlp, train, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", socket.if_nameindex()[0][1])
    distributed = torch.distributed
    store = distributed.HashStore()
    distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
    try:
        model = nn.parallel.DistributedDataParallel(mlp)
        assert verdict(train(model)) == "healthy"
        assert "layer '0'" in repr(gdlab.diagnose(train(model, calls="bs", steps=20)))
    finally:
        # PyTorch can deadlock if the model is the last to let go of the group.
        model = None
        gc.collect()
        distributed.destroy_process_group()


@pytest.mark.parametrize("item", [False, True])
def test_a_second_softmax_is_found(nn, mlp, train, item):
    mlp.append(nn.Softmax(1))
    assert verdict(train(mlp, item=item, steps=20)) == "double-softmax"

    def from_probabilities(p, y):
        return nn.functional.nll_loss(p.log(), y)

    sound = train(mlp, item=item, criterion=from_probabilities, steps=600)
    assert verdict(sound) == "healthy"


@pytest.mark.parametrize("classes_last", [False, True])
def test_a_second_softmax_is_found_in_a_loss_on_sequences(nn, train, classes_last):
    def fit(squash):
        shape = (2, 3) if classes_last else (3, 2)
        model = nn.Sequential(nn.Linear(6, 6), nn.Unflatten(1, shape))

        def criterion(z, y):
            z = squash(z.mT if classes_last else z)
            return nn.functional.cross_entropy(z, y[:, None].expand(-1, 2))

        return verdict(train(model, item=True, criterion=criterion))

    assert fit(lambda z: z.softmax(1)) == "double-softmax"
    assert fit(lambda z: z) == "healthy"


@pytest.mark.parametrize("power", [1, 2])
def test_a_distance_between_probabilities_is_no_second_softmax(nn, train, power):
    def criterion(z, y):
        errors = z.softmax(1) - nn.functional.one_hot(y, 100)
        return errors.abs().pow(power).sum(1).mean()

    options = {"inputs": 0.1 * train.X, "criterion": criterion, "steps": 12}
    model = nn.Linear(6, 100, bias=False)
    assert verdict(train(model, item=True, **options)) != "double-softmax"


def test_an_exact_line_is_no_broadcast(torch, nn, train):
    model, x = nn.Linear(1, 1), 1.0 * train.y[:, None]
    nn.init.constant_(model.weight, -0.5)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    options = {"inputs": x, "criterion": lambda z, y: ((z[:, 0] - y) ** 2).mean()}
    sound = train(model, optimizer, item=True, steps=600, **options)
    assert verdict(sound) == "healthy"


def test_a_recurrent_start_that_explodes_is_named(torch, nn, train):
    class Reader(nn.RNN):
        def forward(self, x):
            return super().forward(x.expand(30, -1, -1))[0][-1]

    model = nn.Sequential(Reader(6, 24), nn.Linear(24, 3))
    nn.init.normal_(model[0].weight_hh_l0)
    assert verdict(train(model, steps=30)) == "exploding-gradients"


@pytest.mark.parametrize("item", [False, True])
def test_a_broadcast_is_found(torch, nn, train, item):
    def fit(criterion):
        model = nn.Linear(6, 1)
        optimizer = torch.optim.SGD(model.parameters(), 0.02)
        return verdict(train(model, optimizer, item=item, criterion=criterion))

    assert fit(lambda z, y: ((z - y) ** 2).mean()) == "shape-mismatch"
    huber = nn.SmoothL1Loss()
    robust = fit(lambda z, y: huber(*torch.broadcast_tensors(z, 1.0 * y)))
    assert robust == "shape-mismatch"
    assert fit(lambda z, y: ((z[:, 0] - y) ** 2).mean()) == "healthy"
    # A loss on pairs of rows makes a square table on purpose.
    pairs = fit(lambda z, y: ((z - z.T - y[:, None] + y) ** 2).mean())
    assert pairs != "shape-mismatch"


@pytest.mark.parametrize("seed", range(4))
def test_a_step_that_kills_units_is_named_before_them(torch, nn, train, seed):
    torch.manual_seed(seed)
    hidden = nn.Linear(6, 24), nn.ReLU(), nn.Linear(24, 24), nn.ReLU()
    model = nn.Sequential(*hidden, nn.Linear(24, 3))
    watcher = train(model, torch.optim.Adam(model.parameters(), 10))
    assert gdlab.diagnose(watcher).causes == ["step-too-large", "dead-units"]


@pytest.mark.parametrize("criterion", ["MSELoss", "L1Loss"])
@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize(("paired", "expected"), [(1, "healthy"), (0, "unknown")])
def test_fitting_an_offset_is_no_progress(
    torch, nn, criterion, outputs, paired, expected
):
    X, other = torch.randn(2, 2000, 5)
    y = 30 + 2 * (X if paired else other)[:, :outputs] + torch.randn(2000, 1) / 3
    model = nn.Sequential(nn.Linear(5, 32), nn.ReLU(), nn.Linear(32, outputs))
    optimizer = torch.optim.Adam(model.parameters(), 0.02)
    watcher = gdlab.watch(model, optimizer)
    for rows in torch.randint(2000, (1500, 64)):
        loss = getattr(nn, criterion)()(model(X[rows]), y[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    assert verdict(watcher) == expected


@pytest.mark.parametrize("mean", [2.7, 5.0])  # the least loss is near 0, or negative
def test_a_likelihood_that_only_fits_the_mean_is_in_doubt(torch, nn, train, mean):
    def poisson(log_rates, _):
        counts = torch.poisson(torch.full((32, 1), mean))
        return nn.functional.poisson_nll_loss(log_rates, counts)

    model = nn.Linear(6, 1)
    nn.init.constant_(model.bias, -5)
    optimizer = torch.optim.SGD(model.parameters(), 0.005)
    diagnosis = gdlab.diagnose(train(model, optimizer, criterion=poisson, steps=800))
    assert diagnosis.verdict == "unknown"
    assert "beats a constant" in diagnosis.summary


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("rate", [0.3, 1])
def test_lbfgs_on_batches_is_not_blamed_on_their_order(torch, nn, rate, seed):
    torch.manual_seed(seed)
    model = nn.Sequential(nn.Linear(5, 32), nn.ReLU(), nn.Linear(32, 1))
    X = torch.randn(999, 5)
    y = 2 * X[:, :1] + 0.1 * torch.randn(999, 1)

    def loss_of(rows):
        model.zero_grad()
        (loss := nn.functional.mse_loss(model(X[rows]), y[rows])).backward()
        return loss

    optimizer = torch.optim.LBFGS(model.parameters(), rate, max_iter=2)
    watcher = gdlab.watch(model, optimizer)
    for k, rows in enumerate(torch.randint(999, (120, 32)), 1):
        watcher.record(optimizer.step(lambda rows=rows: loss_of(rows)))
        if k % 40 == 0:
            assert gdlab.diagnose(watcher).causes in ([], ["step-too-large"])


@pytest.mark.parametrize("seed", range(4))
def test_a_high_floor_under_momentum_is_not_healthy(torch, nn, seed):
    torch.manual_seed(seed)
    X = torch.randn(2000, 8)
    y = torch.tanh(X @ torch.randn(8, 6) / 2) @ torch.randn(6, 1) / 2
    y += 0.2 * torch.randn(2000, 1)
    model = nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 1))
    optimizer = torch.optim.Adam(model.parameters(), 0.1)
    watcher = gdlab.watch(model, optimizer)
    for rows in torch.randint(2000, (500, 32)):
        optimizer.zero_grad()
        (loss := nn.functional.mse_loss(model(X[rows]), y[rows])).backward()
        optimizer.step()
        watcher.record(loss)
    assert gdlab.diagnose(watcher).verdict != "healthy"


@pytest.mark.parametrize("offset", [0, 5, 50])
@pytest.mark.parametrize("rate", [1e-3, 3e-3, 1e-2, 3e-2])
@pytest.mark.parametrize("method", ["SGD", "Adam"])
@pytest.mark.parametrize("decay", [1, 0.99])
def test_no_start_or_schedule_hides_a_fall(torch, nn, decay, method, rate, offset):
    model, X = nn.Linear(5, 1), torch.randn(1000, 5)
    y = offset + 2 * X[:, :1] + 0.3 * torch.randn(1000, 1)
    optimizer = getattr(torch.optim, method)(model.parameters(), rate)
    watcher = gdlab.watch(model, optimizer)
    for rows in torch.randint(1000, (500, 32)):
        optimizer.zero_grad()
        (loss := nn.functional.mse_loss(model(X[rows]), y[rows])).backward()
        optimizer.step()
        optimizer.param_groups[0]["lr"] *= decay
        watcher.record(loss)
    arrived = nn.functional.mse_loss(model(X), y) < 1.5 * 0.3**2
    assert verdict(watcher) in ["unknown", "healthy" if arrived else "step-too-small"]


def test_a_robust_loss_far_from_its_targets_is_no_second_sigmoid(torch, nn):
    model, X = nn.Linear(4, 1), torch.randn(32, 4) / 20
    nn.init.constant_(model.bias, -0.32)  # where that gradient too is nearly constant
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    watcher = gdlab.watch(model, optimizer)
    for _ in range(60):
        loss = nn.functional.huber_loss(model(X), 3 + X[:, :1])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    assert "double-softmax" not in gdlab.diagnose(watcher).causes


def test_the_layer_at_fault_is_named(torch, nn, mlp, train):
    def first_finding(*arguments):
        finding = gdlab.diagnose(train(*arguments, steps=40)).findings[0]
        return f"{finding.cause} {finding.evidence}"

    dead = copy.deepcopy(mlp)
    nn.init.constant_(dead[0].bias, -9)
    assert first_finding(dead).startswith("dead-units In layer '0' (Linear), 24 of 24")

    cut = copy.deepcopy(mlp)
    cut[1].forward = lambda x: x.relu().detach()
    assert first_finding(cut).startswith("not-updated No gradient reaches layer '0'")

    optimizer = torch.optim.SGD(mlp.parameters(), 0.3)
    mlp[2] = nn.Linear(24, 3)
    assert "does not hold the parameters of layer '2'" in first_finding(mlp, optimizer)

    layers = [nn.Linear(24, 24)]
    mlp[1].forward = lambda x: layers[0](x)
    assert "A Linear runs inside the model" in first_finding(mlp)


@pytest.mark.parametrize(
    ("activation", "deviation", "cause"),
    [
        ("Sigmoid", 0.2, "vanishing-gradients"),
        ("ReLU", 2.0, "exploding-gradients"),
        ("Tanh", 0.0, "symmetric-start"),
    ],
)
def test_a_bad_start_is_named(nn, train, activation, deviation, cause):
    model = nn.Sequential()
    for sizes in [(6, 16), *[(16, 16)] * 6, (16, 3)]:
        model.extend([nn.Linear(*sizes), getattr(nn, activation)()])
        nn.init.normal_(model[-2].weight, std=deviation)
    assert verdict(train(model[:-1], steps=40)) == cause


def test_faults_in_the_data_are_named(mlp, train):
    order = train.y.argsort().split(32)
    assert verdict(train(mlp, rows=lambda k: order[k % 15])) == "unshuffled"
    assert verdict(train(mlp, inputs=1000 * train.X)) == "poor-scaling"


def test_the_manuals_examples_print_what_they_say(torch, capsys):
    for example in python_examples("docs/logs-and-loops.md"):
        exec(example, {})
        assert capsys.readouterr().out.strip() == example.rsplit("# ", 1)[1].strip()


@pytest.mark.parametrize("item", [False, True])
def test_a_missing_value_is_not_blamed_on_the_formula(mlp, train, item):
    inputs = train.X.clone()
    inputs[200, 2] = float("nan")

    def rows(k):
        return slice(32 * (k % 15), 32 * (k % 15 + 1))

    found = gdlab.diagnose(train(mlp, inputs=inputs, rows=rows, item=item))
    assert found.verdict == "unknown"
    assert "Look first for a NaN or infinity among the inputs" in found.summary


@pytest.mark.parametrize("steps", [1, 3, 9])
def test_a_second_softmax_is_caught_at_once(nn, mlp, train, steps):
    assert verdict(train(mlp, steps=steps)) == "unknown"
    twice = nn.Sequential(mlp, nn.Softmax(1))
    assert verdict(train(twice, steps=steps)) == "double-softmax"


def test_inputs_that_are_all_zero_are_no_dead_units(mlp, train):
    found = gdlab.diagnose(train(mlp, inputs=0 * train.X))
    assert "all zeros" in str(found)
    assert "dead-units" not in found.causes


def test_a_formula_that_fails_within_three_steps_is_no_blow_up(torch, nn, mlp, train):
    calls = iter(range(100))

    def criterion(logits, y):
        powers = (logits + 50 * next(calls)).exp()  # overflows at the third call
        return nn.functional.nll_loss((powers / powers.sum(1, keepdim=True)).log(), y)

    watcher = train(mlp, criterion=criterion, rows=lambda k: slice(None), steps=20)
    assert verdict(watcher) == "unstable-formula"


@pytest.mark.parametrize(("name", "rate"), [("SGD", 0.05), ("Adam", 0.01)])
def test_a_climb_up_the_negated_loss_is_not_blamed_on_the_step(
    torch, nn, mlp, train, name, rate
):
    def criterion(outputs, labels):
        loss = nn.functional.cross_entropy(outputs, labels)
        return 2 * loss.detach() - loss  # the same value, with the opposite slope

    optimizer = getattr(torch.optim, name)(mlp.parameters(), rate)
    watcher = train(mlp, optimizer, criterion=criterion, steps=200)
    diagnosis = gdlab.diagnose(watcher)
    assert diagnosis.verdict == "unknown"
    assert "called on its negative" in diagnosis.summary


@pytest.mark.parametrize("name", ["SGD", "Adam"])
def test_a_climb_through_sorted_targets_is_no_wrong_gradient(torch, nn, name):
    X = torch.randn(6400, 8)
    y = (1.5 * X[:, :1]).exp()
    model = nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 1))
    optimizer = getattr(torch.optim, name)(model.parameters(), 0.001)
    watcher = gdlab.watch(model, optimizer)
    for rows in y[:, 0].argsort().view(-1, 32):
        loss = nn.functional.mse_loss(model(X[rows]), y[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    diagnosis = gdlab.diagnose(watcher)
    assert diagnosis.verdict == "unknown"
    assert "rows sorted" in diagnosis.summary


def test_biases_that_drown_a_faint_signal_are_not_the_fault(torch, nn, train):
    sizes = [6, *[32] * 10, 3]
    layers = [nn.Linear(*pair) for pair in pairwise(sizes)]
    for layer in layers:
        nn.init.normal_(layer.weight, 0, 0.03)
    model = nn.Sequential(*[x for layer in layers for x in (layer, nn.ReLU())][:-1])
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)
    assert verdict(train(model, optimizer)) == "vanishing-gradients"


def test_updates_that_a_schedule_has_stopped_are_not_given_a_size(torch, mlp, train):
    optimizer = torch.optim.SGD(mlp.parameters(), 0.01)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 3)
    watcher = train(mlp, optimizer, "zbst", t=lambda _: schedule.step(), steps=200)
    (finding,) = gdlab.diagnose(watcher).findings
    assert finding.cause == "step-too-small"
    assert "did not change the weights" in finding.evidence


@pytest.mark.parametrize("seed", range(6))
def test_a_fall_from_a_loud_start_to_the_level_of_guessing_is_not_healthy(
    torch, nn, seed
):
    pixels, labels = map(torch.tensor, load_digits(return_X_y=True))
    torch.manual_seed(seed)
    hidden = [part for n in (64, 32, 32) for part in (nn.Linear(n, 32), nn.Tanh())]
    model = nn.Sequential(*hidden, nn.Linear(32, 10))
    for layer in model[::2]:
        nn.init.normal_(layer.weight, std=3)
    optimizer = torch.optim.SGD(model.parameters(), 0.05)
    watcher = gdlab.watch(model, optimizer)
    for rows in torch.randint(len(labels), (400, 32)):
        optimizer.zero_grad()
        outputs = model(pixels[rows].float() / 16)
        loss = nn.functional.cross_entropy(outputs, labels[rows])
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    diagnosis = gdlab.diagnose(watcher)
    assert diagnosis.verdict == "unknown"
    assert "smaller starting weights" in diagnosis.summary


def test_a_run_frozen_halfway_by_its_schedule_is_not_healthy(torch, mlp, train):
    optimizer = torch.optim.Adam(mlp.parameters(), 0.005)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 10, 0.8)
    watcher = train(mlp, optimizer, "zbst", t=lambda _: schedule.step(), steps=800)
    assert "advanced too often" in gdlab.diagnose(watcher).summary


def test_a_tanh_before_a_cross_entropy_is_not_healthy(nn, mlp, train):
    diagnosis = gdlab.diagnose(train(nn.Sequential(mlp, nn.Tanh()), steps=600))
    assert "takes raw scores" in diagnosis.summary


def test_a_softmax_over_labels_that_go_together_is_not_healthy(torch, nn):
    model = nn.Sequential(nn.Linear(6, 6), nn.Softmax(1))
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    watcher = gdlab.watch(model, optimizer)
    for X in torch.randn(400, 32, 6):
        optimizer.zero_grad()
        loss = nn.functional.binary_cross_entropy(model(X), 1.0 * (X > 0))
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    assert "needs a sigmoid" in gdlab.diagnose(watcher).summary


def test_a_feature_is_faint_beside_larger_ones_whatever_its_own_size(torch, mlp, train):
    inputs = train.X * torch.tensor([0.05, 5, 5, 5, 5, 5])
    watcher = train(mlp, torch.optim.SGD(mlp.parameters(), 0.01), inputs=inputs)
    assert "under a fiftieth" in str(gdlab.diagnose(watcher))


@pytest.mark.parametrize("criterion", ["binary_cross_entropy", "mse_loss"])
def test_two_sigmoids_that_mirror_each_other_are_not_removed(torch, nn, criterion):
    model = nn.Sequential(nn.Linear(6, 2), nn.Sigmoid())
    optimizer = torch.optim.Adam(model.parameters(), 0.03)
    watcher = gdlab.watch(model, optimizer)
    for X in torch.randn(600, 64, 6):
        Y = torch.eye(2)[(X[:, :2] + 0.4 * torch.randn(64, 2)).argmax(1)]
        optimizer.zero_grad()
        loss = getattr(nn.functional, criterion)(model(X), Y)
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    diagnosis = gdlab.diagnose(watcher)
    assert diagnosis.verdict != "faulty"
    assert "Remove it" not in diagnosis.summary
