"""Score diagnose. Usage: python -m tests.diagnosis.score [SEED]"""

import sys
from collections import Counter

import numpy as np

import gdlab
from tests.diagnosis.patients import MAKERS, patients


def paste(cure, run):
    """Run a cure as a user would, and return the names that it leaves."""
    names = {"run": run, "gdlab": gdlab, "np": np}
    exec(cure, names)
    return names


def mends(cure, patient):
    """Judge a cure by the patient's own cost and optimum, without diagnose."""
    names = paste(cure, patient.run)
    cured = names["cured"]
    if patient.best is None:  # it must come to rest, at a point with curvature
        least = np.linalg.eigvalsh(cured.objective.hessian(cured.theta))
        spare = patient.problem.kind == "softmax"  # all the intercepts may shift
        return cured.status == "converged" and least[int(spare)] > 1e-4
    theta = names.get("theta", cured.theta)
    return patient.within(patient.run.objective.value(theta))


def score(label, seed):
    """Count the runs, the right answers, the working cures and the false alarms."""
    counts = Counter()
    for patient in patients(label, seed):
        diagnosis = gdlab.diagnose(patient.run, budget=np.inf)  # however busy the CPU
        faulty = diagnosis.verdict == "faulty"
        right = (diagnosis.causes[0] if faulty else diagnosis.verdict) == label
        cure = faulty and diagnosis.findings[0].is_code and diagnosis.findings[0].cure
        counts.update(
            runs=1,
            right=int(right),
            faulty=int(faulty),
            healthy=int(diagnosis.verdict == "healthy"),
            mended=int(bool(cure) and mends(cure, patient)),
        )
    return counts


def table(scores):
    """Return the scores as Markdown."""
    lines = ["| made to be | runs | named first | mended |", "|---|--:|--:|--:|"]
    for label, counts in scores.items():
        mended = "" if label == "healthy" else counts["mended"]
        lines.append(f"| {label} | {counts['runs']} | {counts['right']} | {mended} |")
    return "\n".join(lines)


if __name__ == "__main__":
    seed = int(sys.argv[1]) if sys.argv[1:] else 0
    print(table({label: score(label, seed) for label in MAKERS}))
