"""The symptoms of a network's layers, for runs and watched loops alike.

Each function returns its evidence, or nothing. Gradients are given as a size for each
layer, by its name, from the input to the output.
"""

from gdlab.diagnosis.report import rough

DEEP = 3  # layers


def raw_inputs(largest: float) -> str:
    if not (largest > 30 or 0 < largest < 0.01):
        return ""
    return (
        f"The first layer has inputs of the order of {rough(largest, 1)} "
        "in size, where its start and its rate need about 1."
    )


def dead_units(layer: str, dead: int, units: int) -> str:
    if dead < 0.6 * units:
        return ""
    return f"In {layer}, {dead} of {units} units are off, and get no gradient."


def exploding_gradients(gradients: list[tuple[str, float]], growth: float) -> str:
    """``growth`` is the size of the outputs, for inputs of about 1."""
    (_, lowest), *_, (last, late) = gradients
    top, early = max(gradients[:-1], key=lambda layer: layer[1])
    if growth > 30 and lowest > 1e-3 * late:  # saturated units pass no gradient back
        return (
            f"At the start the signal grows {rough(growth, 1)} times over on its way "
            f"from the input to {last}, which magnifies the gradients too."
        )
    if early > 30 * late > 0:
        return (
            f"At the start the gradient grows from {rough(late, 1)} in {last} to "
            f"{rough(early, 1)} in {top}."
        )
    return ""


def vanishing_gradients(gradients: list[tuple[str, float]], faint: float) -> str:
    """``faint`` is the first layer's share of the last's gradient that is too small."""
    (first, early), *_, (last, late) = gradients
    if not 0 < early < faint * late:  # a gradient of 0 was cut off, and did not fade
        return ""
    return (
        f"At the start the gradient fades from {rough(late, 1)} in {last} to "
        f"{rough(early, 1)} in {first}."
    )
