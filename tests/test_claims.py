import pytest

from gdlab import claim


def test_a_false_claim_is_fatal_in_tests():
    with pytest.raises(AssertionError, match="it diverges"):
        claim(False, "it diverges")


def test_a_learner_is_only_told(monkeypatch, capsys):
    monkeypatch.delenv("GDLAB_STRICT_CLAIMS")
    claim(True, "it converges")
    claim(False, "it diverges")
    (line,) = capsys.readouterr().out.splitlines()
    assert line.endswith("it diverges")


def test_a_loop_over_seeds_tells_once_each_time_that_it_is_run(monkeypatch, capsys):
    monkeypatch.delenv("GDLAB_STRICT_CLAIMS")
    for _ in range(2):
        exec("for seed in range(3): claim(False, 'it diverges')")
    assert capsys.readouterr().out.count("it diverges") == 2
