from datetime import timedelta

import pytest

from flockmap.agents import recovery, replay_listener
from flockmap.sources.bluesky import jetstream


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    """Quicken the agents that run in this process. Those that a command starts keep their real pace."""
    monkeypatch.setattr(jetstream, "BATCH_SECONDS", 0.05)
    monkeypatch.setattr(recovery, "SAVE_EVERY", timedelta(seconds=0.2))
    # A test's stream pauses whenever the machine is busy, and some tests count the connections.
    monkeypatch.setattr(replay_listener, "STALL", jetstream.SILENCE)
