"""For each symptom of a curve: an experiment, and what it shows under each cause.

The causes that fit a symptom are given likeliest first.
"""

_TENTH = "Run it again at a tenth of the learning rate."
_STEADIES = "the loss will then fall steadily."
_STILL_JUMPS = "the jumps will remain, until the gradient is clipped."

EXPERIMENTS = {
    "blow-up": {
        "experiment": _TENTH,
        "step-too-large": _STEADIES,
        "poor-scaling": "the loss will still blow up, or else crawl.",
        "exploding-gradients": _STILL_JUMPS,
        "gradients-not-cleared": "the loss will fall at first, and then swing.",
        "wrong-gradient": "the loss will still climb, ten times more slowly.",
    },
    "sudden-nan": {
        "experiment": "Rule out a NaN in the data, and then run it again in float64.",
        "unstable-formula": "the NaN will come much later, or never.",
        "step-too-large": "it will still blow up there, but not at a far lower rate.",
    },
    "climb": {
        "experiment": _TENTH,
        "step-too-large": _STEADIES,
        "wrong-gradient": "the loss will still climb, ten times more slowly.",
        "gradients-not-cleared": "the loss will fall at first, and then swing.",
        "unshuffled": "the loss will rise and fall alike in every epoch.",
    },
    "swings": {
        "experiment": _TENTH,
        "step-too-large": _STEADIES,
        "gradients-not-cleared": "the swings will remain, only slower.",
        "exploding-gradients": _STILL_JUMPS,
    },
    "constant": {
        "experiment": "Print the sizes of one step's gradient and change in weights.",
        "not-updated": "there will be a gradient, but no change.",
        "dead-units": "the gradient will be exactly zero.",
        "plateau": "the gradient will be tiny, but not zero.",
    },
    "flat": {
        "experiment": (
            "See that each row goes with its target, and that a simple model can beat "
            "this loss. Then train on one small batch, at 100 times the learning rate."
        ),
        "plateau": "the loss will wait, and then drop.",
        "step-too-small": "the loss will fall at once.",
        "not-updated": "the loss will not change in any digit.",
        "vanishing-gradients": "only the last layers' weights will move.",
        "dead-units": "the hidden layers' gradients will be exactly zero.",
        "symmetric-start": "the units of a layer will still be copies.",
        "step-too-large": "the loss will leap about or blow up.",
    },
    "slow": {
        "experiment": "Run it again at ten times the learning rate.",
        "step-too-small": "the loss will fall about ten times as fast.",
        "poor-scaling": "the loss will blow up.",
        "step-too-large": "the loss will end higher, and lower at a tenth of the rate.",
    },
    "bottomless": {
        "experiment": (
            "See that the targets suit the loss, as 0 to 1 does a cross-entropy, and "
            "then run it for ten times as long."
        ),
        "no-minimum": "the loss will go on falling: look for a wrong sign in it.",
        "step-too-small": "it will level off, at a minimum that was far away.",
    },
    "softmax-limit": {
        "experiment": "Print one row of what is passed to the cross-entropy.",
        "double-softmax": "its entries will be positive and add up to 1.",
        "plateau": "they will be logits, of any sign and sum.",
    },
    "cycle": {
        "experiment": "Run it again with the rows shuffled afresh in each epoch.",
        "unshuffled": "the pattern will vanish.",
        "step-too-large": "the pattern will remain.",
    },
    "parting": {
        "experiment": "Run it again on half of the training rows.",
        "overfitting": "the curves will part sooner. Stop at the best step.",
    },
}
