"""The playground's Python, run natively: what readers type, and what its page says."""

import re

import numpy as np
import pytest

from gdlab.browser import playground
from gdlab.browser.playground_examples import (
    COSTS,
    EXPERIMENTS,
    OPENING,
    OPTIMISERS,
    example_log,
)
from gdlab.browser.typed_cost import read_cost
from gdlab.cli import main
from tests.helpers import ROOT, python

PLAIN = "def step(theta, gradient, rate=0.01):\n    return theta - rate * gradient"
QUICK = OPENING | {"optimiser": PLAIN, "rivals": {}, "steps": 5}


def trails(entries, **changes):
    held = playground.hold_race(**entries | changes)
    return {racer.name: racer.trail for racer in held.racers}


def finals(entries, **changes):
    return {name: t.costs[-1] for name, t in trails(entries, **changes).items()}


@pytest.mark.parametrize(
    "text",
    [
        "x**2 + exp(y)",
        "  x^2 + e^y\n",
        "f(x, y) = x² + np.exp(y)",
        "J = a*a + math.exp(b)  # two other names",
        "theta[0]**2 + exp(theta[1])",
        "c = 2\nx**c + exp(y)",
        "lambda x, y: x**2 + exp(y)",
        "import numpy as np\ndef cost(x, y):\n    return np.square(x) + np.exp(y)",
        "from math import *\ndef f(w):\n print(w)\n return pow(w[0], 2) + exp(w[1])",
        "def cost(w):\n    w[0] *= w[0]\n    return w[0] + np.exp(w[1])",
        "max(x**2, 0) + (exp(y) if y > 0 else 1)",
    ],
)
def test_every_way_to_type_a_cost_gives_the_same_one(text, capsys):
    value, gradient = read_cost(text).cost.value_and_gradient([3, 1])
    np.testing.assert_allclose([value, *gradient], [9 + np.e, 6, np.e], rtol=1e-6)
    assert not capsys.readouterr().out
    hessian = read_cost(text).cost.hessian([3, 1])
    np.testing.assert_allclose(hessian, np.diag([2, np.e]), atol=1e-4)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"cost": " "}, "empty"),
        ({"cost": "2x + y"}, r"2\*x"),
        ({"cost": "x + y + z"}, "x, y, z"),
        ({"cost": "sinn(x) + y"}, "sinn"),
        ({"cost": "x, y"}, "one number"),
        ({"cost": "log(x) + y"}, "nan at the start"),
        ({"cost": "math.log(x) + y"}, "math domain error|positive"),
        ({"cost": "def cost(x, y):\n    x + y"}, "returned None"),
        ({"cost": "def cost(x, y, z):\n    return x"}, "two weights"),
        ({"cost": "xlim = (0, 1)\nx + y"}, "within xlim"),
        ({"optimiser": ""}, "nobody"),
        ({"optimiser": "rate = 1"}, "must define step"),
        ({"optimiser": "def step(theta, gradient, lr): pass"}, "rate, state"),
        ({"optimiser": "def step(w, g, lr): pass"}, "rename lr to rate"),
        ({"optimiser": "def step(w, alpha): pass"}, "rename alpha to rate"),
        ({"optimiser": "def step(gradient, theta, rate=0.05): pass"}, "weights first"),
        ({"optimiser": "def step(d, w): pass"}, "weights first"),
        ({"optimiser": "method = lambda grad, p: p - grad"}, "weights first"),
        ({"optimiser": "def step(theta, rate): pass"}, "the gradient"),
    ],
)
def test_a_slip_is_named(changes, words):
    with pytest.raises((ValueError, SyntaxError, NameError), match=words):
        playground.first_race(**QUICK | changes)


@pytest.mark.parametrize(
    ("cost", "body", "words"),
    [
        ("x**2 + y**2", "return w - 1e3 * g", "ran away"),
        ("-exp(x**2) + y**2", "return w - g", "ran away"),
        ("sqrt(-x) + y**2", "return w + 3", "After 1 step, it stepped to where"),
        ("math.log(-x) + y**2", "return w + 3", "cost is undefined"),
        ("x**2", "return w - g / abs(g)", "weights of NaN"),
        ("x + y", "return w - g * (1 / (2 - k))", "After 2 steps.*ZeroDivisionError"),
        ("x + y", "w -= g", "returned None"),
        ("x + y", "return w - g, {}", "two new weights"),
    ],
)
def test_a_run_that_goes_wrong_is_told_and_the_others_finish(cost, body, words):
    own = {"cost": cost, "optimiser": f"def step(w, g, k):\n    {body}"}
    shown = playground.first_race(**QUICK | own | {"rivals": {"Adam": 0.01}})
    yours, adam = shown["rows"]
    assert re.search(words, yours["end"] + yours["traceback"])
    assert (yours["early"], adam["early"]) == (True, False)
    assert ("line 2" in yours["traceback"]) == ("Zero" in words)


@pytest.mark.parametrize(
    "text",
    [
        "def step(w, g, rate):\n    g *= rate\n    w -= g\n    return w",
        "def step(w, g, rate):\n    return [w[0] - rate * g[0], w[1] - rate * g[1]]",
        "seen = []\ndef step(w, g, rate, k):\n    seen.append(k)\n"
        "    return w - rate * g * (len(seen) - k)",
        "method = gdlab.GradientDescent",
    ],
)
def test_memory_and_changes_in_place_spoil_no_run(text):
    ran = trails(QUICK, optimiser=text, rivals={"descent": None})
    np.testing.assert_allclose(ran["yours"].path, ran["descent"].path)


def test_a_rerun_keeps_the_rates_and_takes_the_start():
    first = playground.first_race(**QUICK)
    again = playground.rerun(QUICK["cost"], PLAIN, [1, 0], first["setting"])
    assert again["rows"][0]["end"] == f"x = {0.98**5:.4}, y = 0"


def test_an_end_is_given_in_the_readers_names():
    own = {"cost": "(w-5)**2 + (b+1)**2", "optimiser": PLAIN.replace("0.01", "0.5")}
    assert playground.first_race(**QUICK | own)["rows"][0]["end"] == "b = −1, w = 5"


def test_the_notes_say_what_the_map_cannot():
    def notes(**changes):
        return " ".join(playground.hold_race(**QUICK | changes).notes)

    assert notes() == ""
    assert "no minimum" in notes(cost=COSTS["No minimum"]["text"], start=[-1, -1])
    assert "no minimum" in notes(cost="x + y")
    for pole in "-1/(x**2 + y**2)", "log((x - 0.3)**2 + y**2)", "-1/hypot(x, y - 3)":
        assert "no minimum" in notes(cost=pole, start=[1, 2])
    assert "no minimum" in notes(cost="log(abs(x - 0.3)) + 100*y**2", start=[1, 2])
    for cusp in "sqrt(abs(x)) + abs(y)", "-1/(x**2 + y**2 + 1e-6)":
        assert "no minimum" not in notes(cost=cusp, start=[1, 2])
    assert "no minimum" in notes(cost="x**2 + y**2 + np.random.rand()")
    assert notes(start=[0, 0]).startswith("The gradient is zero")
    assert "finite differences" in notes(cost="math.cosh(x) + y**2")


def test_the_page_offers_each_experiment_and_quotes_the_opening():
    page = (ROOT / "chapters" / "playground.md").read_text("utf-8")
    assert re.findall(r'data-experiment="(\w+)"', page) == list(EXPERIMENTS)
    assert OPENING["optimiser"] in page
    last = finals(OPENING)
    assert last["yours"] < last["descent"] < last["Adam"]
    assert finals(QUICK, optimiser=OPTIMISERS["Signs alone"])["yours"] < 38.5


def test_the_cliff():
    def heights(rate):
        text = EXPERIMENTS["cliff"]["optimiser"].replace("0.09", rate)
        return abs(trails(EXPERIMENTS["cliff"], optimiser=text)["yours"].path[:, 1])

    assert heights("0.09")[-1] < 1e-4
    np.testing.assert_allclose(heights("0.1"), 1.5)
    assert heights("0.11")[-1] > 1e3


def test_the_turned_valley():
    turned = COSTS["The valley, turned"]
    before = trails(EXPERIMENTS["turned"])
    after = trails(EXPERIMENTS["turned"], cost=turned["text"], start=turned["start"])
    assert before["yours"].costs[1] == 0
    for ran in (before, after):
        assert ran["Newton"].costs[1] < 1e-20
        assert ran["descent"].costs[-1] == pytest.approx(3.9, abs=0.05)
    assert 2 < after["yours"].costs[-1] < 3.9


def test_the_bend():
    ran = trails(EXPERIMENTS["curved"])
    assert min(ran["yours"].costs.min(), ran["descent"].costs.min()) > 0.1
    assert np.argmax(ran["Newton"].costs < 1e-10) == pytest.approx(20, abs=2)
    assert np.argmax(ran["L-BFGS"].costs < 1e-10) == pytest.approx(35, abs=4)


def test_the_hill():
    ran = trails(EXPERIMENTS["minima"])
    cost = read_cost(EXPERIMENTS["minima"]["cost"]).cost
    assert np.linalg.eigvalsh(cost.hessian(ran["yours"].path[-1])).max() < 0
    assert abs(cost.gradient(ran["yours"].path[-1])).max() < 1e-9
    alone = EXPERIMENTS["minima"] | {"optimiser": "", "rivals": {"Newton": None}}
    for start in [(1, 1), (-1.5, 1), (-1.5, -2), (1, -2)]:
        end = trails(alone, start=start)["Newton"]
        assert end.costs[-1] < 1e-12
        assert (np.sign(end.path[-1]) == np.sign(start)).all()


def test_the_saddle():
    assert min(finals(EXPERIMENTS["saddle"]).values()) == pytest.approx(1)
    assert max(finals(EXPERIMENTS["saddle"]).values()) < 1.01
    assert max(finals(EXPERIMENTS["saddle"], start=[1.5, 0.001]).values()) < 0.01


def test_the_corner():
    entries = EXPERIMENTS["corners"]
    last = finals(entries)
    assert last["yours"] < 0.001 < 0.1 < last["descent"]
    text = entries["optimiser"].replace("0.9", "0.5").replace("rate)", "rate=0.3)")
    end = trails(entries, optimiser=text, rivals={})["yours"].path[-1]
    assert end[0] == pytest.approx(-2.03 + 0.6)


def test_the_units():
    entries = EXPERIMENTS["units"]
    before = finals(entries)
    assert 800 < before["Adam"] < before["yours"] == pytest.approx(900, abs=5)
    text = entries["cost"].replace("-k * t", "-k / 2000 * t")
    after = finals(entries, cost=text, start=[100, 200])
    assert after["yours"] < 0.01
    assert max(before["Newton"], after["Newton"]) < 1e-12


@pytest.mark.parametrize(
    "text",
    [example_log(), "2, 9, 400, 1e30, inf, nan", "nan nan nan", "1", "0 0 0 0", "1 -1"],
)
def test_a_log_gets_the_commands_reading(text, tmp_path, capsys):
    (path := tmp_path / "log.txt").write_text(text)
    assert main(["diagnose", str(path)]) == 0
    shown = playground.read_log(text)
    said = [f"Diagnosis: {shown['verdict']}.", *shown["paragraphs"]]
    assert " ".join(said).split() == capsys.readouterr().out.split()
    assert (shown["html"] is None) == (text in ("nan nan nan", "1"))


def test_it_needs_no_library_that_a_browser_lacks():
    script = (
        "import sys; from gdlab.browser import playground as p\n"
        "p.first_race(cost='x*x+y*y', optimiser='', start=[1, 1], steps=2, "
        "rivals=dict.fromkeys(p.RIVALS)); p.read_log('loss\\n3\\n2\\n1')\n"
        "print(*sys.modules)"
    )
    loaded = set(python("-c", script).stdout.split())
    assert "contourpy" in loaded
    assert not loaded & {"matplotlib", "pandas", "sklearn"}


def test_a_logs_messages_point_to_the_pages_own_boxes():
    rows = "".join(f"{k},{2.3 * 0.8**k},{1 + k / 50}\n" for k in range(40))
    with pytest.raises(ValueError, match="Choose one in the box Loss column"):
        playground.read_log(f"epoch,train,test\n{rows}")
    reading = playground.read_log(f"epoch,train,test\n{rows}", loss="train")
    assert reading["verdict"] == "unknown"
    assert "in the box Validation column" in " ".join(reading["paragraphs"])
