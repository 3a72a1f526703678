"""The live figures of chapters 14 and 15 do what those chapters say."""

import numpy as np
import pytest

import gdlab
from tests.live.driving import read


def test_signal(show):
    shown = show("signal")

    def ends(name, panel):
        """Return the log₁₀ of each network's last size, on an axis from −8 to 6."""
        return (
            np.array([shown.shares(name, panel, i)[-1, 1] for i in range(4)]) * 14 - 8
        )

    for variance in (1, 2, 3):
        shown.set(variance=variance, width=256)
        predicted = (variance / 2) ** 15
        said = read(shown.readings()["predicted"])
        assert said == pytest.approx(predicted, rel=0.05)
        for found in ends("forward", 0), ends("backward", 1):
            assert found == pytest.approx(np.log10(predicted), abs=0.5)
    wide = ends("forward", 0)
    shown.set(variance=2, width=16)
    assert np.ptp(ends("forward", 0)) > 2 * np.ptp(wide)
    assert np.sum(ends("forward", 0) < 0) >= 3


def test_warmup(show):
    shown = show("warmup")
    for peak, warmup, fate in [
        (0.39, 0, "survives"),
        (0.51, 0, "diverges"),
        (0.9, 100, "survives"),
        (0.69, 100, "survives"),
    ]:
        shown.set(peak=peak, warmup=warmup)
        assert shown.readings()["the run"] == fate
    assert 2 < read(shown.readings()["sharpness"]) < 2 / 0.69

    batches = [
        gdlab.Function(lambda t, kick=kick: (t[0] * t[1] - 1 + kick) ** 2 / 2)
        for kick in np.random.default_rng(0).normal(0, 0.03, 150)
    ]
    rate = gdlab.WarmupCosine(0.69, warmup=100, total=150, final=0.69)
    steps = gdlab.descend(batches, gdlab.GradientDescent(rate), [3, 0.2])
    shown.assert_draws("path", 0, *np.transpose([step.theta for step in steps]))
