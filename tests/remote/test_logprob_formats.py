"""Log-probabilities in the shapes that the source of vLLM 0.36.0 and SGLang 1.0.1 gives them."""

import math

import pytest
from aiohttp import web

from holist.adapters.presets import multiple_choice
from holist.core.adaptation import Method
from holist.core.instances import Instance, options_with_answer
from support.endpoint import Server, rows
from support.scripted import define, run

USAGE = {"prompt_tokens": 9, "completion_tokens": 3}


def halving(count):
    return [-(0.5**place) for place in range(1, count + 1)]


def completion(text, tokens, logprobs=None):
    listed = {"tokens": tokens, "token_logprobs": logprobs or halving(len(tokens))}
    choice = {"text": text, "logprobs": listed, "finish_reason": "stop"}
    return {"choices": [choice], "usage": USAGE}


def chat(text, tokens, raw_bytes=None):
    raw_bytes = raw_bytes or [token.encode() for token in tokens]
    entries = [
        {"token": token, "bytes": list(raw), "logprob": logprob, "top_logprobs": []}
        for token, raw, logprob in zip(tokens, raw_bytes, halving(len(tokens)), strict=True)
    ]
    choice = {"message": {"content": text}, "logprobs": {"content": entries}}
    return {"choices": [choice | {"finish_reason": "stop"}], "usage": USAGE}


def confidence(server, name, body, **options):
    define([("Which?", "no")])
    server.answer = body if callable(body) else lambda call: body
    (result,) = run(model=server.model(name), metrics="accuracy,calibration", **options)
    return rows()[0].get("confidence"), result


def option_scores(server, name, options=("sun", "moon")):
    instance = Instance("It is the", options_with_answer(list(options), "sun"))
    define([instance], multiple_choice(Method.SEPARATE), ["choice_accuracy"])
    (result,) = run(model=server.model(f"{name},chat=false"))
    return None if result.failed else [each["logprobs"] for each in rows()[0]["options"]]


# The answer takes three tokens, and the fourth ends the turn.
SPELLINGS = {
    "vLLM gives a character to its last token": ("vllm/m", chat("né", ["n", "", "é", "</s>"])),
    "also for a completion": ("vllm/m,chat=false", completion("né", ["n", "", "é", "</s>"])),
    "SGLang has true bytes": (
        "sglang/m",
        chat("né", ["n", "�", "�", "</s>"], [b"n", b"\xc3", b"\xa9", b"</s>"]),
    ),
    "or Latin-1": ("sglang/m,chat=false", completion("né", ["n", "Ã", "©", "</s>"])),
    "and no SentencePiece spaces": ("sglang/m", chat("é b c", ["é", "b", "c", "</s>"])),
    "even a lone one": ("sglang/m,chat=false", completion(" b 7", ["b", "", "7", "</s>"])),
}


@pytest.mark.parametrize("case", SPELLINGS)
def test_confidence_comes_from_all_of_the_answers_tokens(server, case):
    found, _ = confidence(server, *SPELLINGS[case])
    assert found == pytest.approx(math.exp(-0.5 - 0.25 - 0.125))


def test_tokens_that_spell_another_text_give_no_confidence(server):
    assert confidence(server, "sglang/m", chat("a b", ["a", "c"]))[0] is None


def test_vllm_is_asked_for_tokens_as_text(server):
    def answer(call):
        as_ids = call.body.get("return_tokens_as_token_ids", True)
        return chat("3", ["token_id:18", "token_id:151643"] if as_ids else ["3", "</s>"])

    assert confidence(server, "vllm/m", answer)[0] == pytest.approx(math.exp(-0.5))


@pytest.mark.parametrize("value", [17.25, -9999.0, None])
def test_a_logit_or_a_stand_in_for_no_value_is_never_a_probability(server, value):
    assert confidence(server, "vllm/m,chat=false", completion("3", ["3"], [value]))[0] is None
    server.tokenise = lambda text: [("It is the", -1.0), (text.removeprefix("It is the"), value)]
    assert option_scores(server, "vllm/other") is None


@pytest.mark.parametrize(("temperature", "noted"), [(0, False), (0.5, True), (1, False)])
def test_sglangs_tempered_probabilities_are_noted(server, temperature, noted):
    _, result = confidence(server, "sglang/m", chat("3", ["3"]), temperature=temperature)
    assert any("after the temperature" in note for note in result.notes) == noted


@pytest.mark.parametrize(
    ("name", "pieces"),
    [
        ("vllm/m", {"sun": [" sun"], "月": [" ", "", "", "月"]}),
        ("sglang/m", {"sun": ["sun"], "月": ["", "�", "�", "�"]}),
    ],
)
def test_an_echo_is_split_where_the_option_starts(server, name, pieces):
    def tokenise(text):
        option = pieces.get(text.removeprefix("It is the").strip(), [])
        return [("It", -9), ("is", -9), ("the", -9), *zip(option, halving(4), strict=False)]

    server.tokenise = tokenise
    assert option_scores(server, name, pieces) == [halving(1), halving(4)]


@pytest.fixture
def serving_s3(monkeypatch):
    async def models(request):
        return web.json_response({"data": [{"id": "s3://base"}, {"id": "tuned"}]})

    def application(self, plain=Server.application):
        app = plain(self)
        app.router.add_get("/v1/models", models)
        return app

    monkeypatch.setattr(Server, "application", application)


@pytest.mark.parametrize(
    ("name", "adapter"),
    [("m", None), ("s3://base", None), ("s3://base:tuned", "tuned"), ("m:tuned", "tuned")],
)
def test_sglang_scores_with_the_adapter_that_it_would_generate_with(
    serving_s3, server, name, adapter
):
    assert option_scores(server, f"sglang/{name}") == [[-1.0], [-1.0]]
    assert {call.body.get("lora_path") for call in server.calls} == {adapter}
