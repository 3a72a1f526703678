import pytest

from gdlab import ExponentialDecay, InverseDecay, WarmupCosine


def test_values():
    assert [InverseDecay(6)(k) for k in range(3)] == pytest.approx([6, 3, 2])
    assert InverseDecay(1, delay=10, power=0.5)(30) == 0.5
    assert ExponentialDecay(1, half_life=10)(30) == 0.125


@pytest.mark.parametrize("schedule", [InverseDecay, ExponentialDecay])
def test_impossible_settings(schedule):
    with pytest.raises(ValueError, match="initial"):
        schedule(0, 1)
    with pytest.raises(ValueError, match=r"delay|half_life"):
        schedule(1, -1)


def test_warmup_cosine_rises_falls_and_stays():
    schedule = WarmupCosine(5, warmup=4, total=10, final=1)
    rates = [schedule(k) for k in (0, 3, 4, 7, 10, 99)]
    assert rates == pytest.approx([1.25, 5, 5, 3, 1, 1])
    assert WarmupCosine(5, warmup=0, total=10)(0) == 5


@pytest.mark.parametrize(
    "wrong", [{"peak": 0}, {"warmup": 0.1}, {"total": 4}, {"final": -1}, {"final": 2}]
)
def test_warmup_cosine_refuses(wrong):
    with pytest.raises(ValueError, match=f"^{next(iter(wrong))} must"):
        WarmupCosine(**{"peak": 1, "warmup": 4, "total": 10} | wrong)


def test_a_run_too_short_for_its_warm_up_is_told_so():
    with pytest.raises(ValueError, match="30 steps has no room for a warm-up of 40"):
        WarmupCosine(1, warmup=40, total=30)
