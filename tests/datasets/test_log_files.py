"""A log as people paste it gives the same losses as a clean one, or a clear refusal."""

import numpy as np
import pytest

from gdlab.datasets.log_files import parse_log, read_log
from tests.helpers import python

LOSSES = [2.5, 1.25, 1e-3, np.nan]


@pytest.mark.parametrize(
    "text",
    [
        "2.5, 1.25, 0.001, nan",
        "2.5 1.25 1e-3 NaN",
        "2.5\r\n1.25\r\n\r\n0.001\r\nnan\r\n",
        "2.5,\n1.25,\n0.001,\nnan,\n",
        str(LOSSES),
        str(tuple(LOSSES)),
        f"losses = {LOSSES}",
        str(list(np.array(LOSSES))),
        "array([2.5 , 1.25,\n  0.001, nan], dtype=float32)",
        "[2.5 1.25\n 0.001 nan]",
        str([[loss] for loss in LOSSES]),
        ", ".join(f"tensor({x}, device='cuda:0', grad_fn=<Mean0>)" for x in LOSSES),
        "Loss\n2.5\n1.25\n0.001\nnan",
        "My run\n\nstep\tloss\n0\t2.5\n1\t1.25\n2\t0.001\n3\tnan",
        '{"log_history": [{"loss": 2.5}, {"loss":1.25}, {"loss":1e-3}, {"loss":NaN}]}',
    ],
)
def test_every_form_gives_the_same_losses(text, tmp_path):
    (path := tmp_path / "log.txt").write_text(text, encoding="utf-8-sig", newline="")
    for log in (parse_log(text, "the log"), read_log(path)):
        np.testing.assert_array_equal(log.loss, [range(4), LOSSES])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0,2.5\n1,1.25\n2,0.5", "no header"),
        ("2,5\n1,25\n0,5", "a point for the decimals"),
        ("[(0, 2.5), (1, 1.25)]", "no header"),
        ("[[0, 2.5], [1, 1.25]]", "no header"),
        (str(np.arange(2000.0)), "tolist"),
        ("69,155; 61,020; 54,310", '"69,155", which could be one number or two'),
        ("69,155, 61,020, 54,310", '"69,155"'),
        ("2,31; 1,87; 1,52", '"2,31"'),
        ("2,31 1,87 1,52", '"2,31"'),
        ("[2,31,1,87]", '"2,31"'),
        ("2,3e-2; 1,8e-2", '"2,3"'),
        ("1,204.5, 987.1, 850.2", '"1,204.5"'),
        ("1.204,5; 1.100,2", '"1.204,5"'),
        ("69 155; 61 120", '"69 155"'),
        ("69 155 61 020", '"61 020"'),
        ("69\u202f155 61\u202f120", "one number or two"),
        ("the loss went down", "no column"),
        ("", "no column"),
        ('{"loss": ', "not JSON"),
    ],
)
def test_a_doubtful_log_is_refused(text, words):
    with pytest.raises(ValueError, match=words):
        parse_log(text, "the log")


@pytest.mark.parametrize(
    "text",
    ["900, 800, 125", "900 800 125", "900;800;125", "900.0,800.0,125", "9e+2,8e+2,125"],
)
def test_a_separator_that_cannot_be_inside_a_number_is_read(text):
    assert parse_log(text, "the log").loss.values.tolist() == [900, 800, 125]


@pytest.mark.parametrize(
    "lines",
    [
        "Epoch {}/200, Loss: 2.3052\n",
        "Epoch {}/200\n32/32 [==============================] - 1s - loss: 2.3052\n",
    ],
)
def test_printed_progress_is_refused_briefly_with_what_to_give(lines):
    with pytest.raises(ValueError, match="the losses alone, one a line") as refusal:
        parse_log("".join(map(lines.format, range(200))), "the log")
    assert len(str(refusal.value)) < 250


def test_text_needs_only_numpy():
    script = (
        "import sys; from gdlab.datasets.log_files import parse_log\n"
        "parse_log('step,loss\\n1,2', 'log'); print(*sys.modules)"
    )
    assert not {"pandas", "matplotlib"} & set(python("-c", script).stdout.split())
