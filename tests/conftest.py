import gc
import os
import signal
import sys

import pytest
from hypothesis import HealthCheck, settings

from holist.adapters.strategies import STRATEGIES
from holist.backends.function import MODELS
from holist.backends.registry import PROVIDERS, Provider
from holist.metrics.catalogue import REGISTER as METRICS
from holist.perturbations.sets import SETS
from holist.scenarios.base import REGISTER as SCENARIOS
from holist.scenarios.registry import all_scenarios
from support import scripted
from support.entailment import _undecided_entailment  # noqa: F401

# Workers that each used every core would mostly wait for one another.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"

# A shell's background job ignores Ctrl-C, and so would the runs that tests start and interrupt.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

# google-auth reads this when it is imported, which may be before any fixture.
os.environ["NO_GCE_CHECK"] = "true"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Closing a local model collects garbage, which would go through every imported object."""
    gc.freeze()


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    """No test sees the user's cache or mirror, downloads data, or leaves a plugin behind."""
    monkeypatch.setenv("HOLIST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HOLIST_OFFLINE", "1")
    monkeypatch.delenv("HOLIST_MIRROR", raising=False)
    monkeypatch.chdir(tmp_path)
    all_scenarios()
    registers = (SCENARIOS, METRICS, SETS, STRATEGIES, MODELS, PROVIDERS)
    built_in = [(each, dict(each)) for each in registers]
    yield
    for register, entries in built_in:
        register.clear()
        register.update(entries)
    for name in [name for name in sys.modules if name.startswith("holist_plugin_")]:
        del sys.modules[name]


@pytest.fixture(autouse=True)
def _no_cloud_credentials(monkeypatch, tmp_path):
    """The clouds' libraries find none of the user's, and ask no metadata service for any."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "AZURE_", "GOOGLE_", "ANTHROPIC_VERTEX", "CLOUD_ML")):
            monkeypatch.delenv(name)
    monkeypatch.delenv("OPENAI_API_VERSION", raising=False)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential")
    for name in "AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE BOTO_CONFIG CLOUDSDK_CONFIG".split():
        monkeypatch.setenv(name, str(tmp_path / "absent"))


@pytest.fixture
def model(monkeypatch):
    """The script behind every model named `scripted/...`."""
    script = scripted.Script()
    monkeypatch.setattr(scripted, "current", script)
    PROVIDERS["scripted"] = Provider("", "", scripted.__name__)
    return script


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The name of a small random model over bytes, saved in a folder."""
    from support import tiny

    return "hf/" + str(tiny.save(tmp_path_factory.mktemp("tiny"), tiny.random_model("llama", 2048)))
