"""From a run to a verdict: slips first, then the ground, then the step."""

import warnings

import numpy as np

from gdlab.diagnosis.causes import CAUSES, ranked
from gdlab.diagnosis.report import Diagnosis, rough
from gdlab.diagnosis.runs import code_faults, cures, landscape, networks, steps, weights
from gdlab.diagnosis.runs.budget import OutOfTimeError
from gdlab.diagnosis.runs.measurements import FEW, Measurements
from gdlab.diagnosis.runs.other_aims import other_aim
from gdlab.diagnosis.runs.probes import size_of
from gdlab.optimizers.lbfgs import LBFGS
from gdlab.optimizers.newton import Newton
from gdlab.run import Run

# The test for a cause is the function of the same name.
_FUNCTIONS = vars(code_faults) | vars(landscape) | vars(networks) | vars(steps)
TESTS = {
    c: _FUNCTIONS[name] for c in CAUSES if (name := c.replace("-", "_")) in _FUNCTIONS
}
# With no optimum to go by: the shares of the possible fall that are good, and poor.
_GOOD, _POOR = 0.75, 0.6
_CONSTANT = (
    "If the cost has a large constant term, or has lost one, shift it so that a close "
    "fit costs little more than 0, as a deviance does, and ask again."
)
_LOST = (
    "Descent leads to ground so level that rounding in the cost hides its slope, so we "
    "cannot tell whether it has a minimum. Look for a weight that keeps growing, and "
    "for huge terms that cancel."
)
_ABYSS = (
    "The run goes up and down, so try shorter steps. A search from its end falls far "
    "lower, perhaps across a pole, so we have no minimum to compare it with."
)
_WALL = (
    "Descent leads to the edge of the cost's domain, and cannot slide along such a "
    "wall, so there may be lower ground. Add gdlab.Box(lower, upper, "
    "spare_intercept=False) to the cost and use ProximalGradient, or write the "
    "weights so that every value is allowed, as w**2 does for a variance. If the cost "
    "plunges at that edge, it has no minimum. If it should have no edge, the formula "
    "overflows or takes log 0 there."
)


class Tests:
    """The tests made of one run. Each is made once, and its evidence is kept."""

    def __init__(self, m: Measurements) -> None:
        self.m, self.evidence = m, dict[str, str]()

    def __call__(self, *causes: str) -> bool:
        """Test causes in turn, and stop at the first that holds."""
        for cause in causes:
            if cause not in self.evidence:
                self.evidence[cause] = TESTS[cause](self.m)
            if self.evidence[cause]:
                return True
        return False

    def excuse(self, *causes: str) -> None:
        self.evidence |= dict.fromkeys(causes, "")


def diagnose_run(run: Run, budget: float) -> Diagnosis:
    """Judge a run of ``minimize``, measuring for ``budget`` seconds at most."""
    m = Measurements(run, budget)
    test, skipped = Tests(m), tuple[str, ...]()
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # trials visit places that the run never did
        try:
            healthy, summary = _examine(m, test)
        except OutOfTimeError:
            healthy, summary = False, f"{_ending(m)}."
            skipped = tuple(cause for cause in TESTS if cause not in test.evidence)
        except (ValueError, ArithmeticError) as error:
            healthy, summary = False, f"{_ending(m)}. A measurement failed: {error}"
        if healthy:
            return Diagnosis("healthy", summary)
        found = ranked(cause for cause, text in test.evidence.items() if text)
        findings = tuple(cures.finding(m, c, test.evidence[c]) for c in found)
    return Diagnosis("faulty" if found else "unknown", summary, findings, skipped)


def _examine(m: Measurements, test: Tests) -> tuple[bool, str]:
    """Return whether the run is healthy, and a summary; ``test`` keeps the evidence."""
    # These spoil every other measurement.
    if test("shape-mismatch", "gradients-not-cleared", "double-softmax"):
        return False, f"{_ending(m)}."
    if test("wrong-gradient"):
        mended = code_faults.without_factor(m)
        if mended and _certified(mended):
            remark = "Even so, its gradient is off by a factor."
            return True, f"{_good_news(mended)} {remark}"
        return False, f"{_ending(m)}."
    if m.random:
        return False, (
            f"{_ending(m)}. The cost is random, so it cannot be probed. Fix its seed, "
            "or diagnose the curve alone, with diagnose(run.costs)."
        )
    if code_faults.ignored(m) and test("not-updated"):
        return False, f"{_ending(m)}."
    # Only a linear model's cost is known everywhere. Any other may turn up far out.
    endless = f"This cost {'has' if m.model else 'seems to have'} no minimum."
    if test("no-minimum"):
        return False, endless
    if test("unstable-formula"):
        return False, f"{_ending(m)}."
    if test("separable"):
        if m.diverged or m.gap > (1 - _GOOD) * m.span:
            _find_causes(m, test)
        return False, endless
    if m.open_ended:
        return _judge_progress(m, test)
    abyss = m.local.cost < -1e3 * (abs(m.first) + abs(m.last))
    if abyss and not (m.model or m.climbed) and landscape.hovers(m):
        return False, f"{_ending(m)}. {_ABYSS}"
    if m.walled:
        return False, f"{_ending(m)}. {_WALL}"
    if m.lost_in_rounding and not m.climbed:
        return False, f"{_ending(m)}. {_LOST}"
    if _astray(m, test):
        return False, f"{_ending(m)}, which is near its least. {weights.furthest(m)}"
    if _certified(m):
        return _judge_minimum(m)
    if not (m.model or m.climbed or m.local.settled) and m.is_pit(m.best):
        return False, f"{_bad_news(m)} The cost may have none: look for a missing term."
    if _nearly_there(m):
        doubt = (
            weights.furthest(m) if weights.are_off(m) else "That may be close enough."
        )
        return False, f"{_bad_news(m)} {_began_close(m) or doubt}"
    if doubt := other_aim(m):
        return False, f"{_bad_news(m)} {doubt}"
    if _find_causes(m, test):
        return False, _bad_news(m) + _unequal_slopes(m)
    doubt = "No known cause fits. Try more steps"
    doubt += ", or less momentum." if hasattr(m.method, "momentum") else "."
    if m.end.size <= FEW and not (m.corner or isinstance(m.method, LBFGS)):
        doubt += " With so few weights, LBFGS() may be far quicker."
    if isinstance(m.method, Newton):
        doubt = "No known cause fits. Newton's method crawls where a cost has no "
        doubt += "curvature, as beyond Huber's threshold, so try LBFGS()."
    if m.diverged:
        doubt = "No known cause fits."
    if not m.model and abs(m.start).max() > 1e6 * abs(m.start).min() > 0:
        doubt = "No known cause fits, but the weights differ vastly in size. Try units "
        doubt += "in which all are near 1."
    if m.columns and m.columns.collinear(1e10) and not m.penalties:
        doubt = "Columns of X are collinear, so rounding may hide the rest of the "
        doubt += "fall. If they are powers of a variable, centre it before taking them."
    return False, f"{_bad_news(m)} {doubt if m.run.n_steps else 'It made no steps.'}"


def _find_causes(m: Measurements, test: Tests) -> bool:
    """Test what may have held a run back. A cause excuses those that it produces."""
    if test("not-updated", "symmetric-start"):
        return True
    if m.layers and test("poor-scaling", "exploding-gradients", "vanishing-gradients"):
        return True
    if test("saddle"):
        return True
    if m.layers and not test("dead-units") and steps.crawls(m):
        # Any ground looks level to such a step.
        return test("step-too-small", "plateau")
    if any([test("dead-units"), test("plateau")]):
        thrown = test("step-too-large") and not test("dead-units")
        if thrown and (steps.mending_step(m) or 1) < 1:
            test.excuse("plateau")
        return True
    if m.run.n_steps == 0 and not m.diverged:
        return False
    if steps.overshoot(m) and not m.diverged:
        return test("step-too-large")
    if steps.far_below_limit(m) and test("unshuffled", "step-too-small"):
        return True
    factor = test("poor-scaling", "collinear") and steps.mending_step(m)
    if factor and test("step-too-large" if factor < 1 else "step-too-small"):
        test.excuse("poor-scaling", "collinear")
        return True
    if test("poor-scaling"):  # no rate would do, so the step is beside the point
        return True
    others = ["collinear", "unshuffled", "noise-floor", "non-smooth"]
    others += [] if test("unshuffled") else ["step-too-large"]
    return sum(map(test, others)) > 0 or test("step-too-small")


def _unequal_slopes(m: Measurements) -> str:
    """A cost with corners has no curvatures by which to find poor scaling."""
    if m.model or not m.corner or m.end.size > FEW:
        return ""
    # Far along an axis no rows cancel, so the slope shows the size of that feature.
    far = 1e3 * size_of(m.optimum.theta) * np.eye(m.end.size).reshape(-1, *m.end.shape)
    slopes = abs(np.array([np.vdot(m.bare.at(w).gradient, w) for w in far]))
    if not slopes.max() > 100 * slopes.min() > 0:
        return ""
    return (
        f" It is about {rough(slopes.max() / slopes.min(), 1)} times as steep along "
        f"weight {slopes.argmax()} as along weight {slopes.argmin()}, so no rate may "
        "suit both: first standardise the features."
    )


def _certified(m: Measurements) -> bool:
    return not (m.diverged or m.open_ended) and m.optimum.settled and m.gap <= m.allowed


def _nearly_there(m: Measurements) -> bool:
    """Say whether a user's own cost is too near its minimum to be called faulty."""
    zigzags = not m.batched and m.rises > 0.2  # it will never get closer
    if m.model or m.climbed or zigzags or m.gap < 0 or steps.past_limit(m):
        return False
    # A cost that can be negative may have its minimum near 0 by chance.
    share = 1e-3 if m.exact else 0.02 * (m.optimum.cost < 0)
    close = np.allclose(m.end, m.optimum.theta, rtol=share, atol=0)
    if close and m.gap < 1e-3 * (m.first - m.optimum.cost):
        return True
    if m.gap < (100 if m.exact else 5 if m.convex else 20) * m.allowed:
        return True
    # With many weights, the last of the fall is often a fit to the noise.
    rich = m.end.size > FEW and not (m.convex or m.batched)
    return rich and m.learned > 0.95 and m.gap < m.optimum.cost / 2


def _astray(m: Measurements, test: Tests) -> bool:
    """Look for a cause if the gap seems small, and yet the weights are far out."""
    close = _certified(m) or (m.optimum.settled and _nearly_there(m))
    if not (close and weights.errors(m).max() > 0.3):
        return False
    if landscape.lower_valley(m) is not m.local:
        return False  # then the shape of this valley is beside the point
    rose = m.last > m.first and not m.batched
    return test(*["step-too-large"] * rose, "poor-scaling", "collinear")


def _judge_minimum(m: Measurements) -> tuple[bool, str]:
    """Judge a run that no search from its end can better."""
    # A smooth minimum rises on both sides, there and where the search came to rest.
    places = [] if m.model or m.exact else [m.end, m.local.theta]
    if any(m.idle(place, one_side=not m.corner).any() for place in places):
        return False, (
            f"{_ending(m)}. No search went much lower, but some weights have too "
            "little effect there to measure, and level ground need not be a minimum. "
            "Try another start or, if they keep growing, a penalty. " + _CONSTANT
        )
    if not m.exact and (j := landscape.runs_off(m)) is not None:
        return False, (
            f"{_ending(m)}. Weight {j} has grown to {rough(m.end.flat[j])}, and the "
            "cost is slightly lower still when it is larger and the others adapt. "
            "There may be no minimum, or the data may not pin that weight down."
        )
    if doubt := _began_close(m):
        return False, f"{_good_news(m)} {doubt}"
    is_near, news = not weights.are_off(m), _good_news(m)
    if not is_near or weights.errors(m).max() > 0.03:
        news += f" {weights.furthest(m)}"
    best = landscape.lower_valley(m)  # a cost may look convex only from close by
    if m.convex and best is m.best:
        return is_near, news
    if best is m.local and (j := landscape.switches_off(m)) is not None:
        return False, (
            f"{_ending(m)}. Weight {j} might as well be 0, and then another has no "
            "effect at all, so that part of the model has learnt nothing. If it is "
            "needed, start its weights nearer to the data."
        )
    if m.is_pit(best):
        remark = "It is a local one: the formula has no bottom elsewhere, perhaps "
        remark += "across a pole, or at weights that your model does not allow."
        return is_near, f"{news} {remark}"
    if best is m.local:
        remark = "It may be a local one, but no other start beat it."
        return is_near, f"{news} {remark}"
    other = f"Another start reaches {rough(best.cost, 4)}"
    if m.end.size <= FEW:
        other += f", at [{', '.join(rough(w, 4) for w in best.theta.flat)}]"
        if ((best.theta * m.end < 0) & (best.theta * m.start <= 0)).any():
            other += ". Some signs differ there, which your model may not allow"
    at_zero = m.objective.at(np.zeros(m.end.shape)).cost
    learnt_little = at_zero - m.last < (at_zero - best.cost) / 4
    if learnt_little or m.last - best.cost > 0.02 * abs(m.last):
        advice = "If that fit makes sense, start from it; if not, try other starts."
        return False, f"{_ending(m)}, at a poor local minimum. {other}. {advice}"
    return is_near, f"{news} It is a local one. {other}."


def _began_close(m: Measurements) -> str:
    """A gap that is small beside the cost means little if it was not worked for."""
    if m.model or m.exact or m.gap <= m.rise(m.optimum, 0.02):
        return ""
    if m.gap <= (began := m.first - m.optimum.cost) / 10:
        return ""
    gaps = f"only {rough(began)} above that, and ends {rough(m.gap)} above"
    return f"But it began {gaps}. {_CONSTANT}"


def _judge_progress(m: Measurements, test: Tests) -> tuple[bool, str]:
    """Judge a run whose optimum is out of reach, by its progress and its symptoms."""
    blank = f", where a model that knows nothing has {rough(m.blank)}"
    summary = f"{_ending(m)}{'' if m.diverged else blank}."
    if m.diverged or m.learned < _POOR:
        found = _find_causes(m, test)
        return False, summary + " No known cause fits." * (not found)
    if m.learned < 0.95 and test("not-updated", "symmetric-start", "dead-units"):
        return False, summary
    if test("unshuffled", "noise-floor", "step-too-large"):
        return False, summary
    if m.learned < _GOOD or m.last - m.run.costs.min() > 0.05 * m.span:
        return False, f"{summary} That is too little, or too unsteady, to call healthy."
    if doubt := networks.capped_outputs(m):
        return False, f"{summary} {doubt}"
    # What holds the run back may also hold back the search that it is measured by.
    if (
        m.last > 0.1 * m.blank
        and m.layers
        and (doubt := networks.raw_inputs(m) or networks.vanishing_gradients(m))
    ):
        return False, f"{summary} But that may be far from its best. {doubt}"
    return True, (
        f"{summary} That is real progress, and no symptom shows. No optimum can be "
        "certified: more steps, or another local minimum, may go lower. Whether the "
        "model generalises is for validation rows to say."
    )


def _ending(m: Measurements) -> str:
    count = f"{m.run.n_steps} step{'' if m.run.n_steps == 1 else 's'}"
    if m.diverged:
        return f"The run diverged after {count}"
    return f"After {count} the cost is {rough(m.last, 4 if m.model else 3)}"


def _good_news(m: Measurements) -> str:
    kind = "optimal cost" if m.model else "cost at the nearest minimum"
    news = (
        f"The {kind} is 0, and the run ends close enough to it."
        if m.exact
        else f"The run ends within 0.1% of the {kind}, {rough(m.optimum.cost, 4)}."
    )
    if m.columns and m.columns.collinear(1e6) and not m.penalties:
        news += " But columns of X are collinear, so other weights would fit as well."
    return news


def _bad_news(m: Measurements) -> str:
    if m.diverged:
        return f"{_ending(m)}."
    if not m.optimum.settled:
        return f"{_ending(m)}. The search for a minimum did not settle."
    if m.exact or m.gap > 10 * abs(m.optimum.cost):
        best = rough(0 if m.exact else m.optimum.cost, 3 if m.model else 2)
        return f"{_ending(m)}, where {best} is possible."
    share, best = rough(100 * m.gap / abs(m.optimum.cost)), rough(m.optimum.cost, 4)
    name = "best" if m.model else "lowest that we found"
    return f"{_ending(m)}, which is {share}% above the {name}, {best}."
