"""Two models, two system prompts and a cost limit, against a server."""

import zlib
from pathlib import Path

import pytest

from support import endpoint
from support.command import cli
from support.samples import table
from support.shared import MIRROR, ROOT, needs_mirror

SKILLS = {
    ("big", "terse"): 85,
    ("big", "careful"): 95,
    ("small", "terse"): 50,
    ("small", "careful"): 75,
}
PRICES = {"big": "input_price=100,output_price=100", "small": "input_price=0.01,output_price=0.01"}


@pytest.mark.parametrize(
    ("folder", "pattern"),
    [
        (ROOT, "examples/tickets/tickets.csv"),
        pytest.param(MIRROR, "*/PolyAI-LDN/*/*/banking_data/test.csv", marks=needs_mirror),
    ],
)
def test_one_command_names_the_best_candidate_within_the_limit(capsys, folder, pattern):
    (path,) = folder.glob(pattern)
    labels = {text.strip(): label for *_, text, label in map(dict.values, table(path))}

    def answer(call):
        text = call.prompt.rpartition("Text: ")[2].rpartition("\nLabel")[0].strip()
        skill = SKILLS[call.body["model"], call.body["messages"][0]["content"]]
        return labels[text] if zlib.crc32(text.encode()) % 100 < skill else "No idea."

    words = ["run", path, "--limit", 100, "--metrics", "accuracy", "--json"]
    for name in ("terse", "careful"):
        Path(f"{name}.txt").write_text(name)
        words += ["--system-file", f"{name}.txt"]
    with endpoint.serving() as server:
        server.answer = answer
        for name, price in PRICES.items():
            words += ["-m", server.model(f"openai/{name}", f"label={name},{price}")]
        decision = cli(capsys, *words, "--require", "cost<=0.5").json["decision"]
    assert (decision["status"], decision["pick"]) == ("best", "small+careful")
    assert {each["model"] for each in decision["excluded"]} == {"big+terse", "big+careful"}
    unlimited = cli(capsys, "show", "--require", "none", "--json").json["decision"]
    assert unlimited["pick"] == "big+careful"
