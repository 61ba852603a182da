"""A server whose certificate a company's own authority signed."""

from pathlib import Path

import pytest

from holist.core.errors import UsageError
from holist.core.progress import SILENT
from holist.data.download import download
from support.clouds import serving_securely
from support.endpoint import quiz
from support.scripted import run

VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")


@pytest.fixture
def server(tmp_path, monkeypatch):
    for variable in VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    quiz(2)
    with serving_securely(tmp_path) as server:
        yield server


def test_it_is_refused_with_the_fix(server):
    with pytest.raises(UsageError, match=r"127.0.0.1 is not trusted: .*issuer.*CA bundle.$"):
        run(model=server.model())
    assert not server.seen


@pytest.mark.parametrize("variable", VARIABLES)
def test_it_is_trusted_by_the_companys_bundle(server, monkeypatch, variable):
    monkeypatch.setenv(variable, "ca.pem")
    assert run(model=server.model())[0].profile["accuracy"].value == 0.5


def test_the_bundle_does_not_excuse_another_hosts_certificate(server, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    with pytest.raises(UsageError, match="localhost is not trusted: Hostname mismatch"):
        run(model=server.model().replace("127.0.0.1", "localhost"))


@pytest.mark.parametrize("bundle", ["absent.pem", "notes.txt"])
def test_a_bad_bundle_is_named(server, monkeypatch, bundle):
    Path("notes.txt").write_text("Ask IT for the certificate.")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", bundle)
    with pytest.raises(UsageError, match=f"REQUESTS_CA_BUNDLE names '{bundle}'"):
        run(model=server.model())


def test_downloads_trust_the_same_bundle(server, monkeypatch):
    monkeypatch.delenv("HOLIST_OFFLINE")
    address, file = f"{server.url}/sign-in/", Path("file")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "ca.pem")
    download(address, file, None, SILENT, {})
    assert "issued-token" in file.read_text()
