"""Tools, calls, results and schemas on each wire format."""

import asyncio
import json
import random
import re
from dataclasses import replace

import pytest

from holist.adapters.shortening import shorter
from holist.backends.registry import connect_all
from holist.backends.remote.calls import Offer
from holist.backends.remote.schemas import for_anthropic, for_openai
from holist.core.errors import UsageError
from holist.core.models.endpoint import Ask, EndpointError, Fault
from holist.core.models.messages import Message
from holist.core.models.requests import Finish, Fit, Generate, Preamble, Prompt
from holist.core.models.tools import Call, Tool
from support import wires
from support.doubling import DOUBLE, NUMBER, agent_quiz, doubling
from support.endpoint import Refusal, rows
from support.scripted import run
from support.wires import Said

WIRES = ["openai/m", "openai/m,api=responses", "anthropic/m", "google/m", "ollama/m"]
WITH_TOOLS = Prompt("Double 3.", preamble=Preamble(tools=(DOUBLE,)), chat=True)
WITH_SCHEMA = Prompt("Give a number.", preamble=Preamble(schema=json.dumps(NUMBER)), chat=True)


def ask(server, name, answer, prompt=WITH_TOOLS):
    async def once():
        (model,) = connect_all([server.model(name)])
        try:
            return await model.ask(Ask(Generate(prompt, 50)))
        finally:
            await model.close()

    server.answer = lambda call: answer
    return asyncio.run(once())


def after(reply):
    """The prompt once each of the reply's calls has failed."""
    said = Message("assistant", reply.text, reply.calls, raw=reply.raw)
    results = [Message("tool", "No.", (call,), is_error=True) for call in reply.calls]
    return replace(WITH_TOOLS, later=(said, *results))


@pytest.mark.parametrize("name", WIRES)
def test_an_episode_is_played_under_the_tools_own_names_and_only_once(server, name):
    agent_quiz()
    server.answer = doubling
    run(model=server.model(name))
    assert [call.tools for call in server.calls] == [["math_double"]] * 3
    assert server.calls[-1].results == ["6", "12"]
    (row,) = rows()
    assert row["scores"]["exact_match"] == 1
    called = [call for step in row["steps"] for call in step.get("calls", ())]
    assert called == [{"name": "math.double", "arguments": {"n": n}} for n in (3, 6)]
    assert run(model=server.model(name)).usage.requests == 0


@pytest.mark.parametrize("name", WIRES)
def test_reasoning_goes_back_unchanged_after_calls_and_after_text(server, name):
    agent_quiz(follow_ups=("Sure?",))
    server.answer = doubling
    run(model=server.model(name))
    first, body = server.calls[0], server.calls[-1].body
    assert (server.calls[-1].step, server.calls[-1].prompt) == (3, "Sure?")
    for said in (doubling(first), doubling(server.calls[2])):
        said.logprobs = False
        if "input" in body:
            for item in wires.responses(said)["output"]:
                for part in item.get("content", ()):
                    del part["logprobs"]
                assert item in body["input"]
        elif "contents" in body:
            assert wires.google(said)["candidates"][0]["content"] in body["contents"]
        elif name == "anthropic/m":
            turn = {"role": "assistant", "content": wires.anthropic(said)["content"]}
            assert turn in body["messages"]
        elif name == "ollama/m":
            assert wires.ollama(said)["message"] in body["messages"]
        else:
            turn = wires.chat(said)["choices"][0]["message"]
            assert turn | {"content": said.text or ""} in body["messages"]


def test_a_signature_on_a_call_in_chats_format_goes_back(server):
    body = wires.chat(Said(calls=[("math_double", {"n": 3})]))
    (call,) = body["choices"][0]["message"]["tool_calls"]
    call["extra_content"] = {"google": {"thought_signature": "s"}}
    ask(server, "openai/m", "6", after(ask(server, "openai/m", body)))
    assert server.calls[-1].body["messages"][1]["tool_calls"] == [call]


def test_only_openai_itself_is_sent_tools_by_responses():
    def route(model, prompt):
        return connect_all([model])[0].encode(Generate(prompt, 5), None)[0]

    elsewhere = "openai/m,base_url=http://127.0.0.1:1"
    assert route("openai/m", WITH_TOOLS) == "/responses"
    assert route(f"{elsewhere},api=responses", WITH_SCHEMA) == "/responses"
    assert route("openai/m", WITH_SCHEMA) == "/chat/completions"
    assert route("openai/m,api=chat", WITH_TOOLS) == "/chat/completions"
    assert route(elsewhere, WITH_TOOLS) == "/chat/completions"
    usual, other = connect_all([elsewhere, f"{elsewhere},api=responses"])
    assert usual.info.identity != other.info.identity
    for options in ("api=completions", "api=responses,chat=false"):
        with pytest.raises(UsageError, match="api"):
            connect_all([f"openai/m,{options}"])


def test_responses_does_without_what_a_model_refuses_but_keeps_the_tools(server):
    def answer(call):
        if "reasoning.encrypted_content" in call.body["include"]:
            return Refusal(400, "Encrypted content is not supported with this model.")
        if call.body["include"]:
            return Refusal(400, "logprobs with tools is not supported.")
        return doubling(call)

    agent_quiz()
    server.answer = answer
    run(model=server.model("openai/m,api=responses"))
    assert rows()[0]["scores"]["exact_match"] == 1
    assert all(call.tools and call.body["store"] is False for call in server.calls)


@pytest.mark.parametrize(
    ("said", "finish"),
    [
        (Said("Hi"), Finish.STOP),
        (Said("Hi", "length"), Finish.LENGTH),
        (Said("Hi", output_tokens=50), Finish.LENGTH),
        (Said(None, "blocked"), Finish.BLOCKED),
    ],
)
def test_how_a_response_ends(server, said, finish):
    assert ask(server, "openai/m,api=responses", said).finish is finish


@pytest.mark.parametrize("name", ["openai/m", "openai/m,api=responses", "anthropic/m"])
def test_an_episode_in_batches_takes_a_job_a_step(server, name):
    agent_quiz(2)
    server.answer = doubling
    run(model=server.model(name), batch=True)
    assert (len(server.jobs), server.calls) == (3, [])
    assert [row["scores"]["exact_match"] for row in rows()] == [1, 1]


def test_any_names_become_acceptable_and_come_back():
    chance = random.Random(0)
    for _ in range(100):
        stem = chance.choice(["", "x" * 62])
        names = {stem + "".join(chance.choices("a._2é", k=chance.randint(1, 4))) for _ in range(30)}
        tools = [Tool(name) for name in sorted(names)]
        offer, reordered = Offer(tools), Offer(tools[::-1])
        assert offer.functions == reordered.functions[::-1]
        for tool, function in zip(tools, offer.functions, strict=True):
            assert re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", function["name"])
            assert offer.sent(Call(tool.name)).name == function["name"]
            assert offer.received(Call(function["name"])).name == tool.name
    both = Offer([Tool("a.b"), Tool("a_b")])
    assert [each["name"] for each in both.functions] == ["a_b_2", "a_b"]


@pytest.mark.parametrize("name", WIRES[:3])
def test_like_calls_with_no_id_are_each_given_one(server, name):
    reply = ask(server, name, Said(calls=[("math_double", {"n": 3}, "")] * 2))
    assert reply.calls == (Call("math.double", '{"n": 3}'),) * 2
    ask(server, name, "6", after(reply))
    assert (
        re.findall(r"call\d+", json.dumps(server.calls[-1].body)) == ["call00001", "call00002"] * 2
    )


@pytest.mark.parametrize("name", WIRES[:2])
def test_a_broken_call_is_kept_as_written_and_sent_back_in_a_form_that_parses(server, name):
    reply = ask(server, name, Said(calls=[("no such.tool", '{"n": 3', "a")]))
    assert (reply.calls, reply.finish) == ((Call("no such.tool", '{"n": 3', "a"),), Finish.STOP)
    ask(server, name, "6", after(reply))
    body = server.calls[-1].body
    sent = body["input"][1] if "input" in body else body["messages"][1]["tool_calls"][0]["function"]
    assert sent["name"] == "no_such_tool"
    assert json.loads(sent["arguments"]) == {"invalid_json": '{"n": 3'}


def test_a_call_that_anthropic_cut_off_is_not_taken_for_a_whole_one(server):
    said = Said(None, "length", calls=[("math_double", {"n": 3}), ("math_double", {})])
    reply = ask(server, "anthropic/m", said)
    assert [call.parsed for call in reply.calls] == [{"n": 3}, None]
    assert not reply.thinking


def test_a_malformed_call_at_google_is_the_models_answer(server):
    message = "Malformed function call: print(default_api.math_double(n=))"
    body = {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": message}]}
    reply = ask(server, "google/m", body)
    (call,) = reply.calls
    assert (reply.answered, call.name, call.parsed) == (True, "math.double", None)
    ask(server, "google/m", "6", after(reply))
    _, (said,), (result,) = (turn["parts"] for turn in server.calls[-1].body["contents"])
    assert said["functionCall"]["name"] == "math_double"
    assert said["thoughtSignature"]
    assert result == {"functionResponse": {"name": "math_double", "response": {"error": "No."}}}


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("ollama/m", Refusal(500, {"error": "error parsing tool call: raw='{n', err=invalid"})),
        ("llamacpp/m", Refusal(500, wires.openai_error("Failed to parse input at pos 3: <tool"))),
        ("openai/m", Refusal(400, wires.openai_error("Failed to call a function."))),
    ],
)
def test_a_call_that_the_server_could_not_read_is_the_models_answer(server, name, refusal):
    reply = ask(server, name, refusal)
    assert reply.answered
    assert [call.parsed for call in reply.calls] == [None]


@pytest.mark.parametrize(
    ("text", "markup", "covered"),
    [
        ("", '<call>{"name": "math_double", "arguments": {"n": 3}}</call>', True),
        ("Wait.", "<function=math_double><parameter=n>3", True),
        ("<think>So.</think>Wait.", "math_double(n=3)", True),
        ("", "", False),
        ("I call math_double with n of 3.", "", False),
        ("<think>So.</think>I call math_double with n of 3.", "", False),
        ("", "<function=math_double>", False),
    ],
)
def test_log_probabilities_are_those_of_the_calls_or_none(server, text, markup, covered):
    reply = ask(server, "vllm/m", Said(text, calls=[("math_double", {"n": 3})], markup=markup))
    assert reply.logprobs == ((wires.LOGPROB,) * len(markup) if covered else None)


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "registry.ollama.ai/library/gemma:2b does not support tools"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser'),
        (500, "tools param requires --jinja flag"),
        (404, "No endpoints found that support tool use."),
        (400, "Function calling is not enabled for models/gemma-3-27b-it"),
        (400, "Unrecognized request argument supplied: tools"),
        (400, "Unsupported parameter: 'tools' is not supported with this model."),
        (400, "Function tools with reasoning_effort are not supported here. Use /v1/responses."),
    ],
)
def test_a_refusal_of_tools_ends_the_run(server, status, message):
    agent_quiz()
    server.answer = lambda call: Refusal(status, wires.openai_error(message))
    with pytest.raises(UsageError, match="The server refuses tools"):
        run(model=server.model())
    assert len(server.calls) == 1


def test_a_refusal_of_one_tool_fails_its_request_and_drops_no_parameter(server):
    message = "Invalid schema for function 'f': in 'temperature', 'oneOf' is not permitted."
    with pytest.raises(EndpointError, match="Invalid schema") as raised:
        ask(server, "openai/m", Refusal(400, wires.openai_error(message)))
    assert raised.value.fault is Fault.REJECTED


@pytest.mark.parametrize("name", ["replicate/a/b", "vllm/m,chat=false", "google/m,tools=false"])
def test_a_model_that_cannot_take_tools_is_refused_before_any_request(server, name):
    agent_quiz()
    with pytest.raises(UsageError, match="cannot be offered the tools"):
        run(model=server.model(name))
    assert not server.calls


@pytest.mark.parametrize("name", WIRES)
def test_a_server_that_drops_the_tools_ends_the_run_with_nothing_scored(server, name):
    agent_quiz(3)
    server.answer, server.drops_tools = lambda call: "I have no tools.", True
    with pytest.raises(UsageError, match="The server ignores tools"):
        run(model=server.model(name))
    assert (len(server.calls), len(server.probes)) == (1, 2)
    assert run(model=server.model(name, "tools=true")).usage.requests == 3


def test_a_count_that_is_low_from_a_cache_is_checked_once_and_let_pass(server):
    agent_quiz(3)
    server.answer = lambda call: Said("12", prompt_tokens=4)
    assert run(model=server.model("ollama/m")).usage.requests == 3 + 1
    assert len(server.probes) == 1


def test_a_count_that_never_changes_proves_nothing(server):
    server._answer_probe = lambda call: Said("No.", prompt_tokens=20)
    assert ask(server, "openai/m", "12").text == "12"


@pytest.mark.parametrize("said", [Said("6", prompt_tokens=300), Said(calls=[("math_double", {})])])
def test_a_server_that_plainly_has_the_tools_is_not_checked(server, said):
    assert ask(server, "openai/m", said).answered
    assert not server.probes


@pytest.mark.parametrize("name", WIRES)
def test_the_bound_on_a_prompt_covers_all_that_is_sent(server, name):
    long = "é" * 2000
    reply = ask(server, name, Said(long, thinking=long, calls=[("math_double", {"n": long})]))
    preamble = Preamble(tools=(DOUBLE, Tool("other", long)), schema=json.dumps({"title": long}))
    later = (*after(reply).later, Message("assistant", long), Message("user", long))
    request = Generate(replace(WITH_TOOLS, preamble=preamble, later=later), 5)
    (model,) = connect_all([server.model(name)])
    sent = json.dumps(model.encode(request, None)[1], ensure_ascii=False).encode()
    assert len(sent) > 6 * len(long.encode())
    assert model.prompt_bytes(request) >= len(sent)


@pytest.mark.parametrize(
    "beside", [{"passages": ("A passage.",)}, {"later": (Message("user", "And?"),)}, {}]
)
def test_only_examples_are_dropped_beside_tools_passages_or_later_turns(beside):
    preamble = Preamble(examples=("Example.",) * 20, tools=() if beside else (DOUBLE,))
    prompt = Prompt("Some words here. " * 50 + "Why?", preamble=preamble, **beside)
    fits = [None]
    while fit := shorter(prompt, fits[-1]):
        fits.append(fit)
    assert fits[-1] == Fit(0)


def test_a_growing_episode_is_marked_for_anthropics_cache_at_its_end(server):
    agent_quiz()
    server.answer = doubling
    run(model=server.model("anthropic/m"))
    body = server.calls[-1].body
    assert "cache_control" in body["messages"][-1]["content"][-1]
    assert json.dumps(body).count("cache_control") == 1


@pytest.mark.parametrize("name", WIRES)
def test_a_schema_is_sent_and_a_server_that_ignores_or_refuses_it_is_reported(server, name):
    assert not ask(server, name, '{"n": 3}', WITH_SCHEMA).notes
    assert json.dumps(NUMBER["properties"]) in json.dumps(server.calls[-1].body)
    for ignored in (Said("Three."), Said("It is", "length")):
        assert "did not hold" in ask(server, name, ignored, WITH_SCHEMA).notes[0]
    assert not ask(server, name, Said('{"n"', "length"), WITH_SCHEMA).notes
    assert ask(server, name, Said('{"n": 3}\t\t', "length"), WITH_SCHEMA).finish is Finish.STOP
    refusal = Refusal(400, wires.openai_error("'response_format' is not supported here."))
    with pytest.raises(EndpointError, match="structured=false") as raised:
        ask(server, name, refusal, WITH_SCHEMA)
    assert raised.value.fault is Fault.MISCONFIGURED


def test_which_models_follow_schemas(server):
    names = [*WIRES, "replicate/a/b", "vllm/m,chat=false", "google/n,structured=false"]
    models = connect_all([server.model(name) for name in names])
    assert [m.info.capabilities.follows_schemas for m in models] == [True] * 5 + [False] * 3


def test_a_schema_that_could_shut_out_calls_is_left_out_and_noted(server):
    prompt = replace(WITH_TOOLS, preamble=Preamble(tools=(DOUBLE,), schema=json.dumps(NUMBER)))
    assert "not held to the schema" in ask(server, "ollama/m", '{"n": 6}', prompt).notes[0]
    assert "format" not in server.calls[-1].body


@pytest.mark.parametrize(
    ("field", "strict"),
    [
        ({"type": ["string", "null"], "format": "date"}, True),
        ({"type": "array", "items": NUMBER}, True),
        ({"anyOf": [NUMBER, {"type": "null"}]}, True),
        (NUMBER | {"required": []}, False),
        ({"type": "object"}, False),
        ({"type": "array"}, False),
        ({"type": "string", "minLength": 1}, False),
        ({}, False),
        (True, False),
    ],
)
def test_a_schema_is_strict_only_if_it_can_be_without_changing_the_task(server, field, strict):
    schema = {"type": "object", "properties": {"type": field}, "required": ["type"]}
    sent = for_openai(text := json.dumps(schema))
    assert sent["strict"] is strict
    assert sent["schema"]["additionalProperties"] is False if strict else sent["schema"] == schema
    reply = ask(server, "openai/m", "{}", replace(WITH_SCHEMA, preamble=Preamble(schema=text)))
    assert bool(reply.notes) is not strict


def test_a_schema_for_anthropic_is_what_its_own_library_would_make_of_it(server):
    from anthropic import transform_schema

    def without_descriptions(schema):
        return json.loads(json.dumps(schema), object_hook=lambda o: o | {"description": ""})

    fields = {
        "minimum": {"type": "number", "minimum": 0},
        "day": {"type": "string", "format": "date"},
        "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}, "minItems": 2},
        "either": {"oneOf": [NUMBER, {"type": "null"}]},
    }
    schema = {"type": "object", "properties": fields, "$defs": {"line": NUMBER}}
    sent, _ = for_anthropic(text := json.dumps(schema))
    assert without_descriptions(sent) == without_descriptions(transform_schema(schema))
    assert "0" in sent["properties"]["minimum"]["description"]
    reply = ask(server, "anthropic/m", "{}", replace(WITH_SCHEMA, preamble=Preamble(schema=text)))
    assert "were not held" in reply.notes[0]
