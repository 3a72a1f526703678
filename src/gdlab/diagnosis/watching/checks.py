"""From what a watcher saw to a diagnosis."""

import numpy as np

from gdlab.diagnosis import curve
from gdlab.diagnosis.causes import CAUSES
from gdlab.diagnosis.logs import Log
from gdlab.diagnosis.report import Diagnosis, Finding, rough
from gdlab.diagnosis.watching import inside, steps
from gdlab.diagnosis.watching.looks import Look, Wiring
from gdlab.diagnosis.watching.loop import Loop, Note, median
from gdlab.diagnosis.watching.progress import (
    creeps,
    ends_high,
    fits_a_constant,
    last_fall,
    leaves_a_pattern,
)
from gdlab.diagnosis.watching.wiring import slips, wrong_input_to_the_loss


@np.errstate(all="ignore")
def diagnose_loop(log: Log, looks: list[Look], wiring: Wiring | None) -> Diagnosis:
    """Judge a watched loop by its curve, and by what was seen inside it."""
    losses = log.loss.values
    short = len(losses) < curve.SHORTEST and np.isfinite(losses).all()
    if short and wiring and (plain := list(wrong_input_to_the_loss(wiring))):
        summary = "The run is short, but the way its loss is computed shows a fault."
        return _faulty(summary, [(note, None) for note in plain], wiring)
    if (
        short
        or curve.other_than_a_loss(losses)
        or not any(look.layers for look in looks[-1:])
    ):
        return curve.diagnose_log(log)
    loop, notes = Loop(log, looks, wiring), list[Note]()
    for check in slips, *inside.CHECKS:  # the first sure one wins
        if not any(note.sure for note in notes):
            notes += check(loop)
    # Any fault can look like one of the step, so here even a doubt ends the search.
    for check in steps.CHECKS:
        if loop.strides and not notes:
            notes += check(loop)

    shown = [sign for sign in loop.signs if sign.symptom != "parting"]
    found = [(note, shown[0].step if shown else None) for note in notes if note.sure]
    parting = [sign for sign in loop.signs if sign.symptom == "parting" and sign.sure]
    if parting:  # a lower floor would only overfit more
        found = [pair for pair in found if pair[0].cause != "noise-floor"]
    found += [(Note("overfitting", sign.text), sign.step) for sign in parting]
    summary = _story(shown) or f"{loop.curve}."
    if found:
        summary = " ".join([summary.removesuffix(curve.LONGER), *_large_targets(loop)])
        return _faulty(summary, found, wiring)
    doubts = [sign.text for sign in loop.signs] + [note.text for note in notes]
    if not loop.signs:
        summary = f"{loop.curve}, and the curve shows no symptom."
    suspects = {note.cause for note in notes}
    if doubts := doubts + _advice(loop, "wrong-gradient" in suspects):
        doubts += _large_targets(loop) + _no_gradient(loop)
        doubts = [doubt for doubt in dict.fromkeys(doubts) if doubt not in summary]
        return Diagnosis("unknown", " ".join([summary, *doubts]))
    summary += f" Nor does anything seen inside, at {len(looks)} of the updates."
    if not loop.trusts_gradient():
        summary += " Its gradient was not tested: gdlab.check_gradient does that."
    return Diagnosis("healthy", f"{summary} {curve.NO_PROOF}")


def _faulty(
    summary: str, found: list[tuple[Note, float | None]], wiring: Wiring | None
) -> Diagnosis:
    findings: dict[str, Finding] = {}
    for (name, text, _, cure), step in found:
        cure = cure or (CAUSES[name].in_torch if wiring else "") or CAUSES[name].cure
        findings.setdefault(name, Finding(name, text, cure, step, is_code=False))
    return Diagnosis("faulty", summary, tuple(findings.values()))


def _story(signs: list[curve.Sign]) -> str:
    """Tell the first sign, after any leap that came before it."""
    start = (signs[0].step or 0) if signs else 0
    leaps = [s for s in signs if s.symptom == "swings" and (s.step or 0) < start]
    return " ".join(sign.text for sign in leaps + signs[:1])


def _advice(loop: Loop, gradient_in_doubt: bool) -> list[str]:
    if "sudden-nan" in loop.symptoms:
        return []  # until that is mended, nothing else can be judged
    wiring, advice = loop.wiring, []
    if len(loop.looks) < 6 and not loop.hints:
        advice += [f"Too few updates were seen inside to judge: {len(loop.looks)}."]
    if wiring and wiring.faint_inputs:
        advice += [
            f"Of the features, {wiring.faint_inputs} vary under a fiftieth as much as "
            "another, and may never be learnt. See whether standardising helps."
        ]
    if not wiring and (times := _beside_the_intercept(loop)) > 50:
        advice += [
            f"At first one weight's slope was {rough(times, 1)} times the intercept's, "
            "as a large feature's is. See whether standardising helps."
        ]
    if loop.guesses:
        advice += ["Its last batches were classified little better than by guessing."]
    if wiring and loop.curve.fall(loop.losses[0]) < 0.9:
        advice += _last_operation(wiring)
    if wiring and loop.skill < 0.4 and wiring.output_size > 3:
        advice += [
            f"The first logits were about {rough(wiring.output_size, 1)} in size, "
            "where they should be under 1. Try smaller starting weights."
        ]
    rates = loop.log.learning_rate.values
    spent = rates.any() and rates[len(rates) // 3] < 1e-3 * rates.max()
    if (loop.symptoms & {"flat", "slow"} or "noisy" in loop.hints) and not spent:
        advice += ["Try ten times the rate, and a tenth of it."]
    if wiring:
        advice += _leak(loop, set(wiring.shifts))
    if wiring and "nllloss" in wiring.operations and loop.curve.end < 0:
        advice += ["NLLLoss is never negative if it is given log_softmax's result."]
    parts = any(sign.symptom == "parting" for sign in loop.signs)
    if fall := not (loop.hints or parts) and (last_fall(loop) or creeps(loop)):
        advice += [fall]
    constant = not loop.hints and fits_a_constant(loop)
    level = not (fall or parts or loop.symptoms or "slow" in loop.hints)
    advice += _beside_a_constant(loop, constant, level)
    if loop.symptoms or (constant and loop.is_layered):
        advice += ["Check that each row goes with its target, and fit one small batch."]
    if not wiring and (constant or ("flat" in loop.hints and not loop.matrices)):
        advice += ["In a regression, see that predictions and targets have one shape."]
    if (loop.symptoms or gradient_in_doubt) and not wiring:
        advice += ["Test the gradient with gdlab.check_gradient."]
    elif loop.is_layered and not (loop.trusts_gradient() or loop.curve.is_conclusive()):
        # A last layer learns from whatever the others give it, and hides their slips.
        advice += [
            "Its gradient was not tested, and a wrong one can lead downhill too. "
            "Unless it comes from automatic differentiation, try gdlab.check_gradient."
        ]
    if not (advice or parts) and (gap := curve.wide_gap(loop.curve, loop.log)):
        advice += [gap]
    if loop.own_backward:
        advice += [
            f"Test {loop.own_backward}.backward with PyTorch's gradcheck, since a "
            "wrong gradient can lead downhill too."
        ]
    recurrent = any("_hh" in name for name in loop.names)
    if loop.symptoms and recurrent and np.isfinite(loop.losses).all():
        advice += ["Try shorter sequences too: gradients fade along them, unseen."]
    return advice


def _beside_a_constant(loop: Loop, constant: bool, level: bool) -> list[str]:
    floor = (leaves_a_pattern(loop) or ends_high(loop)) if level else ""
    behind = not loop.symptoms and loop.skill < 0.4
    if loop.wiring and loop.wiring.partial and (constant or floor or behind):
        return [
            "The loss ends high. That can be sound, as in a VAE, or the model may have "
            "collapsed. It returns no single output by which to judge, so see for "
            "yourself whether unlike inputs give unlike outputs."
        ]
    advice = []
    if constant:
        advice += ["Nothing seen proves that it beats a constant: compare the two."]
    elif behind:
        gain = f"only {loop.skill:.0%}" if loop.skill > 0.1 else "little or nothing"
        advice += [
            f"The few batches looked at prove a saving of {gain} on the loss of a "
            "constant prediction."
        ]
    return [*advice, floor] if floor else advice


def _leak(loop: Loop, shifts: set[int | None]) -> list[str]:
    """A language model that sees its answers has a curve that looks excellent."""
    if shifts == {0}:
        return [
            "Each target is the input token at the same place, which the model need "
            "only copy. To predict the next token, shift the targets by one."
        ]
    if shifts == {1} and loop.skill > 0.75:
        return [
            "It predicts the next token so well that, if that is free text, it may see "
            "it or know it by heart. Change a sequence's last token: with a causal "
            "mask, no earlier output changes."
        ]
    return []


def _large_targets(loop: Loop) -> list[str]:
    """A network's first outputs are near 1, so a vast loss comes from elsewhere."""
    wiring, first = loop.wiring, loop.losses[0]
    new = wiring and wiring.new and loop.is_layered and wiring.output_size < 3
    if not (new and 1e4 < first < np.inf):
        return []
    return [
        f"A first loss of {rough(first)} suggests large targets, unless it is a sum. "
        "Standardise them before changing the rate."
    ]


def _no_gradient(loop: Loop) -> list[str]:
    """Alone this is no fault, since a model may have parts that it does not use."""
    wiring = loop.wiring
    if not (wiring and wiring.passes):
        return []
    known = wiring.passes.keys() | wiring.ran.keys() | wiring.left_out
    if not (idle := [name for name in loop.names if name not in known]):
        return []
    return [
        f"No gradient was seen for {loop.named(*idle)}. Unless that is meant, look for "
        "no_grad(), or a reentrant checkpoint whose input needs no gradient."
    ]


def _last_operation(wiring: Wiring) -> list[str]:
    """Doubt a last activation that may keep the outputs from their targets."""
    ends = f"The model ends in a {wiring.ending.lower()}"
    if wiring.held and wiring.surprise and "logsoftmax" in wiring.operations:
        return [f"{ends}, but a cross-entropy takes raw scores. Remove it."]
    if median(wiring.held) > 0.5:
        return [
            f"{ends}, and most of its error is in outputs held at that function's "
            "limit. Remove it, unless every target lies in its range and the loss is "
            "not one that takes raw scores, as BCEWithLogitsLoss does."
        ]
    if wiring.ending == "Softmax" and "binarycrossentropy" in wiring.operations:
        return [f"{ends}. If a row can have several labels, it needs a sigmoid."]
    return []


def _beside_the_intercept(loop: Loop) -> float:
    """A linear model's largest feature, if the intercept's slope did not cancel."""
    weights, *rest = map(loop.at_first, loop.names)
    alone = len(rest) == 1 and rest[0].rows == 1 and rest[0].peak > loop.height**0.5 / 2
    return weights.peak / rest[0].peak if alone else np.nan
