"""A file of further fields and headers, a template's arguments, and a plugin's provider."""

import json
from pathlib import Path

import pytest

import holist
from holist.adapters.presets import multiple_choice
from holist.backends.registry import connect_all
from holist.backends.template_arguments import template_arguments
from holist.core.adaptation import Method
from holist.core.candidates import without_candidate
from holist.core.errors import UsageError
from holist.core.instances import Instance, options_with_answer
from support.command import cli
from support.endpoint import Refusal, mostly_right, quiz, rows
from support.scripted import define, run
from support.wires import anthropic_error

EXAMPLE = Path(__file__).parents[2] / "examples" / "extend" / "provider.py"


def file(body=None, headers=None, name="more.json"):
    Path(name).write_text(json.dumps({"body": body or {}, "headers": headers or {}}))
    return f"request={name}"


@pytest.mark.parametrize(
    ("name", "group", "field", "own"),
    [
        ("vllm/m", None, "top_k", "max_tokens"),
        ("anthropic/m", None, "top_k", "max_tokens"),
        ("openai/m,api=responses", None, "top_k", "max_output_tokens"),
        ("google/m", "generationConfig", "topK", "maxOutputTokens"),
        ("ollama/m", "options", "top_k", "num_predict"),
        ("replicate/org/m", "input", "presence_penalty", "max_tokens"),
    ],
)
def test_a_files_fields_are_merged_with_holists_own(server, name, group, field, own):
    quiz(1)
    run(model=server.model(name, file({group: {field: 20}} if group else {field: 20})))
    settings = server.calls[0].body[group] if group else server.calls[0].body
    assert (settings[field], settings[own]) == (20, 32)


def test_the_fields_reach_batches_and_the_scoring_of_options(server):
    quiz(1)
    run(model=server.model(options=file({"user": "me"})), batch=True)
    assert server.files["file-0"][0]["body"]["user"] == "me"
    options = options_with_answer(["moon", "sun"], "sun")
    define([Instance("It is the", options)], multiple_choice(Method.SEPARATE), ["choice_accuracy"])
    for name in ("vllm/m", "sglang/m"):
        run(model=server.model(name, file({"lora_path": "tuned"})))
    assert [call.body["lora_path"] for call in server.calls] == ["tuned"] * 4


def test_what_is_added_is_in_the_identity_and_the_signature(server):
    quiz(2)
    Path("same.toml").write_text("[body]\ntop_k = 20\n")
    added = ["", file({"top_k": 20}), file({"top_k": 5}, name="five.json"), "enable_thinking=false"]
    added += [file(headers={"X-Route": "b"}, name="route.json")]
    runs = [run(model=server.model("vllm/m", each)) for each in added]
    assert [each.usage.requests for each in runs] == [2] * 5
    assert len({each[0].signature for each in runs}) == 5
    again = run(model=server.model("vllm/m", "request=same.toml"))
    assert (again.usage.requests, again[0].signature) == (0, runs[1][0].signature)


def test_candidates_that_differ_in_their_fields_are_compared_as_measured_alike(server, capsys):
    quiz(4)
    models = ["-m", server.model("vllm/m"), "-m", server.model("vllm/m", file({"top_k": 20}))]
    ended = cli(capsys, "run", "quiz", *models, "--metrics", "accuracy", "--json")
    plain, extended = (each["recipe"] for each in ended.json["results"])
    assert plain != extended
    assert without_candidate(plain) == without_candidate(extended)


def test_a_headers_secret_is_sent_and_never_kept_or_shown(server, monkeypatch, capsys):
    headers = {"Authorization": "Basic ${GATE}", "X-Team": "${TEAM}", "X-Price": "$$5"}
    model = server.model(options=file(headers=headers))
    quiz(3)
    with pytest.raises(UsageError, match="needs GATE"):
        run(model=model)
    for name, value in {"GATE": "gate-secret", "TEAM": "research", "OPENAI_API_KEY": "k"}.items():
        monkeypatch.setenv(name, value)
    said = {"error": {"message": "gate-secret is odd", "code": 400}}
    replies = [Refusal(400, said), Refusal(200, said), "research"]
    server.answer = lambda call: replies[call.number]
    ended = cli(capsys, "run", "quiz", "-m", model, "--metrics", "accuracy", "--json")
    sent = {name.lower(): value for name, value in server.calls[0].headers.items()}
    assert [sent[name.lower()] for name in headers] == ["Basic gate-secret", "research", "$5"]
    assert rows()[2]["completion"] == "research"
    assert "[key] is odd" in ended.out
    kept = b"".join(each.read_bytes() for each in Path().rglob("*") if each.is_file())
    assert b"gate-secret" not in kept + str(ended).encode()
    monkeypatch.setenv("GATE", "another-secret")
    server.answer = mostly_right
    assert run(model=model).usage.requests == 2


@pytest.mark.parametrize(
    ("written", "options", "advice"),
    [
        ({"body": {"model": "big"}}, "", "remove model"),
        ({"body": {"stream": True}}, "", "remove stream"),
        ({"body": {"input": "Hi"}}, "", "remove input"),
        ({"body": {"n": 8}}, "", "--samples"),
        ({"body": {"max_completion_tokens": 9}}, "", "cost cap"),
        ({"body": {"generation_config": {"maxOutputTokens": 9}}}, "", "config.maxOutputTokens"),
        ({"body": {"generationConfig": None}}, "", "Only an object"),
        ({"body": {"options": {"num_predict": -1}}}, "", "cost cap"),
        ({"body": {"temperature": 0.6}}, "", "temperature="),
        ({"body": {"service_tier": "priority"}}, "", "input_price="),
        ({"body": {"reasoning_effort": "high"}}, "effort=low", "effort= sets it"),
        ({"body": {"chat_template_kwargs": {}}}, "enable_thinking=true", "not both"),
        ({"top_k": 20}, "", "Choose from: body, headers"),
        ({"body": {"top_k": float("nan")}}, "", "finite"),
        ([], "", "more.json"),
        ({}, "", "no body and no headers"),
        ({"headers": {"X-Key": 5}}, "", "string"),
        ({"headers": {"Host": "other"}}, "", "none of host"),
        ({"headers": {"Authorization: secret": ""}}, "", "one word"),
        ({"headers": {"X-Key": "secret\nX: y"}}, "", "line of ASCII"),
        ({"headers": {"X-Key": "secret$"}}, "", "dollar sign"),
    ],
)
def test_a_bad_file_is_refused_with_the_fix(written, options, advice):
    Path("more.json").write_text(json.dumps(written))
    with pytest.raises(UsageError, match=advice) as refusal:
        connect_all([f"vllm/m,base_url=http://127.0.0.1,request=more.json,{options}"])
    assert "secret" not in str(refusal.value)


def test_a_field_that_the_server_refuses_ends_the_run(server):
    quiz(3)
    server.answer = lambda c: Refusal(400, anthropic_error("min_p: Extra inputs are not permitted"))
    with pytest.raises(UsageError, match=r"min_p: .*Check request="):
        run(model=server.model("anthropic/m", file({"min_p": 0.1})))


def test_an_evaluation_file_finds_the_file_beside_it(server):
    quiz(1)
    Path("team").mkdir()
    file({"top_k": 20}, name="team/more.json")
    model = server.model(options="request=more.json")
    Path("team/eval.toml").write_text(f'targets = ["quiz"]\nmodels = ["{model}"]\n')
    holist.run("team/eval.toml", metrics="accuracy")
    assert server.calls[0].body["top_k"] == 20


def test_a_templates_arguments_are_json_or_else_text():
    given = {"template.b": "2", "template.a": "low", "template.c": "False", "template.d": '"2"'}
    assert template_arguments(given | {"x": "1"}) == {"a": "low", "b": 2, "c": False, "d": "2"}


@pytest.mark.parametrize("provider", ["vllm", "sglang", "llamacpp", "openai", "ollama"])
def test_a_server_is_told_whether_to_think(server, provider):
    quiz(1)
    more = {} if provider == "ollama" else {"style": "terse"}
    for name, thinks in (("qwen3", False), ("unheard-of", True)):
        options = f"enable_thinking={thinks}" + (",template.style=terse" if more else "")
        run(model=server.model(f"{provider}/{name}", options))
        body = server.calls[-1].body
        told = body["chat_template_kwargs"] if more else {"enable_thinking": body["think"]}
        assert told == {"enable_thinking": thinks, **more}
        assert (
            body["max_tokens"] if more else body["options"]["num_predict"]
        ) == 32 + 4096 * thinks


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        ("openai/m,enable_thinking=false", "Use effort="),
        ("anthropic/m,template.x=1", "Use effort="),
        ("vllm/m,base_url=http://h,enable_thinking=no", "true, false"),
        ("vllm/m,base_url=http://h,enable_thinkng=true", "Did you mean 'enable_thinking'"),
        ("vllm/m,base_url=http://h,enable_thinking=true,chat=false", "go by chat"),
        ("vllm/m,base_url=http://h,enable_thinking=true,effort=none", "not both"),
        ("vllm/m,base_url=http://h,template.messages=1", "itself"),
        ("ollama/m,base_url=http://h,template.x=1", "only enable_thinking"),
        ("openai/m,request=absent.toml", "Check the path"),
        ("openai/m,request=more.yaml", ".json or .toml"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(model, advice):
    with pytest.raises(UsageError, match=advice):
        connect_all([model])


def test_the_example_provider_is_like_a_built_in_one(server, monkeypatch, capsys):
    quiz(4)
    with pytest.raises(UsageError, match="Set ACME_API_KEY"):
        run(model="acme/large,region=us", plugins=EXAMPLE)
    assert connect_all(["acme/large,region=us"])[0].url == "https://us.llm.acme.example/v1"
    monkeypatch.setenv("ACME_API_KEY", "acme-secret")
    results = run(model=server.model("acme/large", "effort=low,input_price=1,output_price=2"))
    assert results[0].profile["accuracy"].value == 0.75
    assert results.usage.cost_usd == pytest.approx(4 * (20 + 2 * 3) / 1e6)
    assert "Bearer acme-secret" in server.calls[0].headers.values()
    assert "Acme's gateway." in cli(capsys, "list", "providers").out


@pytest.mark.parametrize(
    ("example", "function", "advice"),
    [
        ("openai/m", lambda name: None, "already has a provider named openai"),
        ("hf/m", lambda name: None, "already has"),
        ("acme", lambda name: None, "Name one of its models"),
        ("acme/m", lambda name: "https://acme.example", "must return a holist.Service"),
        ("acme/m", lambda name, region: None, "missing 1 required .*'region'"),
        ("acme/m", lambda name: holist.Service(wire="opneai", url="http://h"), "mean 'openai'"),
    ],
)
def test_a_bad_provider_is_refused(example, function, advice):
    with pytest.raises(UsageError, match=advice):
        holist.provider(example)(function) and connect_all([example])
