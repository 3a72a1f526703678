"""Slips in a loop's code. Most are faults whatever the curve does."""

from itertools import combinations

import numpy as np

from gdlab.diagnosis.report import rough
from gdlab.diagnosis.watching.looks import Look, Wiring
from gdlab.diagnosis.watching.loop import RISING, Loop, Note, Notes, median


def slips(loop: Loop) -> Notes:
    if wiring := loop.wiring:
        yield from wrong_input_to_the_loss(wiring)
        yield from _uncleared(loop, wiring)
        yield from _nothing_moves(loop, wiring)
        yield from _layers_left_behind(loop, wiring)
        if "blow-up" not in loop.symptoms:  # the labels are read from the gradient
            yield from _batches_of_few_classes(wiring)
    else:
        yield from _running_sum(loop)
        yield from _arrays_left_behind(loop)
    yield from _copies(loop)


def wrong_input_to_the_loss(wiring: Wiring) -> Notes:
    if shapes := wiring.broadcast:
        text = (
            f"In the loss, outputs of shape {shapes[0]} are broadcast to {shapes[1]}, "
            "so each is compared with every target."
        )
        yield Note("shape-mismatch", text)
    elif wiring.one_target >= 4:
        text = (
            "The loss pulls every output towards one number, as it does when a column "
            "of outputs meets a flat array of targets."
        )
        yield Note("shape-mismatch", text)
    if squash := wiring.squashed_twice.lower():
        text = f"The result of a {squash} goes into a loss that applies another."
        yield Note("double-softmax", text)


def _uncleared(loop: Loop, wiring: Wiring) -> Notes:
    # Accumulation differs: its gradients are cleared once between two updates.
    moves = 0 if wiring.searches else 0.7 * len(loop.looks)  # a search may give up
    names = [
        name
        for name, count in wiring.uncleared.items()
        if count >= max(3, 0.7 * wiring.passes[name])
        and np.count_nonzero(loop.history(name, "change")) > moves
    ]
    if names:
        text = (
            f"In {loop.named(*names)}, .grad still held the last update's gradient "
            "when the next was added to it."
        )
        yield Note("gradients-not-cleared", text)


def _running_sum(loop: Loop) -> Notes:
    """A sum of gradients doubles at once, and then turns less and less."""
    sizes, losses = loop.gradients, loop.losses[:5]
    by_chance = 1.2 if (np.diff(losses) > 0).all() else 2  # a first batch may be easy
    if len(sizes) < 7 or not sizes.all() or losses.mean() > by_chance * abs(losses[0]):
        return
    first, second, *_ = growth = sizes[1:5] / sizes[:4]
    swells = first > max(1.25, growth[-1]) and growth.prod() > 1.8
    straight = swells or loop.cosines[:3].min() > 0.98
    steady = loop.agreement > (0.8 if straight else 0.98) and loop.cosines[0] > 0.5
    # By chance the first batches may cancel, but the sum still overshoots the minimum.
    rebounds = (
        loop.hints & RISING and np.nanquantile(loop.losses, 0.01) < losses.min() / 2
    )
    slowly = rebounds and sizes[6] > 1.5 * sizes[0] and loop.agreement > 0.98
    lasts = (
        second < 2.5 and max(sizes[5:].mean(), 1.5 * sizes[-6:].max()) > 1.2 * sizes[1]
    )
    if (swells or first > 1.45 or slowly) and steady and lasts and loop.strides:
        text = (
            f"The gradient grew {rough(sizes[:7].max() / sizes[0])}-fold in the first "
            "steps and hardly turns, as a running sum of gradients would. So would a "
            "momentum buffer: record the gradient itself."
        )
        # On a bowl the sum swings to and fro for ever, where momentum dies away.
        undamped = sizes[-6:].max() > 0.6 * sizes.max()
        yield Note("gradients-not-cleared", text, bool(undamped))


def _nothing_moves(loop: Loop, wiring: Wiring) -> Notes:
    if not all(map(loop.is_still, loop.names)):
        return
    rates = loop.log.learning_rate.values
    if not wiring.passes:
        text = "No gradient ever reached the model's parameters."
        cure = "Call loss.backward(), on a loss with no detach() or item() in its past."
    elif not wiring.steps:
        text = "Gradients arrive, but no optimizer.step() was seen and no weight moved."
        cure = "Call optimizer.step() after loss.backward(). By hand, write "
        cure += "p -= lr * p.grad under torch.no_grad(): p = p - ... only rebinds p."
    elif wiring.heard and not loop.gradients.any():
        text = "Gradients arrive, but are gone by optimizer.step()."
        cure = "Move optimizer.zero_grad() to before loss.backward()."
    elif len(rates) and not rates.any():
        text = "The learning rate is 0 throughout."
        cure = "Give lr a positive value, and call scheduler.step()."
    else:
        return
    yield Note("not-updated", text, cure=cure)


def _layers_left_behind(loop: Loop, wiring: Wiring) -> Notes:
    if wiring.unregistered:
        text = (
            f"A {wiring.unregistered} runs inside the model, but is among neither its "
            "parameters nor the optimiser's."
        )
        cure = "Make each layer in __init__, and keep a list in an nn.ModuleList."
        yield Note("not-updated", text, cure=cure)
    reached = [name for name in loop.names if name in wiring.passes]
    if omitted := [n for n in reached if n in wiring.left_out and loop.is_still(n)]:
        text = (
            f"The optimiser does not hold the parameters of {loop.named(*omitted)}, so "
            "they get gradients but never move. If that is meant, say so with "
            "requires_grad_(False)."
        )
        # That is also a way to freeze the body of a network that was trained before.
        meant_to_train = (wiring.new | wiring.frozen) & set(omitted)
        slip = meant_to_train or wiring.strangers or reached[-1] in omitted
        yield Note("not-updated", text, bool(slip or loop.symptoms))
    ran = [n for n in wiring.ran if n in loop.names and n not in wiring.left_out]
    ran = [n for n in ran if ".pooler." not in f".{n}"]  # BERT's runs, used or not
    if reached and (cut := [name for name in ran if name not in reached]):
        text = f"No gradient reaches {loop.named(*cut)}, though it runs."
        cure = (
            "Look after that layer for a detach(), .data, numpy() or torch.tensor(). "
            "If it is meant to be frozen, say so with requires_grad_(False)."
        )
        # A spare head may run and go unused, but not the layer that reads the input.
        yield Note("not-updated", text, cut[0] == ran[0] or bool(loop.symptoms), cure)


def _arrays_left_behind(loop: Loop) -> Notes:
    still = [name for name in loop.names if loop.is_still(name)]
    # With a tiny gradient, an update may be lost in rounding.
    stuck = [n for n in still if not median(loop.history(n, "gradient")) < 1e-6]
    if stuck and (
        still == loop.names or any(loop.history(n, "gradient") for n in stuck)
    ):
        text = f"The weights of {loop.named(*stuck)} never change."
        cure = (
            "See that each array is updated, and that the update is stored: w -= rate "
            "* g changes the array, but w = w - rate * g only rebinds a name. The "
            "weights must be floats. Leave a frozen array out of gradients=."
        )
        yield Note("not-updated", text, cure=cure)


def _copies(loop: Loop) -> Notes:
    def alike(look: Look) -> list[str]:
        layers = look.layers.items()
        return [name for name, x in layers if x.copies and not np.isnan(x.gradient)]

    # Copies share the weights going in and coming out: one array of zeros is fine.
    first, last = alike(loop.first), alike(loop.looks[-1])
    reads_input = bool(loop.matrices) and loop.matrices[0] in first
    moving = loop.hints and median(loop.strides) > 1e-3
    # A residual path carries the loss down past a branch that can never leave zero.
    layers = loop.looks[-1].layers
    zeros = [
        n for n in last if n in first and layers[n].size == layers[n].gradient == 0
    ]
    lasting = len(loop.looks) > 5 and (reads_input or moving or len(zeros) > 1)
    # A normalising layer's gains begin equal, and Adam's first step keeps them so.
    kinds = loop.wiring.ran if loop.wiring else {}
    norms = [name for name, kind in kinds.items() if "Norm" in kind]
    if len(zeros) > 1 and lasting and len(zeros) == len(last):
        text = f"Both '{zeros[0]}' and '{zeros[1]}' began at zero, and get no gradient."
        cure = "Start the matrices at random, with a deviation of about 1/√(number of "
        cure += "inputs), or 0.1 for an embedding. Only the last of a product may be 0."
        yield Note("symmetric-start", text, cure=cure)
    elif len(last) > 1 and lasting:
        # PyTorch's last layer has its outputs as units, and reads the copies.
        ends = loop.matrices[-1:] if loop.wiring else []
        named = loop.named(*(name for name in last if name not in ends))
        text = f"The units of {named} are copies of one another, and stay so."
        yield Note("symmetric-start", text)
    elif reads_input and len(set(first) - set(norms)) > 1:
        # Rounding, dropout or the biases may part them, too late to save the run.
        text = f"The units of {loop.named(*first)} began with the same weights."
        yield Note("symmetric-start", text, bool(loop.hints))


def _batches_of_few_classes(wiring: Wiring) -> Notes:
    counts = wiring.batch_classes
    narrow = sum(count for classes, count in counts.items() if classes)
    repeated = [classes for classes, count in counts.items() if classes and count > 1]
    apart = any(a.isdisjoint(b) for a, b in combinations(repeated, 2))
    if apart and narrow > counts.total() / 2:
        few = "one class" if max(map(len, counts)) == 1 else "a few classes"
        text = (
            f"Of {counts.total()} batches looked at, {narrow} were nearly all of "
            f"{few}, and not always the same."
        )
        yield Note("unshuffled", text)
