"""The one table of causes and their cures, shared by runs, logs and watched loops."""

from collections.abc import Iterable
from typing import NamedTuple

_TITLES = {12: "When descent goes wrong", 19: "A clinic for networks"}

_BRANCHES = (
    "If there are residual branches, start each one's last weights at zero (the "
    "scale, if it ends in a normalisation)."
)
_AGAIN = "and again until the loss turns unsteady. Keep the rate before that."
_STEEPER = "The gradients will then be larger, so lower any rate that you had raised."
_ROOT = "A square root is infinitely steep at 0, so add 1e-8 under it."
_TARGETS = (
    "If the model has hidden layers and its squared error starts in the thousands, "
    "standardise the targets instead."
)


class Cause(NamedTuple):
    """Where to read about a cause, what can show it, and what to do about it.

    Attributes:
        needs: The least evidence that shows it. A "curve" is the losses alone,
            "statistics" are sizes of weights, gradients and updates, and "probes"
            evaluate the cost afresh.
        cure: Advice in words. A run of ``minimize`` gets code, where code can help.
        in_torch: The same in PyTorch's words, if they differ.
    """

    chapter: int
    section: str
    needs: str
    cure: str
    in_torch: str = ""

    @property
    def reading(self) -> str:
        """A sentence that sends the reader to the book."""
        title = _TITLES[self.chapter]
        return f'Read "{self.section}" in chapter {self.chapter}, {title}.'


# In order of rank: slips in the code, then the start, the problem, the batches and the
# step. A fault of an earlier kind is apt to produce the symptoms of a later one.
# fmt: off
CAUSES = {
    "shape-mismatch": Cause(
        12, "The shapes do not match", "statistics",
        "Flatten the column with .ravel(), so that the shapes agree.",
        "Give both the same shape before the loss: output.squeeze(1) if the targets "
        "are flat, or target.squeeze(1) if the outputs are.",
    ),
    "gradients-not-cleared": Cause(
        19, "The gradients are never cleared", "statistics",
        "Start each gradient from zeros, in a new array.",
        "Call optimizer.zero_grad() once for each optimizer.step().",
    ),
    "wrong-gradient": Cause(
        12, "The gradient is wrong", "statistics",
        "See that the update subtracts the gradient, and compare the gradient with "
        "finite differences: gdlab.check_gradient(cost, gradient, theta).",
        "Look for maximize=True or a plus sign in the update. Call backward() on the "
        "loss that you record, and test your own backward methods with gradcheck.",
    ),
    "not-updated": Cause(
        19, "The weights never move", "statistics",
        "See that the update returns the new weights, every one of them.",
        "Build the optimiser from model.parameters(), after the model's last change.",
    ),
    "double-softmax": Cause(
        19, "The softmax is taken twice", "statistics",
        "Give the loss the logits: remove the model's last softmax or sigmoid.",
        "Remove it: nn.CrossEntropyLoss and nn.BCEWithLogitsLoss take logits.",
    ),
    "unstable-formula": Cause(
        12, "The formula breaks down", "statistics",
        "Never form exp(z) or a probability only to take a log. With logits z, a "
        "cross-entropy is logaddexp(0, z) - y * z, or logsumexp(z) - z[y] for several "
        "classes. In a softmax, subtract the largest logit before exp. Likewise, a "
        "Poisson cost is exp(z) - y * z; if exp overflows there, scale the features. "
        + _ROOT,
        "Compute from logits, with F.cross_entropy for a softmax, "
        "F.binary_cross_entropy_with_logits for a sigmoid, or torch.logsumexp. "
        f"{_ROOT} torch.autograd.set_detect_anomaly(True) names the operation.",
    ),
    "no-minimum": Cause(
        12, "The cost has no minimum", "curve",
        "No optimiser can help. Check the sign of each term, and look for one that is "
        "missing; or else add a penalty or a bound.",
        "No optimiser can help. Check the sign of each term, that NLLLoss is given "
        "log-probabilities, and that a binary loss's targets lie between 0 and 1.",
    ),
    "symmetric-start": Cause(
        19, "The units are copies", "statistics",
        "Start the weights at random, with a deviation of about 1/√(number of inputs).",
        "Start at random: keep PyTorch's default, or use nn.init.kaiming_normal_.",
    ),
    "dead-units": Cause(
        19, "The units are dead", "statistics",
        "Start that layer, and each before it, with zero biases and small random "
        "weights, and centre the inputs. A leaky ReLU lets a unit recover.",
        "Start that layer, and each before it, with nn.init.zeros_(layer.bias), and "
        "centre the inputs. nn.LeakyReLU lets a unit recover. A last layer needs no "
        "ReLU after it.",
    ),
    "exploding-gradients": Cause(
        19, "The gradients explode", "statistics",
        f"{_BRANCHES} Start other layers with variance 1 / inputs (2 / inputs for a "
        "ReLU), and clip the gradient.",
        f"{_BRANCHES} Start other layers with nn.init.kaiming_normal_ (orthogonal_ for "
        "a recurrent matrix), and call nn.utils.clip_grad_norm_(model.parameters(), "
        "1.0) before each step.",
    ),
    "vanishing-gradients": Cause(
        19, "The gradients vanish", "statistics",
        "Draw each layer with variance 2 / inputs, and use ReLU or tanh in place of "
        f"sigmoids, or fewer layers. {_STEEPER}",
        "Use nn.ReLU with nn.init.kaiming_normal_, or add nn.LayerNorm and residual "
        f"connections. {_STEEPER}",
    ),
    "saddle": Cause(
        12, "Descent stops at a saddle", "probes",
        "Nudge the weights at random, and carry on. A deep network needs a new start.",
    ),
    "plateau": Cause(
        12, "Descent stalls on a plateau", "probes",
        "Start elsewhere, from a rough fit to the data.",
    ),
    "poor-scaling": Cause(
        12, "The features are badly scaled", "statistics",
        "Standardise each feature by its mean and deviation in the training rows, but "
        "only centre a constant one, as gdlab.Standardizer does. Or measure the "
        "weights in other units. Then choose the rate afresh, since one that suited "
        "the old units may be far off.",
    ),
    "collinear": Cause(
        12, "Two features say the same thing", "probes",
        "Drop one of the columns, or add a penalty such as gdlab.L2(0.01).",
    ),
    "unshuffled": Cause(
        12, "The rows are in order", "curve",
        "Draw a fresh rng.permutation of the rows in each epoch.",
        "Pass shuffle=True to the DataLoader.",
    ),
    "noise-floor": Cause(
        12, "The cost hovers above its minimum", "statistics",
        "Let the learning rate fall, or use larger batches.",
        "Let lr fall, with lr_scheduler.CosineAnnealingLR and T_max set to the "
        "scheduler's steps in the whole run, or raise batch_size.",
    ),
    "non-smooth": Cause(
        12, "The cost has corners", "probes",
        "Use plain descent with a learning rate that falls, on standardised features. "
        "If the corners are a penalty's, use a proximal method.",
    ),
    "separable": Cause(
        12, "The weights grow for ever", "probes",
        "Add a penalty, such as gdlab.L2(0.01).",
    ),
    "step-too-large": Cause(
        12, "The step is too large", "curve",
        f"Start again at a tenth of the rate, and repeat if need be. {_TARGETS}",
        f"Start again with lr divided by 10, and repeat if need be. {_TARGETS}",
    ),
    "step-too-small": Cause(
        12, "The step is too small", "curve",
        "If a schedule has shrunk the learning rate, slow the schedule. Otherwise "
        f"multiply the rate by 10, {_AGAIN}",
        "If a scheduler has shrunk lr, slow the scheduler. Otherwise multiply the "
        f"optimiser's lr by 10, {_AGAIN}",
    ),
    "overfitting": Cause(
        19, "The validation loss rises", "curve",
        "Keep the weights from the best step, or add a penalty or more data.",
        "Keep the best step's state_dict(), or add data or nn.Dropout, or raise "
        "weight_decay (from 0.01, if it is 0) tenfold until the rise stops.",
    ),
}
# fmt: on


def ranked(names: Iterable[str]) -> list[str]:
    """Return the names of causes in the table's order."""
    return sorted(names, key=list(CAUSES).index)
