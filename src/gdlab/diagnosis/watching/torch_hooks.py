"""What PyTorch's hooks show of a loop. No other module imports PyTorch.

The model itself is given no hook, so a copy of it or a saved one carries none. Hooks on
all modules, and on the parameters, are in place only around the updates looked at.
"""

import weakref
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from math import inf, log
from typing import Any

import torch
from torch import nn

from gdlab.diagnosis.watching import torch_batches
from gdlab.diagnosis.watching.looks import Errors, Look, Looks, Sample, Wiring, part_of

_WITH_UNITS = (nn.Linear, nn.Conv1d, nn.Conv2d, nn.Conv3d)
_RESHAPING = {"View", "UnsafeView", "Reshape", "Squeeze", "Unsqueeze", "Transpose"}
_RESHAPING |= {"Permute", "Clone", "ToCopy", "Select", "Slice"}
_TAKES_LOGITS = {"LogSoftmax": "Softmax", "BinaryCrossEntropyWithLogits": "Sigmoid"}
_OPEN_RANGES = {"Relu": (0, inf), "Tanh": (-0.8, 0.8), "Sigmoid": (0.1, 0.9)}


class Hooks:
    """Fills in ``looks`` and ``wiring`` as a model is trained."""

    def __init__(self, model: Any, optimizer: Any, looks: Looks) -> None:
        if not isinstance(model, nn.Module):
            raise ValueError(f"model must be a torch.nn.Module, not {type(model)}")
        optimizer = getattr(optimizer, "optimizer", optimizer)  # a library's wrapper
        if optimizer is not None and not isinstance(optimizer, torch.optim.Optimizer):
            raise ValueError(
                f"optimizer must be one torch.optim.Optimizer, not {type(optimizer)}. "
                "If there are several, leave it out"
            )
        self._compiled = hasattr(model, "_orig_mod")
        model = getattr(model, "_orig_mod", model)
        if isinstance(model, nn.DataParallel | nn.parallel.DistributedDataParallel):
            model = model.module
        self._model, self._optimizer, self._looks = model, optimizer, looks
        self.wiring = Wiring(searches=isinstance(optimizer, torch.optim.LBFGS))
        self._records, self._inside = 0, False
        self._held: set[int] = set()
        self._lasting: list[Any] = []
        self._passing: list[Any] = []
        self._on_last_layer: list[Any] = []
        self._gives_outputs = False
        if optimizer is not None:
            self._lasting += [
                optimizer.register_step_pre_hook(_weakly(self._before_step)),
                optimizer.register_step_post_hook(_weakly(self._after_step)),
            ]
        # A watcher that is dropped, as by running a cell again, cleans up too.
        hooks = self._lasting, self._passing, self._on_last_layer
        self._detach = weakref.finalize(self, _remove, *hooks)
        self._attach()

    def close(self) -> None:
        self._detach()
        self._model = self._optimizer = None
        self._trainable.clear()
        self._arrived.clear()
        self._tokens.clear()

    def learning_rate(self) -> float | None:
        """The largest among the groups. One that is a tensor is not waited for."""
        groups = self._optimizer.param_groups if self._optimizer else []
        rates = [g["lr"] for g in groups if isinstance(g.get("lr"), int | float)]
        return max(rates, default=None)

    def on_record(self, loss: Any) -> None:
        if not self.wiring.graph_seen and getattr(loss, "grad_fn", None):
            self.wiring.graph_seen = True
            _read_graph(loss.grad_fn, self.wiring)
            if self._takes_no_scores(self.wiring.ending):  # the first batch was misread
                self.wiring.accuracy.clear()
                self.wiring.surprise.clear()
        if not self.wiring.steps:  # the loop may make its own updates
            self._on_update()
        self._records += 1

    def _has_begun(self) -> bool:
        return bool(self._records or self.wiring.steps)

    def _before_step(self, *_: Any) -> None:
        if not self.wiring.steps:  # any records so far were of batches accumulating
            samples = self._samples().items()
            self._looks.restart({name: Sample(s.weights, None) for name, s in samples})
            self.wiring.passes.clear()
            self.wiring.uncleared.clear()

    def _after_step(self, *_: Any) -> None:
        self.wiring.steps += 1
        self._on_update()

    def _on_update(self) -> None:
        if self._passing:
            self.wiring.passes.update(self._cleared.keys())
            self.wiring.uncleared.update(n for n, c in self._cleared.items() if not c)
        if look := self._looks.on_update(self._records, self._samples):
            self._find_silent_units(look)
        if self._passing:
            _remove(self._passing, self._on_last_layer)
            # Even an empty table of hooks would call into Python at every backward.
            for weights in self._trainable.values():
                if not weights._backward_hooks:
                    weights._backward_hooks = None
        if self._looks.due:
            self._attach()

    def _attach(self) -> None:
        self._calls, self._layer_heard = 0, False
        self._cleared: dict[str, bool] = {}
        self._arrived: dict[int, Any] = {}
        self._tokens: deque[Any] = deque(maxlen=4)  # what the last embeddings read
        parameters = list(self._model.named_parameters())
        self._names = {id(w): name for name, w in parameters}
        if self._optimizer is not None:
            groups = self._optimizer.param_groups
            self._held = {
                id(weights) for group in groups for weights in group["params"]
            }
            self.wiring.momentum = min(map(_momentum, groups), default=0.0)
            self.wiring.strangers = len(self._held - self._names.keys())
            self.wiring.left_out = {
                n for i, n in self._names.items() if i not in self._held
            }
        self._trainable: dict[str, Any] = {
            name: w
            for name, w in parameters
            if w.requires_grad and not nn.parameter.is_lazy(w) and w.numel()
        }
        if not self._has_begun():
            self.wiring.new = {n for n, w in self._trainable.items() if _is_new(w)}
            self.wiring.frozen = {n for n, w in parameters if not w.requires_grad}
        for name, weights in self._trainable.items():
            hook = partial(_weakly(self._on_gradient), name, weakref.ref(weights))
            self._passing.append(weights.register_hook(hook))
        if self._compiled:
            return
        every, after = nn.modules.module, _weakly(self._after_forward)
        self._passing.append(
            every.register_module_forward_hook(after, always_call=True)
        )
        if self.wiring.passes.total() <= 2 * len(parameters):  # the first few suffice
            before = _weakly(self._before_forward)
            self._passing.append(every.register_module_forward_pre_hook(before))

    def _gradient(self, weights: Any) -> Any:
        gradient = self._arrived.get(id(weights), getattr(weights, "grad", None))
        return None if gradient is None else _dense(gradient)

    def _samples(self) -> dict[str, Sample]:
        return {
            name: Sample(_copy(weights), _copy(self._gradient(weights)))
            for name, weights in self._trainable.items()
        }

    def _find_silent_units(self, look: Look) -> None:
        for module in self._model.modules():
            if not isinstance(module, _WITH_UNITS):
                continue
            # Reading module.weight would run a parametrisation, and advance its state.
            own = module._parameters
            layer = look.layers.get(self._names.get(id(own.get("weight")), ""))
            gradient, bias = (self._gradient(own.get(n)) for n in ("weight", "bias"))
            if layer and gradient is not None:
                silent = gradient.flatten(1).abs().amax(1) == 0
                if bias is not None:  # after a dead layer, it alone has a gradient
                    silent &= bias == 0
                layer.silent = silent.cpu().numpy()

    def _on_gradient(self, name: str, weights: Any, gradient: Any) -> None:
        """Runs before the new gradient is added to the parameter's ``grad``."""
        if gradient is None:
            return
        if not self._cleared.get(name):
            old = weights().grad
            self._cleared[name] = old is None or not _dense(old).any()
        self.wiring.heard = self.wiring.heard or bool(_dense(gradient).any())
        if self._optimizer is None:  # ``grad`` may be cleared before it is recorded
            self._arrived[id(weights())] = gradient

    def _before_forward(self, module: Any, inputs: Any) -> None:
        if not _training():
            return
        self._inside |= module is self._model
        if self._inside:
            self.wiring.operations.add(type(module).__name__.lower())
        for weights in module.parameters(recurse=False):
            if name := self._names.get(id(weights)):
                if not self.wiring.ran:
                    self._measure_inputs(module, inputs)
                self.wiring.ran.setdefault(name, type(module).__name__)
                continue
            trainable = weights.requires_grad and weights.is_leaf
            unheld = self._held and id(weights) not in self._held
            if self._inside and trainable and unheld:
                self.wiring.unregistered = type(module).__name__

    def _measure_inputs(self, module: Any, inputs: Any) -> None:
        with suppress(RuntimeError):  # under vmap, a tensor has no numbers to read
            weighs = isinstance(module, (*_WITH_UNITS, nn.RNNBase))
            if weighs and inputs and torch.is_tensor(inputs[0]):
                sizes = inputs[0].detach().abs().float()
                if sizes.max() < 1:  # a mean would make sparse features look tiny
                    sizes = sizes.max()
                elif isinstance(module, nn.Linear | nn.RNNBase):
                    sizes = sizes.reshape(-1, sizes.shape[-1]).mean(0).max()
                self.wiring.input_size = float(sizes.mean())
                if isinstance(module, nn.Linear):
                    self.wiring.faint_inputs = torch_batches.faint_features(inputs[0])

    def _after_forward(self, module: Any, inputs: Any, output: Any) -> None:
        if not _training():
            return
        if isinstance(module, nn.Embedding) and inputs and inputs[0].ndim == 2:
            self._tokens.append(inputs[0])
        if module is self._model:
            self._inside, self._calls = False, self._calls + 1
            self.wiring.parts = max(self.wiring.parts, self._calls)
            if self._calls == 1 and len(outputs := _traced(output)) == 1:
                self._follow_outputs(inputs, *outputs)
        if not (self._gives_outputs or self._layer_heard):
            self._follow_layer(module, output)

    def _follow_outputs(self, inputs: Any, output: Any) -> None:
        self._gives_outputs = True
        _remove(self._on_last_layer)
        if not self._has_begun():
            self.wiring.own_backward = _own_backward(output.grad_fn)
        last = _name(_past_reshaping(output.grad_fn))
        output.register_hook(partial(_weakly(self._on_output), output.detach(), last))
        if inputs and (given := _few_rows(inputs[0], len(output))) is not None:
            output.register_hook(partial(_weakly(self._on_errors), given))

    def _follow_layer(self, module: Any, output: Any) -> None:
        """Let the last layer stand in, if a model gives several outputs, or none."""
        ours = any(id(w) in self._names for w in module.parameters(recurse=False))
        if ours and (outputs := _traced(output)):
            _remove(self._on_last_layer)
            hook = partial(_weakly(self._on_layer), outputs[0].detach())
            self._on_last_layer.append(outputs[0].register_hook(hook))

    def _on_layer(self, output: Any, gradient: Any) -> None:
        """It may feed only one term of the loss, so it can show no success."""
        self._layer_heard = self.wiring.partial = True
        if gradient is not None and output.is_floating_point() and output.numel() >= 8:
            with suppress(RuntimeError):
                self._compare_with_a_constant(
                    *torch_batches.tables(output, gradient), last=""
                )

    def _on_errors(self, inputs: Any, gradient: Any) -> None:
        if (slopes := _few_rows(gradient, len(gradient))) is not None:
            errors = Errors(self._records, inputs, slopes * len(gradient))
            self.wiring.errors.append(errors)

    def _on_output(self, output: Any, last: str, gradient: Any) -> None:
        """Learn of the loss and the labels from the gradient at the model's output."""
        if gradient is None or not output.is_floating_point() or output.numel() < 8:
            return
        p, g = torch_batches.tables(output, gradient)
        wiring, batch = self.wiring, p.ndim == 2 and len(p) >= 8
        with suppress(RuntimeError):
            axes = torch_batches.class_axes(g)
            wiring.ending = last
            if last in _OPEN_RANGES:
                wiring.held.append(torch_batches.held(p, g, *_OPEN_RANGES[last]))
            if self._compare_with_a_constant(p, g, last) and batch:
                right = (g.argmin(1) == p.argmax(1)) | ~g.any(1)
                wiring.accuracy.append(float(right.float().mean()))
                wiring.chance = 1 / p.shape[1]
            squash, axis = ("Softmax", axes[0]) if axes else ("Sigmoid", -1)
            rows = (t[:64].movedim(axis, -1).flatten(0, -2)[:256] for t in (p, g))
            if torch_batches.squashed_twice(squash, last == squash, *rows):
                wiring.squashed_twice = squash
            if (
                batch
                and p.shape[1] == 1
                and not wiring.graph_seen
                and self._records < 4
            ):
                wiring.one_target += torch_batches.ignores_targets(p[:, 0], g[:, 0])

    def _compare_with_a_constant(self, p: Any, g: Any, last: str) -> bool:
        """Note what the rows gain by differing, and say if they are class scores."""
        wiring, axes = self.wiring, torch_batches.class_axes(g)
        if (axes or (p.ndim == 2 and len(p) >= 8)) and not self._has_begun():
            wiring.output_size = float(p.abs().mean())
        scores = bool(axes) and not self._takes_no_scores(last)
        if scores and p.numel() > p.shape[axes[0]]:
            wiring.surprise.append(torch_batches.surprise(p, g, axes[0]))
            wiring.classes, rows = p.shape[axes[0]], int(g.any(axes[0]).sum())
            guessing = rows * log(wiring.classes)
            if not self._has_begun() and wiring.surprise[-1][0] < 1.2 * guessing:
                # A trained model's scores are large for good reason.
                wiring.output_size = min(wiring.output_size, 1)
            if p.ndim == 2 and len(p) >= 8 and wiring.batch_classes.total() < 200:
                wiring.batch_classes[
                    torch_batches.few_classes(g.argmin(1), p.shape[1])
                ] += 1
            wiring.shifts.append(
                torch_batches.shift_of_targets(self._tokens, g, axes[0])
            )
        elif len(p) >= 8 and not wiring.surprise:
            # A row counts if it would gain by moving further from the mean output.
            wiring.sway.append(2 * float((g * (p.mean(0) - p)).relu().sum()))
            wiring.rows = len(p)
        return scores

    def _takes_no_scores(self, last: str) -> bool:
        """Whether the outputs go to another loss, whose slopes may also cancel."""
        operations, unseen = self.wiring.operations, not self.wiring.graph_seen
        entropy = operations & {"logsoftmax", "logsumexp"} or (self._records and unseen)
        bounded = last in ("Softmax", "Sigmoid", "Tanh")
        return (bounded or "binarycrossentropy" in operations) and not entropy


def _traced(output: Any) -> list[Any]:
    """The arrays that autograd follows, in a tensor, or a tuple or dict of them."""
    output = list(output.values()) if isinstance(output, Mapping) else output
    parts = output if isinstance(output, tuple | list) else [output]
    return [x for x in parts if getattr(x, "grad_fn", None) and x.ndim]


def _few_rows(batch: Any, rows: int) -> Any:
    """Reduce a batch of real numbers to 400 × 64 at most, or else return None."""
    with suppress(RuntimeError):
        real = torch.is_tensor(batch) and batch.is_floating_point()
        if real and rows and batch.shape[:1] == (rows,):
            part = batch.detach()[:: 1 + (rows - 1) // 400]
            table = part.reshape(len(part), -1)
            table = nn.functional.adaptive_avg_pool1d(table, min(table.shape[1], 64))
            return table.float().cpu().numpy()
    return None


def _momentum(group: dict[str, Any]) -> float:
    beta = group.get("momentum", group.get("betas"))
    beta = beta[0] if isinstance(beta, tuple | list) else beta
    return beta if isinstance(beta, float) and beta < 1 else 0.0


def _is_new(weights: Any) -> bool:
    """Whether a matrix just fills ±1/√(inputs), as PyTorch's do until trained."""
    if weights.ndim < 2:
        return False
    reach = float(weights.detach().abs().max() * weights[0].numel() ** 0.5)
    return 0.8 < reach < 1.0001


def _read_graph(root: Any, wiring: Wiring) -> None:
    """Look in the loss's last few operations for a broadcast or a second softmax."""
    waiting = [(root, True)]
    for _ in range(40):
        if not waiting:
            return
        node, in_loss = waiting.pop(0)
        inputs = [parent for parent, _ in node.next_functions if parent is not None]
        wiring.operations.add(_name(node).lower())
        shape = _shape(node)
        square = len(shape) > 1 and shape[0] == shape[1] > 1
        if in_loss and square and len(inputs) == 1:
            spreads = _name(node) in ("Sub", "Add", "Mul", "Expand")
            if spreads and _shape(inputs[0]) in [(shape[0], 1, *shape[2:]), shape[1:]]:
                wiring.broadcast = _shape(inputs[0]), shape
        squash = _TAKES_LOGITS.get(_name(node))
        if squash and inputs and _name(_past_reshaping(inputs[0])) == squash:
            wiring.squashed_twice = squash
        waiting += [(parent, in_loss and (square or not shape)) for parent in inputs]


def _own_backward(root: Any) -> str:
    """Name an autograd.Function in the graph that is not PyTorch's own."""
    nodes, seen = [root], {root, None}
    for node in nodes:
        own = getattr(node, "_forward_cls", None)
        if own and not own.__module__.startswith("torch."):
            return str(own.__name__)
        nodes += (parents := {parent for parent, _ in node.next_functions} - seen)
        seen |= parents
    return ""


def _name(node: Any) -> str:
    return str(node.name()).split("Backward")[0] if node else ""


def _shape(node: Any) -> tuple[int, ...]:
    """The shape of an operation's result."""
    with suppress(AttributeError, IndexError, RuntimeError):  # not a public attribute
        return tuple(node._input_metadata[0].shape)
    return (0,)


def _past_reshaping(node: Any) -> Any:
    while _name(node) in _RESHAPING:
        node = node.next_functions[0][0]
    return node


def _training() -> bool:
    return not torch.compiler.is_compiling() and torch.is_grad_enabled()


def _dense(tensor: Any) -> Any:
    return (
        tensor.detach()
        if tensor.layout == torch.strided
        else tensor.detach().to_dense()
    )


def _copy(tensor: Any) -> Any:
    if tensor is None:
        return None
    tensor = _dense(tensor)
    part = part_of(
        torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor
    )
    return part.to(torch.promote_types(part.dtype, torch.float32), copy=True)


def _weakly(method: Callable[..., None]) -> Callable[..., None]:
    """Wrap a method as a hook that does not keep its object alive."""
    reference = weakref.WeakMethod(method)

    def hook(*arguments: Any) -> None:
        if (alive := reference()) is not None:
            alive(*arguments)

    return hook


def _remove(*lists: list[Any]) -> None:
    for handles in lists:
        while handles:
            handles.pop().remove()
