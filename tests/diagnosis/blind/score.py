"""Score `diagnose` on runs that were model-written without sight of its detectors.

Usage: python -m tests.diagnosis.blind.score SET [costs] [loops]
"""

import sys
import warnings
from collections import Counter, defaultdict
from importlib import import_module

import gdlab


class Logged:
    """A watcher that also keeps the bare log."""

    def __init__(self, *model_and_optimizer):
        self.watcher, self.rows = gdlab.watch(*model_and_optimizer), []

    def record(self, loss=None, validation=None, **arrays):
        self.watcher.record(loss, validation=validation, **arrays)
        if loss is not None:
            self.rows.append({"loss": number(loss)})
        if validation is not None:
            self.rows[-1]["val_loss"] = number(validation)

    def __getattr__(self, name):
        return getattr(self.watcher, name)


def number(value):
    return value.item() if hasattr(value, "item") else value


def outcome(case, diagnosis):
    if case.truth == "sound":
        return f"sound, {diagnosis.verdict}"
    if diagnosis.verdict != "faulty":
        return f"broken, {diagnosis.verdict}"
    true = {case.truth, *case.also}
    if diagnosis.causes[0] in true:
        return "broken, true cause first"
    return (
        f"broken, true cause {'later' if true & set(diagnosis.causes) else 'missing'}"
    )


def subjects(folder, kind):
    for case in import_module(f"tests.diagnosis.blind.{folder}.{kind}").CASES:
        if kind == "costs":
            yield "costs", case, case.make()
        else:
            logged = case.make(Logged)
            yield "watched loops", case, logged.watcher
            yield "logs", case, logged.rows


def main(folder, *kinds):
    warnings.simplefilter("ignore")
    counts = defaultdict(Counter)
    for kind in kinds or ("costs", "loops"):
        for name, case, subject in subjects(folder, kind):
            # The counts of evaluations decide, so that a busy machine scores alike.
            diagnosis = gdlab.diagnose(subject, budget=60)
            counts[name][result := outcome(case, diagnosis)] += 1
            if result not in ("sound, healthy", "broken, true cause first"):
                print(
                    f"{name}: {case.name} ({case.truth}): {result} {diagnosis.causes}"
                )
    for name, tally in counts.items():
        print(
            f"\n{name}",
            *(f"{n:4}  {what}" for what, n in sorted(tally.items())),
            sep="\n",
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
