"""Measuring the shape of any cost from its values and gradients alone."""

import re
from collections.abc import Callable
from itertools import permutations

import numpy as np

from gdlab._checks import Array
from gdlab.finite_differences import central_difference
from gdlab.objectives.base import Objective

_DIRECTIONS = 24
_HALVINGS = 24
_OUT_OF_DOMAIN = re.compile(r"invalid value encountered in .*(log|sqrt|power|arc)")


def size_of(theta: Array) -> float:
    """Return a length that suits these weights."""
    return float(np.abs(theta).max()) or 1.0


def rms(values: Array) -> float:
    """Return the root mean square."""
    return float(np.sqrt(np.mean(np.square(values, dtype=float))))


def scales(theta: Array) -> Array:
    """Return each weight's size, but 1 at most until rounding sets in.

    A large weight may be just an offset, as a date or a map's coordinate is.
    """
    return np.asarray(np.maximum(np.minimum(abs(theta), 1), 1e-6 * abs(theta)))


def nudged(theta: Array, share: float = 0.01, seed: int = 0) -> Array:
    """Return weights moved at random, each by a share of its own scale."""
    sizes = np.where(theta == 0, min(size_of(theta), 1), scales(theta))
    noise = np.random.default_rng(seed).normal(0, share, theta.shape)
    return np.asarray(theta + sizes * noise)


def costs_along(cost: Objective, theta: Array, move: Array, shares: Array) -> Array:
    """Return the cost at θ + share × move, for each share."""
    return np.array([cost.at(theta + share * move).cost for share in shares])


def looks_convex(objective: Objective, places: list[Array]) -> bool:
    """Say whether no tangent plane rises above the cost at any of the other places."""
    points = [p for p in map(objective.at, places) if np.isfinite(p.cost)]
    rounding = 1e-9 * np.median([abs(point.cost) for point in points])
    return not any(
        a.cost + np.vdot(a.gradient, b.theta - a.theta) - b.cost
        > 1e-6 * (abs(a.cost) + abs(b.cost)) + rounding
        for a, b in permutations(points, 2)
    )


def bend(
    objective: Objective, theta: Array, direction: Array, least: float = 1e-2
) -> Array:
    """Return the Hessian times a flat unit vector, from two gradients.

    The step between them suits the weights, whose size is taken as ``least`` or more.
    """
    move = direction.reshape(theta.shape)
    h = 1e-5 * max(float(np.vdot(scales(theta), move**2)), least)
    return np.ravel(
        central_difference(lambda t: objective.at(theta + t * move).gradient, 0.0, h)
    )


def curvatures(objective: Objective, theta: Array) -> tuple[float, float, Array]:
    """Return the least and greatest curvature, and the direction of the least.

    This is Lanczos's method. The Hessian, applied again and again to a random vector,
    soon leads to the directions of extreme curvature, so a few stand in for all.
    """
    basis, bent = np.empty((0, theta.size)), []
    rng = np.random.default_rng(0)
    direction = rng.normal(size=theta.size)
    for _ in range(min(theta.size, _DIRECTIONS)):
        # A trace of noise supplies a new direction once the Hessian has no more.
        direction = direction / size_of(direction) + rng.normal(0, 1e-8, theta.size)
        for _ in range(2):
            direction = direction - basis.T @ (basis @ direction)
        basis = np.vstack([basis, direction / np.linalg.norm(direction)])
        direction = np.nan_to_num(bend(objective, theta, basis[-1]), posinf=0, neginf=0)
        bent.append(direction)
    values, vectors = np.linalg.eigh(basis @ np.transpose(bent))
    return (
        float(values[0]),
        float(values[-1]),
        (vectors[:, 0] @ basis).reshape(theta.shape),
    )


def edge(
    holds: Callable[[Array], bool], theta: Array, move: Array, halvings: int
) -> tuple[float, float]:
    """Return two close shares of a move, between which a test stops holding."""
    inside, outside = 0.0, 1.0
    for _ in range(halvings):
        middle = (inside + outside) / 2
        if holds(theta + middle * move):
            inside = middle
        else:
            outside = middle
    return inside, outside


def complaint(cost: Objective, theta: Array) -> str:
    """Return the first floating-point error in the cost or its gradient, if any."""
    try:
        with np.errstate(all="raise", under="ignore"):
            cost.value(theta)
            cost.gradient(theta)
    except (FloatingPointError, OverflowError) as error:
        return str(error)
    except Exception:
        pass  # the cost refuses these weights, and gives no reason that we can use
    return ""


def out_of_domain(cost: Objective, theta: Array) -> bool:
    """Where a cost is not finite, say that its domain has ended, not its digits."""
    error = complaint(cost, theta)
    return not error or bool(_OUT_OF_DOMAIN.match(error))


def meets_a_wall(objective: Objective, theta: Array) -> bool:
    """Say whether a short way downhill leaves the cost's domain before it turns up."""
    here = objective.at(theta)
    move = -1e-3 * size_of(theta) * _heading(here.gradient)
    top = here.cost + 1e-9 * abs(here.cost)
    ends = edge(lambda w: -np.inf < objective.at(w).cost <= top, theta, move, 50)
    inside, beyond, far = costs_along(objective, theta, move, np.r_[ends, 1])
    # A cost may also mark the edge by leaping to a large number.
    leaps = beyond - inside > max(abs(far - inside) / 2, abs(inside))
    return bool(leaps or not np.isfinite(beyond))


def touches_a_wall(objective: Objective, theta: Array, reach: Array) -> bool:
    """Say whether the cost's domain ends within reach, uphill or down."""
    move = reach * _heading(objective.at(theta).gradient)
    return not np.isfinite(costs_along(objective, theta, move, np.r_[-1, 1])).all()


def _heading(gradient: Array) -> Array:
    return np.asarray(np.nan_to_num(gradient / size_of(gradient)))


def corner(objective: Objective, a: Array, b: Array) -> float:
    """Return the jump in the gradient at a corner between two points; 0 if none.

    We keep halving the segment, and keep the half over which the gradient changes
    more. On a smooth cost that change halves too. Across a corner it stays.
    """
    at_a, at_b, jumps = objective.at(a).gradient, objective.at(b).gradient, []
    for _ in range(_HALVINGS):
        middle = np.asarray((a + b) / 2)
        between = objective.at(middle).gradient
        if np.linalg.norm(between - at_a) > np.linalg.norm(at_b - between):
            b, at_b = middle, between
        else:
            a, at_a = middle, between
        jumps.append(float(np.linalg.norm(at_b - at_a)))
    if not np.isfinite(objective.at(a).cost + objective.at(b).cost):
        return 0.0  # it is the edge of the cost's domain
    return jumps[-1] if jumps[-1] > max(jumps[-6] / 6, 1e-5 * jumps[0]) else 0.0
