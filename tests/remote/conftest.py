import pytest

from holist.backends.remote import replicate
from holist.runner.remote import batch, sender
from support.endpoint import serving
from support.wires import SERVICES


@pytest.fixture(autouse=True)
def _no_keys_and_short_waits(monkeypatch):
    for service in SERVICES.values():
        for variable in filter(None, (*service.key_variables, service.url_variable)):
            monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(sender, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(sender, "LONGEST_WAIT", 0.005)
    monkeypatch.setattr(batch, "FIRST_POLL", 0.01)
    monkeypatch.setattr(replicate, "SECONDS_BETWEEN_POLLS", 0.001)


@pytest.fixture
def server():
    with serving() as server:
        yield server
