import pytest

from audit_app.sealing import batches
from tests.audit.sealing.trails import step


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_SIZE", 3)


@pytest.fixture
def waiting(db, small_batches):
    """Nine events, every third of another agent."""
    return [step(agent="other" if number % 3 == 2 else "desk") for number in range(9)]


@pytest.fixture
def sealed(waiting):
    """The same, in three batches."""
    assert batches.seal_events() == batches.SealingResult(9, 3)
    return waiting
