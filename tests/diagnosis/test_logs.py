"""Curves, tables and log files."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdlab
from gdlab import plots
from gdlab.cli import main
from gdlab.datasets.log_files import read_log
from gdlab.diagnosis.logs import as_log
from tests.helpers import python

K = np.arange(300.0)
NOISE = np.random.default_rng(0).normal(size=300)
FALL = 0.3 + 2 * np.exp(-K / 40)
DEEP = FALL - 0.28
PARTING = FALL + 2e-5 * K**2


@pytest.mark.parametrize(
    ("losses", "cause"),
    [
        (1.1**K, "step-too-large"),
        ([2, 9, 400, 1e30, np.inf, np.nan], "step-too-large"),
        (FALL + (K > 200) * 2 + 0.02 * NOISE, "step-too-large"),
        (FALL + 0.3 * (K % 2), "step-too-large"),
        (np.where(K < 200, FALL, np.nan), "unstable-formula"),
        ([np.nan] * 3, "unstable-formula"),
        (np.full(50, 0.7), "not-updated"),
        (np.log(10) + 0.01 * NOISE, "plateau"),
        (2 - K / 2000, "step-too-small"),
        (1 - K**2, "no-minimum"),
        (1.47 + 0.83 * np.exp(-K / 20), "double-softmax"),
        (FALL + (K % 25) / 25 + 0.3 * np.sin(K * np.pi / 2.5), "unshuffled"),
    ],
)
def test_a_symptom_is_named_with_an_experiment(losses, cause):
    diagnosis = gdlab.diagnose(losses)
    assert diagnosis.causes[0] == cause
    assert "experiment" in diagnosis.summary
    assert "Cure" not in repr(diagnosis)


@pytest.mark.parametrize("n", [12, 40, 300, 5000])
@pytest.mark.parametrize("noise", [0, 0.05, 0.3, 1])
def test_sound_curves_are_rarely_called_faulty(n, noise):
    rng, t, found = np.random.default_rng(n), np.linspace(0, 1, n), []
    for _ in range(20):
        shape = rng.choice([np.exp(-8 * t), 1 / (1 + 30 * t), 0.2 ** (3 * t // 0.76)])
        scatter = rng.gamma(noise**-2, noise**2, n) if noise else 1
        found.append(gdlab.diagnose((0.2 + 2 * shape) * scatter))
    assert sum(each.verdict == "faulty" for each in found) <= 1
    assert noise > 0.05 or sum("no symptom" in each.summary for each in found) >= 10


@pytest.mark.parametrize("losses", [DEEP, FALL - 0.22, 0.9**K])
def test_a_fall_to_a_small_share_is_healthy(losses):
    assert gdlab.diagnose(losses).verdict == "healthy"


@pytest.mark.parametrize("losses", [FALL, 500 * (FALL - 0.22), 500 * DEEP, FALL - 1])
def test_levelling_off_at_an_unknown_height_is_not_enough(losses):
    diagnosis = gdlab.diagnose(losses)
    assert diagnosis.verdict == "unknown"
    assert all(word in diagnosis.summary for word in ["no symptom", "gdlab.watch"])


@pytest.mark.parametrize("start", [105, 120, 140, 160, 190])
@pytest.mark.parametrize("noise", [0, 0.02])
def test_a_spike_is_given_its_own_height_and_is_no_trend(start, noise):
    losses = 0.3 + 2 * np.exp(-K[:200] / 35) + noise * NOISE[:200]
    losses[start : start + 4] += 3
    diagnosis = gdlab.diagnose(losses)
    assert diagnosis.verdict == "unknown"
    assert f"{losses.max():.3g}, at step {losses.argmax()}." in diagnosis.summary
    assert "still falling" not in diagnosis.summary
    for end in re.findall(r"to about (\d+\.\d+)", diagnosis.summary):
        assert float(end) == pytest.approx(0.31, abs=0.03)


@pytest.mark.parametrize("drop", [0.5, 1.5])
def test_a_sudden_drop_to_a_level_is_no_steady_fall(drop):
    diagnosis = gdlab.diagnose(np.where(K < 210, 2.3, 2.3 - drop) + 0.01 * NOISE)
    assert diagnosis.verdict == "unknown"
    assert not re.search("still falling|hardly begun", diagnosis.summary)


def test_a_curve_that_is_cut_short_is_still_falling():
    assert "is still falling" in gdlab.diagnose(FALL[:60]).summary


def test_a_slow_noisy_fall_is_not_said_to_be_over_at_once():
    level, steep, said = 0.9 + 0.5 * np.exp(-np.arange(500) / 150), 0, 0
    for seed in range(100):
        scatter = np.exp(np.random.default_rng(seed).normal(0, 0.2, 500))
        summary = gdlab.diagnose(level * scatter).summary
        assert "first few" not in summary
        steep += bool(re.search("hardly begun|is still falling", summary))
        assert "came early" not in summary
        said += "it gains little" in summary
    assert steep <= 4  # a margin of two standard errors is sometimes passed
    assert said


def test_noise_does_not_make_a_fall_that_levels_off_faulty():
    level = 0.9 + 0.5 * np.exp(-np.arange(500) / 150)  # which starts near log 4
    scatters = np.exp(np.random.default_rng(0).normal(0, 0.2, (300, 500)))
    assert {gdlab.diagnose(level * x).verdict for x in scatters} == {"unknown"}


def test_a_flat_log_may_be_a_resumed_run():
    diagnosis = gdlab.diagnose(0.31 + 0.01 * NOISE)
    assert diagnosis.verdict == "unknown"
    assert "resumed at or near its minimum" in diagnosis.summary


@pytest.mark.parametrize(
    "losses",
    [
        [],
        FALL[:9],
        [1e9, 1e4, *(5 + 0.01 * NOISE)],  # a far start is no progress
        1e6 + FALL,  # nor is an offset a fault
        np.log(10) + 4 * np.exp(-K / 40),  # no better than guessing
        np.where(K == 70, np.inf, FALL),
        np.where(K == 70, 5, DEEP),  # a spike
        0.25 - K / 1e5,  # a crawl, or a run resumed at its minimum
    ],
)
def test_without_evidence_the_verdict_is_unknown(losses):
    assert gdlab.diagnose(losses).verdict == "unknown"


@given(st.lists(st.floats(), max_size=60), st.lists(st.floats(), max_size=60))
def test_any_floats_get_a_verdict(losses, others):
    others = (others + [None] * 60)[: len(losses)]
    table = {"loss": losses, "val_loss": others, "lr": others, "grad_norm": others}
    for log in (losses, table):
        assert repr(gdlab.diagnose(log)).startswith("Diagnosis")


def test_the_other_columns_are_read():
    def causes(**columns):
        return gdlab.diagnose(pd.DataFrame({"loss": FALL, **columns})).causes

    assert causes(val_loss=FALL + 0.1) == []
    assert causes(val_loss=np.where(K % 20, np.nan, PARTING)) == ["overfitting"]
    assert causes(lr=0 * K)[0] == "not-updated"
    assert causes(grad_norm=np.where(K < 200, 1, np.nan))[0] == "unstable-formula"


def test_a_warm_restart_is_no_fault():
    phase = K % 135 / 135
    table = {"loss": 0.3 + 2 * np.exp(-5 * phase), "lr": 1 - phase}
    assert gdlab.diagnose(table).verdict != "faulty"


def test_a_doubtful_column_is_not_guessed():
    table = {"g_loss": DEEP, "d_loss": 1.1**K}
    with pytest.raises(ValueError, match=r"columns are 'g_loss', 'd_loss'.*--loss"):
        gdlab.diagnose(table)
    assert gdlab.diagnose(table, loss="g_loss").verdict == "healthy"


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ({"accuracy": FALL}, "no column is named like"),
        ({"val_loss": FALL}, "no column is named like"),
        ({"loss": FALL, "step": K[1:]}, "one length"),
        ({"loss": FALL, "epoch": K % 100}, "goes back from 99 to 0"),
        ({"loss": ["0,5"]}, "'0,5'"),
        (np.ones((20, 2)), r"shape \(2,\)"),
        ("metrics.csv", "gdlab diagnose metrics.csv"),
    ],
)
def test_a_bad_log_is_refused(log, message):
    with pytest.raises(ValueError, match=message):
        gdlab.diagnose(log)


TURNS = FALL + 0.25 * (K % 2)


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"epoch": K // 2, "split": ["train", "val"] * 150}, "'split'.*'train', 'val'"),
        ({"phase": ["train", "val"] * 150}, "'phase' sorts"),
        ({"step": K, "split": ["", "val"] * 150}, "'split' sorts"),
        ({"epoch": K // 30, "what": (["train"] * 29 + ["val"]) * 10}, "'what' sorts"),
        ({"step": K, "optimizer": ["sgd", "adam"] * 150}, "'optimizer' sorts"),
        ({"optimizer": ["sgd"] * 150 + ["adam"] * 150}, "'optimizer' sorts"),
        ({"epoch": K // 20, "fold": K % 20}, "'fold' sorts"),
        ({"run_id": K // 100}, "'run_id' sorts"),
        ({"is_train": K % 2}, "'is_train' sorts"),
        ({"epoch": K // 3, "lr": [1, 0.1, 0.01] * 100}, "the same 'epoch'"),
        ({"epoch": K // 2}, "the same 'epoch'"),
        ({"step": K // 2}, "the same 'step'"),
        ({"step": K - K // 20}, "the same 'step'"),
    ],
)
def test_several_series_in_one_column_are_refused(columns, words):
    with pytest.raises(ValueError, match=words):
        gdlab.diagnose({"loss": TURNS, **columns})


@pytest.mark.parametrize(
    "columns",
    [
        {"epoch": K // 30},
        {"epoch": K // 4, "batch": K % 4},
        {"epoch": K // 2, "step": K},
        {"step": K - (K > 100)},
        {"step": K, "phase": ["warm-up"] * 20 + ["main"] * 280},
        {"step": K, "accuracy": [0.4, 0.6] * 150},
        {"split": ["train"] * 300, "time": [f"day {k}" for k in K]},
        {"saved": np.where(NOISE > 0, "yes", "no"), "lr": 0.5 ** (K // 100)},
    ],
)
def test_one_series_is_read_whatever_stands_beside_it(columns):
    np.testing.assert_array_equal(as_log({"loss": FALL, **columns}).loss.values, FALL)


def lightning(losses, held):
    lines = ["epoch,lr-Adam,step,test_loss,train_loss_epoch,train_loss_step,val_loss"]
    for k, loss in enumerate(losses):
        lines += [f",0.001,{k},,,,", f"{k // 10},,{k},,,{loss},"]
        if k % 10 == 9:
            lines += [f"{k // 10},,{k},,,,{held[k]}", f"{k // 10},,{k},,{loss},,"]
    return "\r\n".join([*lines, "30,,300,0.4,,,"])


def keras(losses, held):
    rows = (
        f"{k},0.9,{x},NA,{held[k] if k % 2 else 'NA'}" for k, x in enumerate(losses)
    )
    return "\r\n".join(["epoch,accuracy,loss,val_accuracy,val_loss", *rows])


def tensorboard(losses, _):
    rows = (f"{1.7e9 + k},{k},{loss}" for k, loss in enumerate(losses))
    return "\r\n".join(["Wall time,Step,Value", *rows])


def trainer(losses, held):
    history = []
    for k, loss in enumerate(losses):
        place = {"epoch": k / 100, "step": k}
        history.append({**place, "grad_norm": 1.0, "learning_rate": 1e-4, "loss": loss})
        history += [{**place, "eval_loss": held[k]}] * (k % 10 == 9)
    return json.dumps({"log_history": [*history, {**place, "train_loss": 0.6}]})


@pytest.fixture(params=[lightning, keras, tensorboard, trainer])
def saved(request, tmp_path):
    path = tmp_path / ("state.json" if request.param is trainer else "log.csv")

    def save(losses, held=FALL):
        path.write_text(request.param(losses, held), newline="")
        return path

    return save


@pytest.mark.parametrize("losses", [FALL, np.where(K < 200, FALL, np.nan)])
def test_each_format_gives_the_same_losses_from_a_file_or_a_frame(saved, losses):
    path = saved(losses)
    if path.suffix == ".json":
        frame = pd.DataFrame(json.loads(path.read_text())["log_history"])
    else:
        frame = pd.read_csv(path)
    np.testing.assert_array_equal(read_log(path).loss, (K, losses))
    from_frame, from_list = gdlab.diagnose(frame), gdlab.diagnose(losses)
    assert from_frame.causes == from_list.causes
    np.testing.assert_allclose(as_log(frame).loss.values[:200], FALL[:200])


def test_the_command_prints_and_draws(saved, tmp_path, capsys):
    path, picture = saved(FALL, PARTING), tmp_path / "curve.svg"
    assert main(["diagnose", str(path), "--plot", str(picture)]) == 0
    word = "unknown" if path.read_text().startswith("Wall") else "overfitting"
    assert word in capsys.readouterr().out
    assert word in picture.read_text()


def test_a_log_saved_by_a_spreadsheet_is_read(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("My run\n\nEpoch;Train Loss;Val Loss\n1;2.5;\n\n2;1.5;1.75\n")
    log = read_log(path)
    np.testing.assert_array_equal(log.loss, [[1, 2], [2.5, 1.5]])
    np.testing.assert_array_equal(log.validation, [[2], [1.75]])


@pytest.mark.parametrize("text", ["", "{}", "[1, 2]", '{"log_history": []}'])
def test_other_json_is_refused(text, tmp_path, capsys):
    (path := tmp_path / "config.json").write_text(text)
    assert main(["diagnose", str(path)]) == 1
    assert "config.json" in capsys.readouterr().err


def test_cost_curve_takes_a_sequence():
    (line,) = plots.cost_curve([4, 2, 1.5], minimum=1).lines
    assert line.get_xydata().tolist() == [[0, 3], [1, 1], [2, 0.5]]


def test_a_sequence_and_a_watcher_need_only_numpy():
    script = (
        "import gdlab, sys; watcher = gdlab.watch(); watcher.record(1.0)\n"
        "gdlab.diagnose([1.0] * 20), gdlab.diagnose(watcher); print(*sys.modules)"
    )
    loaded = set(python("-c", script).stdout.split())
    assert "gdlab.diagnosis.curve" in loaded
    assert not loaded & {"matplotlib", "pandas", "sklearn", "torch"}


def test_a_loss_too_large_to_square_is_not_misquoted():
    summary = gdlab.diagnose([10.0**k for k in range(0, 230, 10)]).summary
    assert "to about 1e+150 or more" in summary


def test_overfitting_points_to_the_lowest_validation_loss():
    validation = [1 + (k - 15) ** 2 / 400 for k in range(60)]
    validation[19] = 0.9
    log = {"loss": [2 * 0.93**k for k in range(60)], "val_loss": validation}
    diagnosis = gdlab.diagnose(log)
    assert "its lowest, 0.9 at" in diagnosis.summary
    assert diagnosis.findings[0].step == 19


def test_a_training_loss_that_ends_above_its_start_is_not_said_to_fall():
    losses = np.r_[2.4, 300 * np.exp(-K[1:] / 20) + 16]
    validation = np.r_[2.4, np.linspace(3, 20, 299)]
    found = gdlab.diagnose({"loss": losses, "val_loss": validation})
    assert found.verdict == "faulty"
    assert "overfitting" not in found.causes


@pytest.mark.parametrize(("validation", "warned"), [(2.3 + K / 100, 1), (PARTING, 0)])
def test_a_validation_loss_that_never_fell_points_to_the_targets(validation, warned):
    found = gdlab.diagnose({"loss": FALL, "val_loss": validation})
    assert found.causes == ["overfitting"]
    assert found.summary.count("each row goes with its target") == warned


def test_a_loss_that_is_passing_the_limit_of_two_softmaxes_does_not_rest_on_it():
    assert "softmax" not in str(gdlab.diagnose(np.linspace(2.4, 1.6, 20)))


def test_a_loss_that_drops_to_exactly_zero_may_be_a_hidden_nan():
    found = gdlab.diagnose(np.where(K < 200, DEEP, 0))
    assert found.verdict == "unknown"
    assert "From step 200 on, the loss is exactly 0" in found.summary
    assert gdlab.diagnose(np.round(2.3 * 0.9**K, 4)).verdict == "healthy"
    assert "masked" in gdlab.diagnose(0 * K).summary


@pytest.mark.parametrize("name", ["val_loss/dataloader_idx_0", "run-1 - eval/loss"])
def test_a_validation_loss_is_found_under_a_longer_name(name):
    assert gdlab.diagnose({"loss": DEEP, name: PARTING}).causes == ["overfitting"]


@pytest.mark.parametrize("name", ["val_ce", "holdout_loss", "vloss", "test", "cv loss"])
def test_a_column_that_may_be_the_validation_loss_is_not_passed_over(name):
    found = gdlab.diagnose({"loss": DEEP, name: PARTING})
    assert found.verdict == "unknown"
    assert f"'{name}' was not read" in found.summary
    assert gdlab.diagnose({"loss": DEEP, "val_acc": 1 - DEEP}).verdict == "healthy"


@pytest.mark.parametrize(("gap", "verdict"), [(0.05, "healthy"), (0.45, "unknown")])
def test_health_needs_a_validation_loss_that_followed(gap, verdict):
    assert gdlab.diagnose({"loss": DEEP, "val_loss": DEEP + gap}).verdict == verdict


def test_an_early_checkpoint_is_not_faulty():
    found = gdlab.diagnose(np.linspace(2.08, 1.63, 20))
    assert found.verdict == "unknown"
    assert "early on" in found.summary


@pytest.mark.parametrize(
    ("unit", "verdict"), [("epoch", "faulty"), ("step", "unknown")]
)
def test_a_leap_at_the_very_end_is_not_taken_for_noise(unit, verdict):
    found = gdlab.diagnose({unit: K[:30], "loss": np.r_[DEEP[:290:10], 4.83]})
    assert found.verdict == verdict
    assert f"leapt to 4.83 at the last {unit}" in found.summary


def test_a_collapse_is_told_with_its_low_and_its_peak():
    summary = gdlab.diagnose(np.r_[DEEP[:250], 220, np.full(49, 2.6)]).summary
    assert re.search("fell to about 0.02.* peaked at 220, at step 250", summary)


@pytest.mark.parametrize(
    "text",
    [
        "epoch;loss\n1;2,5\n2;1,5\n",
        "epoch,loss\n1,2.5\nepoch,loss\n2,1.5\n",
        "Epoch\tTraining Loss\n0\tNo log\n1\t2.5\n2\t1.5\n",
        "Step,a - train/loss,a - train/loss__MIN,a - train/loss__MAX\n"
        "1,2.5,2,3\n2,1.5,1,2\n",
        '{"loss": [2.5, 1.5], "val_loss": [3, 2]}',
    ],
)
def test_other_ways_of_saving_a_log_give_the_same_losses(text, tmp_path):
    (path := tmp_path / "log.txt").write_text(text)
    assert read_log(path).loss.values.tolist() == [2.5, 1.5]


@pytest.mark.parametrize("second", ["1.5", "1,204", "987"])
def test_a_comma_that_may_mark_thousands_is_not_guessed(second, tmp_path):
    (path := tmp_path / "log.csv").write_text(f"epoch;loss\n1;2,500\n2;{second}\n")
    with pytest.raises(ValueError, match="write a point for the decimals"):
        read_log(path)


@pytest.mark.parametrize("last", [290, 295])
def test_a_trainers_closing_row_is_no_nan(last):
    rows = [{"step": k, "loss": DEEP[k]} for k in range(0, 300, 10)]
    rows += [{"step": last, "eval_loss": 0.05}, {"step": last, "train_runtime": 9}]
    frame = pd.DataFrame(rows)[["step", "loss", "eval_loss"]]
    np.testing.assert_array_equal(as_log(frame).loss.values, DEEP[::10])


@pytest.mark.parametrize("last", [249, 298])
def test_nans_that_pandas_saved_as_blanks_are_mentioned(last, tmp_path):
    frame = pd.DataFrame({"step": K, "loss": np.where(last >= K, DEEP, np.nan)})
    frame.to_csv(path := tmp_path / "log.csv", index=False)
    found = gdlab.diagnose(read_log(path))
    assert found.verdict == "unknown"
    assert f"stop at step {last}, though the rows go on to 299" in found.summary


def test_a_history_saved_from_a_frame_is_read(tmp_path):
    pd.DataFrame({"loss": FALL}).to_json(path := tmp_path / "history.json")
    np.testing.assert_allclose(read_log(path).loss.values, FALL)


def test_a_fine_tune_whose_validation_loss_falls_is_not_guessing():
    table = {"loss": 2.08 + 0.05 * NOISE, "val_loss": 2.03 - K / 4000}
    assert gdlab.diagnose(table).verdict == "unknown"
    assert gdlab.diagnose(table["loss"]).verdict == "faulty"


def test_a_spike_does_not_hide_a_lasting_collapse():
    losses = np.r_[DEEP[:195], 78, 60, 9, 2.3 + 0.05 * NOISE[:102]]
    assert gdlab.diagnose(losses).causes[0] == "step-too-large"


def test_a_loss_that_all_but_stays_at_guessing_is_flat():
    assert "symmetric-start" in gdlab.diagnose(2.3027 - K / 5e5).causes


def test_slow_memorising_is_not_told_to_hurry():
    found = gdlab.diagnose({"loss": 2.35 - K / 1100, "val_loss": 2.32 + K / 2700})
    assert found.verdict == "unknown"
    assert "validation loss rose" in found.summary


@pytest.mark.parametrize("period", [5, 6, 14])
def test_a_pattern_is_given_its_least_period(period):
    for seed in range(5):
        k, noise = np.arange(400), np.random.default_rng(seed).normal(0, 0.01, 400)
        losses = 1 + 9 * np.exp(-k / 20) + k % period / period + noise
        assert f"every {period} points" in gdlab.diagnose(losses).summary
