"""Finding hub models, against a stand-in for the hub."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.command import python

FIND = """
import sys
from holist import HolistError
from holist.data.checkpoints import find_checkpoint
try:
    print(find_checkpoint(sys.argv[1]).revision)
except HolistError as error:
    print(error)
"""
MODEL = {"config.json": {}, "model.safetensors": ""}
LORA = {"peft_type": "LORA", "base_model_name_or_path": "acme/model"}
REPOSITORIES = {
    "acme/model": MODEL,
    "acme/gated": MODEL,
    "acme/lora": {"adapter_config.json": LORA, "adapter_model.safetensors": ""},
    "acme/gguf": {"config.json": {}, "model-Q4_K_M.gguf": ""},
}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = "/".join(self.path.removeprefix("/api/models").split("/")[1:3]).partition("?")[0]
        files = REPOSITORIES.get(name, {})
        siblings = [{"rfilename": file} for file in files]
        about = {"id": name, "sha": self.server.commit, "siblings": siblings}
        body = json.dumps(files.get(self.path.rpartition("/")[2], about))
        self.server.paths.append(self.path)
        # As huggingface_hub's hf_raise_for_status reads it. A gated model's metadata is open.
        gated = name == "acme/gated" and "/resolve/" in self.path
        if gated:
            self.send_response(403 if self.headers["Authorization"] else 401)
            self.send_header("X-Error-Code", "GatedRepo")
        else:
            self.send_response(200 if files else 404)
            self.send_header("X-Repo-Commit", self.server.commit)
            self.send_header("ETag", self.server.commit)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        return body.encode()

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.commit, server.paths = "a" * 40, []
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_TOKEN_PATH", str(tmp_path / "token"))
        monkeypatch.delenv("HF_TOKEN", raising=False)
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def find(name):
    return python(FIND, name).out.strip()


def test_the_newest_commit_is_found_and_remembered_for_when_the_hub_is_away(hub):
    assert find("acme/model") == "a" * 40
    hub.commit = "b" * 40
    assert find("acme/model") == "b" * 40
    assert not any("safetensors" in path for path in hub.paths)
    assert "Did you mean 'acme/model'?" in find("acme/modle")
    hub.shutdown()
    hub.server_close()
    assert find("acme/model") == "b" * 40
    assert "Check the name and the connection" in find("acme/other")


def test_a_gated_model_says_how_to_get_access(hub, monkeypatch):
    page = f"http://127.0.0.1:{hub.server_port}/acme/gated"
    assert f"not logged in. Accept its terms at {page}, then run `hf auth" in find("acme/gated")
    monkeypatch.setenv("HF_TOKEN", "hf_madeup")
    assert f"your account has no access. Ask for it at {page}," in find("acme/gated")


def test_an_adapter_brings_its_base_model(hub):
    code = FIND.replace("print(find_checkpoint(sys.argv[1]).revision)", "%s")
    python(code % "find_checkpoint('acme/lora').download_weights()")
    weights = {path.replace("a" * 40, "@") for path in hub.paths if "safetensors" in path}
    assert weights == {
        "/acme/lora/resolve/@/adapter_model.safetensors",
        "/acme/model/resolve/@/model.safetensors",
    }


def test_gguf_files_are_sent_to_llama_cpp(hub):
    assert "llamacpp/NAME" in find("acme/gguf")
