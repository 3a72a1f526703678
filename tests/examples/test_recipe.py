import pytest
from numpy.testing import assert_allclose

from tests.examples.running import chapter, example


def test_it_trains_as_the_chapters_recipe_does(torch):
    ours, theirs = chapter("15-modern-recipe"), example("recipe.py")
    assert theirs.loss < 0.35

    path = ours.train(ours.recipe(0.01), seed=0)
    model = theirs.make_network().double()
    for parameter, W in zip(model.parameters(), ours.matrices(path[0]), strict=True):
        parameter.data = torch.tensor(W.T)
    batches = [
        (torch.tensor(batch.X), torch.tensor(batch.Y.argmax(axis=1)))
        for batch in ours.batches(seed=0)
    ]
    theirs.train(model, batches)
    for parameter, W in zip(model.parameters(), ours.matrices(path[-1]), strict=True):
        assert_allclose(parameter.detach().T, W, atol=1e-4)


@pytest.mark.parametrize("total", [29, 40])
def test_a_run_that_would_end_in_its_warm_up_is_refused(torch, total):
    theirs = example("recipe.py")
    with pytest.raises(ValueError, match="warm-up of 40 steps must end before"):
        theirs.train(theirs.make_network(), [], total=total)
