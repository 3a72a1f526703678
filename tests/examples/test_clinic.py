from itertools import islice

import pytest

from tests.examples.running import chapter, example


def test_its_patients_are_the_chapters(torch):
    ours, theirs = chapter("19-network-clinic"), example("clinic.py")
    assert theirs.drilled < 0.05
    assert {
        name: d.causes[:1] or d.verdict for name, d in theirs.diagnoses.items()
    } == {
        "no fault": "healthy",
        "optimiser of another model": ["not-updated"],
        "constant start": ["symmetric-start"],
        "softmax in the model": ["double-softmax"],
        "no zero_grad": ["gradients-not-cleared"],
    }

    settings = {
        "no fault": {},
        "optimiser of another model": {"update": lambda *_: None},
        "softmax in the model": {"loss": ours.softmax_twice, "rate": 1},
        "no zero_grad": {"clear": False, "rate": 0.02},
    }
    X, labels = torch.tensor(ours.X), torch.tensor(ours.Y.argmax(axis=1))
    batches = [(X[rows], labels[rows]) for rows in islice(ours.batches(1024, 0), 48)]
    patients = {name: rest for name, *rest in theirs.patients()}
    for name, fault in settings.items():
        model, optimizer = patients[name]
        start = ours.initialise(0).values()
        for parameter, array in zip(model.parameters(), start, strict=True):
            parameter.data = torch.tensor(array.T)
        losses, _ = theirs.train(model, optimizer, batches)
        expected = ours.train(0, steps=48, **fault).losses
        assert losses == pytest.approx(expected, rel=1e-7), name


def test_one_batch_is_learnt_with_a_copy_of_the_readers_optimiser(torch):
    theirs, nn = example("clinic.py"), torch.nn
    torch.manual_seed(0)
    hidden = [part for _ in range(6) for part in (nn.Linear(64, 64), nn.ReLU())]
    model = nn.Sequential(*hidden, nn.Linear(64, 10))
    before = model[0].weight.clone()
    plain, adam = (
        theirs.loss_on_one_batch(model, optimizer, theirs.batches[0])
        for optimizer in (
            torch.optim.SGD(model.parameters(), 0.2),
            torch.optim.Adam(model.parameters(), 0.003),
        )
    )
    assert adam < 0.05
    assert plain > 0.5
    assert torch.equal(model[0].weight, before)
