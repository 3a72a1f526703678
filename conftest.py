"""Settings shared by the tests and by nbval's run of the chapters."""

import os
from importlib.util import find_spec

import pytest
from hypothesis import settings

os.environ["GDLAB_STRICT_CLAIMS"] = "1"
# The test workers already fill the cores, and threads on top would only contend.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

# Collecting a module's doctests imports it.
collect_ignore = (
    [] if find_spec("torch") else ["src/gdlab/diagnosis/watching/torch_hooks.py"]
)

settings.register_profile(
    "seeded", derandomize=True, max_examples=40, deadline=None, database=None
)
settings.load_profile("seeded")


def pytest_collectstart(collector: pytest.Collector) -> None:
    # Chapters store text alone, so a table is compared by its text and not its HTML.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html",)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item):
    """Compare the numbers stored for a chapter's prose, as nbval does outputs."""
    outcome = yield
    if names := hasattr(item, "cell") and item.cell.metadata.get("quoted"):
        reply = item.parent.kernel.kc.execute(
            "", silent=True, user_expressions={n: n for n in names}, reply=True
        )
        values, cells = reply["content"]["user_expressions"], item.parent.nb.cells
        for cell in cells[cells.index(item.cell) + 1 :]:
            for name in cell.metadata.get("quoted", []):
                values.pop(name, None)  # assigned afresh
            for stored in cell.metadata.get("user_expressions", []):
                if value := values.get(stored["expression"]):
                    assert stored["result"] == value, "a stale number: make refresh"
    return outcome
