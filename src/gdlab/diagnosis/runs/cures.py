"""Python to paste: each cure reads ``run`` and leaves a new run in ``cured``.

For each cause we write a few candidates, plainest first, and try them briefly.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from textwrap import indent
from types import SimpleNamespace
from typing import Any

import numpy as np

import gdlab
from gdlab import Huber, Objective, Penalized, Softmax
from gdlab.diagnosis.causes import CAUSES
from gdlab.diagnosis.report import Finding, rough, rounded
from gdlab.diagnosis.runs import code_faults, ingredients, probes, steps
from gdlab.diagnosis.runs.budget import Metered, OutOfTimeError
from gdlab.diagnosis.runs.measurements import SMALL, Measurements
from gdlab.diagnosis.runs.optimum import search, suits_newton
from gdlab.objectives.linear import LinearObjective

# Other methods get a generous allowance, since they stop once they have converged.
_STEPS = {"Newton": 50, "LBFGS": 500, "Decay": 3000, "Adam": 1000}
_CALLS = 2500  # evaluations of a cost of one's own, in one trial of L-BFGS
_CHEAP = 20  # rows, up to which a cost can be taken one row at a time


def finding(m: Measurements, cause: str, evidence: str) -> Finding:
    """Return a finding with the first cure that works, the most helpful, or advice."""
    helpful, untried = [], ""
    with suppress(OutOfTimeError):
        for untried in map(_enclosed, _CURES[cause](m) if cause in _CURES else ()):
            code, cured, untried = untried, _execute(m, untried).get("cured"), ""
            if cured is None or cured.status == "diverged":
                continue
            cost = cured.costs[-1]
            if cause in _NEW_COST:
                works, helps = cured.status == "converged", cost < cured.costs[0]
            elif not m.open_ended and cost < m.optimum.cost - m.gap:
                continue  # it fell into a pit, as a mixture's shrinking variance does
            else:
                well_down = min(0.15 * m.span, np.inf if m.diverged else m.gap / 2)
                enough = well_down if m.open_ended else m.allowed
                works = cost - m.optimum.cost <= enough
                helps = cost < (m.first if m.diverged else m.last - 0.1 * m.gap)
            if not m.model and cured.status != "converged":
                # Further on, where it was not tried, a cost of one's own may break.
                code = re.sub(r"max_steps=\d+", f"max_steps={cured.n_steps}", code)
            if works:
                note = "# Tried, and it works."
                if not (cause in _NEW_COST or m.convex or m.exact or m.open_ended):
                    note = f"# Tried, and it reaches {rough(cost)}, the least we found."
                return Finding(cause, evidence, f"{code}\n{note}")
            if helps:
                note = f"# Tried for {cured.n_steps} steps, to a cost of {rough(cost)}."
                helpful.append((cost, f"{code}\n{note}"))
    if helpful:
        return Finding(cause, evidence, min(helpful)[1])
    if untried:
        return Finding(cause, evidence, f"{untried}\n# Untried, for lack of time.")
    return Finding(cause, evidence, CAUSES[cause].cure, is_code=False)


def _enclosed(code: str) -> str:
    """Put a cure in a function, if it would overwrite names such as the reader's X."""
    if not re.search(r"^(?!method |cured )\w", code, re.MULTILINE):
        return code
    if "\ntheta = " in code:
        kept, code = "cured, theta", code.replace("\ntheta = ", "\nreturn cured, ")
    else:
        kept, code = "cured", code.replace("\ncured = ", "\nreturn ")
    # As defaults, the modules reach the body even if they are only locals of an exec.
    modules = "gdlab=gdlab, np=np" if "np." in code else "gdlab=gdlab"
    return f"def cure(run, {modules}):\n{indent(code, '    ')}\n\n{kept} = cure(run)"


def _execute(m: Measurements, code: str) -> dict[str, Any]:
    """Run a cure, cut short and under the clock, and return the names that it left."""

    def minimize(objective: Objective, *args: Any, **settings: Any) -> gdlab.Run:
        bare, penalties = ingredients.parts(objective)
        # On level ground, each step of a line search takes dozens of evaluations.
        calls = _CALLS if "LBFGS" in code and not m.model else np.inf
        metered = ingredients.joined(Metered(bare, m.bare.deadline, calls), penalties)
        most = m.afford(3000 if "Decay" in code else 1000 if m.model else 300)
        if m.layers and "LBFGS" in code:  # each step may take dozens of evaluations
            most = min(most, 60)
        settings["max_steps"] = min(settings["max_steps"], most)
        return gdlab.minimize(metered, *args, **settings)

    package = SimpleNamespace(**{**vars(gdlab), "minimize": minimize})
    names: dict[str, Any] = {"run": m.run, "gdlab": package, "np": np}
    with suppress(ValueError, ArithmeticError):
        exec(code, names)  # our own text, which has only numbers from the user
    return names


def _run(method: str, start: str = "", cost: str = "run.objective") -> str:
    arguments = ", ".join(filter(None, [cost, "method", start]))
    length = next((n for word, n in _STEPS.items() if word in method), 20_000)
    return (
        f"method = gdlab.{method}\n"
        f"cured = gdlab.minimize({arguments}, max_steps={length})"
    )


def _smoothness(m: Measurements, objective: Objective) -> float:
    """Return L: a bound for a linear model, and otherwise the most that we saw."""
    model = ingredients.linear_model(objective)
    if model is None:
        seen = probes.curvatures(m.smooth, m.start)[:2]
        return max(m.curvature, *map(abs, seen)) or 1.0
    m.bare.check_time()
    X = model.X
    gram = (X.T @ X if len(X) >= X.shape[1] else X @ X.T) / len(X)
    peak = model.peak_curvature * np.linalg.eigvalsh(gram)[-1]
    return float(peak + ingredients.ridge(objective)) or 1.0


def _decaying(m: Measurements, objective: Objective) -> Iterator[str]:
    """Yield descent with a rate that starts long enough to arrive, and dies away."""
    start, optimum = m.start, m.optimum
    if objective is not m.run.objective:
        start = np.zeros_like(start)
        optimum = search(objective, start, 40)
    fall = objective.at(start).cost - optimum.cost
    rate = np.sum((start - optimum.theta) ** 2) / fall / 4 if fall > 0 else 1e-6
    # Between its corners the cost may still curve, and that limits the rate.
    curvature = ingredients.ridge(objective)
    if m.model is None or m.model.differentiable:
        between = start + np.random.default_rng(0).random(start.shape) * optimum.theta
        off = np.random.default_rng(1).normal(0, 0.01, start.shape)  # any corner at 0
        between = between + off * probes.size_of(between)
        curvature = probes.curvatures(objective, np.asarray(between))[1]
    rate = rate / max(1, rate * curvature)
    yield f"GradientDescent(gdlab.ExponentialDecay({rough(rate, 1)}, half_life=200))"


def _methods(m: Measurements, objective: Objective | None = None) -> Iterator[str]:
    """Yield update rules that can be trusted on this cost, plainest first."""
    objective = objective or m.run.objective
    if m.layers and objective.differentiable:
        yield from ["Adam(0.01)", "LBFGS()"]
    elif m.corner or not m.bare.differentiable:
        yield from _decaying(m, objective)
    elif not objective.differentiable:
        rate = rough(1 / _smoothness(m, objective))
        yield from [f"ProximalGradient({rate})", f"AcceleratedProximalGradient({rate})"]
    else:
        if m.convex:
            yield f"GradientDescent({rough(1 / _smoothness(m, objective))})"
        yield "Newton()" if m.model and suits_newton(m.model) else "LBFGS()"


def _rates(m: Measurements) -> list[float]:
    """Return the rates worth trying with the user's own method."""
    if m.open_ended and m.rate:
        longer = None if m.climbed else steps.longer_step(m)
        return [factor * m.rate for factor in ([longer] if longer else [0.1, 0.01])]
    highest = ingredients.rate_of(m.method, m.peak)
    if highest and not m.convex and (multiple := steps.mending_step(m)):
        return [multiple * highest]
    return []  # on a convex cost, the curvature gives a better one


def _new_step(m: Measurements) -> Iterator[str]:
    method: Any = m.method
    rates = [rounded(rate) for rate in _rates(m)]
    for rate in rates:  # keep the user's method and batches
        yield (
            f"method = gdlab.{replace(method, learning_rate=rate)!r}\n"
            "cured = gdlab.minimize(\n    run.objective, method, run.path[0], "
            f"batch_size={m.run.batch_size}, max_steps={max(m.run.n_steps, 300)}\n)"
        )
    remark = "# All the rows at each step, at a rate that suits the curvature.\n"
    remark *= m.batched
    if rates and not m.open_ended:
        remark += f"# Your own method does far better with learning_rate={rates[0]}.\n"
    for rule in _methods(m):
        yield remark + _run(rule, "run.path[0]")


def _along_valley(m: Measurements) -> Iterator[str]:
    *_, strongest = _methods(m)
    remark = (
        "# For weights that can be read, drop one of the columns. A penalty such\n"
        "# as gdlab.L2(0.01) steadies them, but then it decides their shares.\n"
    )
    yield remark * bool(m.model) + _run(strongest, "run.theta")


def _new_start(m: Measurements) -> Iterator[str]:
    draw = "np.random.default_rng(0).normal"
    starts = {}
    if m.layers:
        runs = [(rounded(x), len(list(same))) for x, same in groupby(m.spreads.flat)]
        sizes, counts = zip(*runs, strict=True)
        spread = (
            f"np.repeat({list(sizes)}, {list(counts)})" if len(runs) < 50 else "0.1"
        )
        starts["start"] = (
            "# A random start, at a scale for each layer that keeps its signal.\n"
            f"spread = {spread}\n"
            f"start = {draw}(0, spread, run.theta.size).reshape(run.theta.shape)\n"
        )
    else:
        size = max(probes.size_of(m.end), 0.1)
        spread = rough(size / 10, 1)
        nudge = f"nudge = {draw}(0, {spread}, run.theta.shape)\n"
        starts = {"run.theta + nudge": nudge, "run.theta - nudge": nudge}
        if steps.overshoot(m):
            starts = {
                "run.path[0]": "# Start again, with more careful steps.\n",
                **starts,
            }
        if m.end.size <= SMALL and abs(m.optimum.theta).max() < 1e6 * size:
            near = np.vectorize(rounded)(m.optimum.theta, 1)
            starts[str(near.tolist())] = "# Start near where a search came to rest.\n"
    # L-BFGS fits a network's noise as well, so the user's own method comes first.
    method: Any = m.method
    peak = ingredients.rate_of(method, m.peak)
    own = [repr(replace(method, learning_rate=peak))] if m.layers and peak else []
    for start, preamble in starts.items():
        for rule in *own, *_methods(m):
            yield preamble + _run(rule, start)


def _penalised(m: Measurements) -> Iterator[str]:
    spared = m.model and _has_intercept(m.model) and np.ptp(m.model.y) > 0
    penalty = "0.01" if spared else "0.01, spare_intercept=False"
    method = "Newton()" if m.model and suits_newton(m.model) else "LBFGS()"
    cost = f"cost = {_bare(m)} + gdlab.L2({penalty})\n"
    yield cost + _run(method, "" if m.model else "run.path[0]", "cost")


def _measured_slopes(m: Measurements) -> Iterator[str]:
    if m.end.size > code_faults.ONE_BY_ONE or code_faults.uphill(m):
        return
    proximal = not all(penalty.differentiable for penalty in m.penalties)
    sizes = "1e-6"
    if abs(m.start[m.start != 0]).min(initial=1) < 1e-3:
        sizes += " * np.where(run.path[0] == 0, 1, abs(run.path[0]))"
    yield (
        "# Slopes from the cost itself: slow, but they serve until yours are mended.\n"
        f"J, h = {_bare(m)}.value, {sizes}\n"
        "def slopes(theta):\n"
        "    nudges = h * np.eye(theta.size).reshape(-1, *theta.shape)\n"
        "    rises = [J(theta + e) - J(theta - e) for e in nudges]\n"
        "    return np.reshape(rises, theta.shape) / (2 * h)\n\n"
        f"cost = gdlab.Function(J, slopes){_penalties(m)}\n"
        f"method = {'run.method' if proximal else 'gdlab.LBFGS()'}\n"
        "cured = gdlab.minimize(cost, method, run.path[0], max_steps=200, tol=1e-6)"
    )


def _row_by_row(m: Measurements) -> Iterator[str]:
    if (m.bare.n_examples or np.inf) <= _CHEAP and not m.penalties:
        yield (
            "# Flatten the column with .ravel(). Until then, go row by row.\n"
            "n = run.objective.n_examples\n"
            "rows = [run.objective.batch(slice(i, i + 1)) for i in range(n)]\n"
            "cost = gdlab.Function(\n"
            "    lambda w: sum(row.value(w) for row in rows) / n,\n"
            "    lambda w: sum(row.gradient(w) for row in rows) / n,\n"
            ")\n"
        ) + _run("LBFGS()", "run.path[0]", "cost")


def _quieter_batches(m: Measurements) -> Iterator[str]:
    n, size = m.objective.n_examples, m.run.batch_size
    if n and size and not m.corner and max(size, 32) < n:
        rate = rough(1 / _smoothness(m, m.run.objective))
        name = "GradientDescent" if m.objective.differentiable else "ProximalGradient"
        yield (
            "# Carry on with shuffled, larger batches and a rate that dies away.\n"
            f"method = gdlab.{name}(gdlab.ExponentialDecay({rate}, half_life=300))\n"
            "cured = gdlab.minimize(\n"
            "    run.objective, method, run.theta, "
            f"batch_size={max(size, 32, n // 10)},\n"
            "    shuffle=True, max_steps=3000,\n"
            ")"
        )
    yield from _new_step(m)


def _rescaled(m: Measurements) -> Iterator[str]:
    if m.model:
        yield from _new_columns(m, m.model)
    elif m.hessian is not None:
        units = [rounded(own**-0.5) for own in np.diag(m.hessian)]
        yield (
            "# Measure each weight in units that give it a curvature of 1.\n"
            f"J, units = run.objective, np.reshape({units}, run.theta.shape)\n"
            "cost = gdlab.Function(\n"
            "    lambda w: J.value(w * units),\n"
            "    lambda w: units * J.gradient(w * units),\n"
            ")\n"
            f"{_run('LBFGS()', 'run.path[0] / units', 'cost')}\n"
            "theta = cured.theta * units  # in the old units"
        )


def _new_columns(m: Measurements, model: LinearObjective) -> Iterator[str]:
    code = f"X, y = {_bare(m)}.X, {_bare(m)}.y\n"
    if _has_intercept(model) and model.shape[0] > 1:
        code += "scaler = gdlab.Standardizer().fit(X[:, 1:])\n"
        code += "Z = gdlab.add_intercept(scaler.transform(X[:, 1:]))\n"
        back = "scaler.unscale_weights(cured.theta)"
    else:
        code += "sizes = np.where(X.any(axis=0), np.sqrt((X**2).mean(axis=0)), 1)\n"
        code += "Z = X / sizes\n"
        back = "(cured.theta.T / sizes).T"
    setting = f", {model.threshold}" if isinstance(model, Huber) else ""
    setting = f", {model.shape[1]}" if isinstance(model, Softmax) else setting
    if m.penalties:
        code += "# The penalty now acts on the weights of the scaled columns.\n"
    code += f"cost = gdlab.{type(model).__name__}(Z, y{setting}){_penalties(m)}\n"
    scaled = _execute(m, code).get("cost")
    for method in _methods(m, scaled) if scaled else ():
        yield f"{code}{_run(method, cost='cost')}\ntheta = {back}  # in the old units"


def _has_intercept(model: LinearObjective) -> bool:
    return bool((model.X[:, 0] == 1).all())


def _nesting(objective: Objective) -> int:
    return 1 + _nesting(objective.smooth) if isinstance(objective, Penalized) else 0


def _bare(m: Measurements) -> str:
    """Return the expression for the run's cost without its penalties."""
    return "run.objective" + ".smooth" * _nesting(m.objective)


def _penalties(m: Measurements) -> str:
    depths = reversed(range(_nesting(m.objective)))
    return "".join(f" + run.objective{'.smooth' * depth}.penalty" for depth in depths)


# These cures change the cost, so its old optimum cannot judge them.
_NEW_COST = ("shape-mismatch", "wrong-gradient", "separable")
_CURES: dict[str, Callable[[Measurements], Iterator[str]]] = {
    "shape-mismatch": _row_by_row,
    "wrong-gradient": _measured_slopes,
    "separable": _penalised,
    "poor-scaling": _rescaled,
    "collinear": _along_valley,
    **dict.fromkeys(["saddle", "plateau", "symmetric-start", "dead-units"], _new_start),
    **dict.fromkeys(["exploding-gradients", "vanishing-gradients"], _new_start),
    **dict.fromkeys(["unshuffled", "noise-floor"], _quieter_batches),
    **dict.fromkeys(["non-smooth", "step-too-large", "step-too-small"], _new_step),
}
