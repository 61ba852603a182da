"""Files whose answers are tool calls, and tasks that are put to an agent."""

import json
import shlex
import tomllib
from pathlib import Path

import pytest

import holist
from holist.api.inputs.config import read_config
from holist.core.adaptation import Method
from holist.core.models.tools import Call, Tool
from support import wires
from support.command import cli
from support.data_files import FORMS, json_file, load, refusal, save

PARAMETERS = {"type": "object", "properties": {"minutes": {"type": "integer", "minimum": 1}}}
WAIT = {"name": "wait", "description": "Waits.", "parameters": PARAMETERS}
SAY = {"name": "say", "parameters": {"type": "object", "properties": {"loud": {"type": "boolean"}}}}
TOOLS = [{"type": "function", "function": each} for each in (WAIT, SAY)]
CALLS = [
    [{"name": "wait", "arguments": {"minutes": 5}}],
    [],
    [{"name": "say", "arguments": {"loud": True}}, {"name": "wait", "arguments": {"minutes": 1}}],
]
ASKED = {"role": "user", "content": "Wait five minutes."}
IN_OPENAIS_FORM = {
    "role": "assistant",
    "content": None,
    "tool_calls": [{"id": "c", "function": {"name": "wait", "arguments": '{"minutes": 5}'}}],
}
IN_ANTHROPICS_FORM = {
    "role": "assistant",
    "content": [{"type": "tool_use", "id": "c", "name": "wait", "input": {"minutes": 5}}],
}
IN_WORDS = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hi."}]


def rows(calls=CALLS, **more):
    return [{"input": f"request {n}", "expected": each, **more} for n, each in enumerate(calls)]


@pytest.mark.parametrize("form", FORMS)
def test_calls_are_recognised_and_equal_tools_are_shared(form):
    loaded = load(rows(tools=TOOLS), form)
    assert (loaded.layout.task, loaded.values) == ("tools", CALLS)
    tools = loaded.instances[0].tools
    assert [json.loads(each.parameters) for each in tools] == [PARAMETERS, SAY["parameters"]]
    assert all(each.tools is tools for each in loaded.instances)
    assert loaded.benchmark.explanation[0].endswith("target: expected; tools: tools.")


@pytest.mark.parametrize(
    "given",
    [
        TOOLS[:1],
        TOOLS[0],
        [WAIT],
        [{"type": "function", "strict": True, **WAIT}],
        [{"name": "wait", "description": "Waits.", "input_schema": PARAMETERS}],
        [{"name": "wait", "description": "Waits.", "inputSchema": PARAMETERS}],
        [{"functionDeclarations": [WAIT]}],
        {"model": "any", "tools": TOOLS[:1]},
    ],
)
def test_each_providers_form_is_the_same_tool(given):
    wanted = (Tool("wait", "Waits.", json.dumps(PARAMETERS)),)
    assert load(rows(CALLS[:2]), tools=json_file(given, "t.json")).instances[0].tools == wanted
    assert load(rows(CALLS[:2], tools=given)).instances[0].tools == wanted


def test_a_file_needs_no_tools_and_no_calls_but_one_of_them():
    assert {each.tools for each in load(rows()).instances} == {()}
    assert load([*rows(tools=TOOLS), {"input": "Hi", "expected": []}]).instances[-1].tools == ()
    assert load(rows([[], []], tools=TOOLS)).layout.task == "tools"
    assert load(rows([[{"name": "Ada"}], [{"name": "Bo"}]])).layout.task == "qa"
    assert load(rows([{"name": "Ada"}, {"name": "Bo"}])).layout.task == "extract"


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"expected": [{"name": "weit", "arguments": {}}]}, "weit, which is not offered. Did you"),
        ({"expected": [{"name": "wait", "arguments": {"minutes": "5"}}]}, "(minutes: '5' is not"),
        ({"expected": None}, "write [] where no call is right"),
        ({"expected": "none"}, "is not a list of calls"),
        ({"expected": '[{"name": "wait"'}, "is not valid JSON"),
        ({"expected": [{"name": "wait", "arguments": "5"}]}, "are not a JSON object"),
        ({"tools": TOOLS * 2}, "2 tools are named 'wait'"),
        ({"tools": None}, "write [] to offer none"),
        ({"tools": "wait, say"}, "its tools are not valid JSON"),
        ({"tools": ["wait"]}, "a tool is not an object"),
        ({"tools": [{"type": "web_search"}]}, "Only functions can be offered"),
        ({"tools": [{"description": "x"}]}, "needs a name"),
        ({"tools": [{"name": "wait", "params": PARAMETERS}]}, "has 'params'"),
        ({"tools": [WAIT | {"parameters": {"type": "dict"}}]}, "parameters of wait are unusable"),
        ({"tools": [WAIT | {"parameters": PARAMETERS["properties"]}]}, "lists no fields"),
    ],
)
def test_a_bad_row_is_pointed_out(change, problem):
    good = rows(tools=TOOLS)
    said = refusal([*good, good[0] | change])
    assert said.startswith("data.jsonl, line 4: ")
    assert problem in said


def test_a_column_of_calls_is_the_answer_beside_a_category_but_not_in_a_log():
    given = [{"input": "a", "tools": TOOLS, "tool_calls": each, "category": "x"} for each in CALLS]
    assert load(given).layout.target == ("tool_calls",)
    log = [{"input": "a", "tools": TOOLS, "tool_calls": each, "reply": "x"} for each in CALLS]
    assert "not clear which column" in refusal(log, replies="reply")


def test_the_same_request_with_other_tools_is_another_row():
    twice = [{"input": "Hello", "expected": [], "tools": [each]} for each in TOOLS]
    assert len(load(twice * 2).instances) == 2


def test_the_model_gets_the_users_words_alone_and_the_tools():
    seen = []

    @holist.model
    def caller(messages, tools):
        seen.append((messages, [each["function"]["name"] for each in tools]))
        return holist.Output(calls=CALLS[0])

    (result,) = holist.run(save(rows(tools=TOOLS)), caller, metrics="accuracy", progress=False)
    assert ([{"role": "user", "content": "request 0"}], ["wait", "say"]) in seen
    assert result.metrics["call_match"].value == pytest.approx(1 / 3)


@pytest.mark.parametrize("form", ["jsonl", "csv"])
@pytest.mark.parametrize(
    "last",
    [
        IN_OPENAIS_FORM,
        IN_ANTHROPICS_FORM,
        {"role": "assistant", "tool_calls": [{"function": CALLS[0][0]}]},
        {"from": "function_call", "value": json.dumps(CALLS[0][0])},
    ],
)
def test_a_chats_last_calls_are_expected_and_its_last_words_are_none(last, form):
    chats = [IN_WORDS, [*IN_WORDS, ASKED, last]]
    loaded = load([{"messages": each, "tools": TOOLS} for each in chats], form)
    assert (loaded.layout.task, loaded.values) == ("tools", [[], CALLS[0]])
    assert loaded.instances[1].input == ASKED["content"]
    assert [each.text for each in loaded.instances[1].history] == ["Hello.", "Hi."]


def test_a_chats_last_calls_may_be_a_recorded_reply():
    log = [
        {"messages": [ASKED, IN_ANTHROPICS_FORM], "expected": CALLS[0]},
        {"messages": IN_WORDS, "expected": []},
        {"messages": [IN_WORDS[0], IN_OPENAIS_FORM], "expected": []},
    ]
    holist.run(save(log), replies="messages", metrics="accuracy", progress=False)
    assert [row["scores"]["call_match"] for row in holist.export()] == [1, 1, 0]


def test_a_whole_episode_may_be_a_recorded_reply():
    episode = [ASKED, IN_OPENAIS_FORM, {"role": "tool", "content": "Done."}, IN_WORDS[1]]
    log = save([{"asked": "Wait.", "messages": episode, "expected": CALLS[0]}])
    (result,) = holist.run(
        log, input="asked", replies="messages", metrics="accuracy", progress=False
    )
    assert result.metrics["call_match"].value == 1


def test_init_writes_a_chat_logs_file_so_that_it_runs(capsys):
    log = save([{"messages": [ASKED, IN_OPENAIS_FORM], "expected": CALLS[0]}])
    assert cli(capsys, "init", log, "--replies", "messages").code == 0
    (result,) = holist.run("data.toml", metrics="accuracy", progress=False)
    assert result.metrics["call_match"].value == 1


def test_a_column_of_recorded_calls_keeps_its_types():
    log = [row | {"made": row["expected"]} for row in rows()]
    (result,) = holist.run(save(log), replies="made", metrics="accuracy", progress=False)
    assert (result.metrics["call_match"].value, result.metrics["call_match"].n) == (1, 3)


@pytest.mark.parametrize("options", [{}, {"task": "qa"}, {"replies": "messages"}])
@pytest.mark.parametrize(
    "earlier",
    [
        [IN_OPENAIS_FORM],
        [IN_OPENAIS_FORM, {"role": "tool", "content": "Done."}],
        [IN_ANTHROPICS_FORM, {"role": "user", "content": [{"type": "tool_result"}]}],
    ],
)
def test_earlier_calls_and_results_are_never_dropped(earlier, options):
    log = [{"messages": IN_WORDS}, {"messages": [ASKED, *earlier, *IN_WORDS]}]
    assert "line 2: its messages have tool calls or results before" in refusal(log, **options)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"tools": "t.json"}, "nothing would run them, and the task is qa"),
        ({"tools": "python server.py"}, "put mcp: before it"),
        ({"tools": "t.py", "replies": "other"}, "Recorded replies cannot go on to use tools"),
        ({"tools": "t.py", "context": "other"}, "faithfulness to --context would mislead"),
    ],
)
def test_tools_that_cannot_apply_are_refused(options, problem):
    json_file(TOOLS, "t.json")
    assert problem in refusal(rows(["Oslo", "Lima"], other="text"), **options)


class OneTool:
    tools = (Tool("wait"), Tool("say"))


@pytest.mark.parametrize(
    ("answers", "options"),
    [
        (["Oslo", "Lima"], {"task": "qa"}),
        (["A long answer\nof two lines"] * 2, {"task": "qa"}),
        (["1", "2"], {"task": "number"}),
        (["yes", "no"], {"task": "classify"}),
        (["A", "B"], {"task": "choice", "choices": "offered"}),
        ([{"a": 1}, {"a": 2}], {"task": "extract"}),
        (["", ""], {"task": "open", "rubric": "Is it kind?"}),
        (CALLS, {"task": "tools"}),
    ],
)
def test_an_agent_writes_its_answer_and_has_room_for_calls(answers, options, monkeypatch):
    monkeypatch.setattr("holist.scenarios.files.tools.offers.open_toolbox", lambda spec: OneTool)
    loaded = load(rows(answers, offered="x|y"), tools="t.py", **options)
    asked = loaded.benchmark.adaptation
    assert asked.method in (Method.GENERATION, Method.JOINT)
    assert (asked.stop, asked.output_prefix, asked.max_tokens >= 1024) == ((), "", True)
    assert "nothing else" not in asked.chat_instructions
    assert asked.chat_instructions.startswith("Use the tools") or options["task"] in (
        "open",
        "tools",
    )
    assert loaded.benchmark.toolbox(None) is OneTool
    assert {each.tools for each in loaded.instances} == {OneTool.tools}


def test_examples_in_words_are_refused(capsys, model):
    ended = cli(capsys, "run", save(rows(tools=TOOLS)), "-m", "scripted/m", "--shots", 1)
    assert (ended.code, "use --shots 0" in ended.err) == (2, True)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("python server.py --db=shop.db", "python 'my evals/server.py' '--db=my evals/shop.db'"),
        ("./server.py python", "'my evals/server.py' 'my evals/python'"),
        ("python -m python absent.py", "python -m python absent.py"),
        (f"npx {'x' * 300}", f"npx {'x' * 300}"),
    ],
    ids=range(4),
)
def test_the_paths_in_a_servers_command_start_from_the_evaluation_file(written, meant):
    (folder := Path("my evals")).mkdir()
    for name in ("server.py", "shop.db", "python"):
        (folder / name).touch()
    (folder / "e.toml").write_text(f'[[data]]\nfile = "d.csv"\ntools = "mcp:{written}"')
    ((file,), _) = read_config(folder / "e.toml")
    assert shlex.split(file.layout.tools.removeprefix("mcp:")) == shlex.split(meant)


def scored(replies, expected=(), **options):
    log = [
        {"input": f"request {n}", "expected": list(expected), "reply": each}
        for n, each in enumerate(replies)
    ]
    options |= {"task": "tools", "replies": "reply", "metrics": "accuracy"}
    holist.run(save(log), progress=False, **options)
    return [(row.get("scores") or {}).get("call_match") for row in holist.export()]


WIRES = (wires.chat, wires.responses, wires.anthropic, wires.google, wires.ollama)


@pytest.mark.parametrize("offered", [True, False])
def test_only_a_clear_choice_to_make_no_call_is_right(offered):
    written = [
        *('<function=wait>{"minutes": 5}</function>', '[TOOL_CALLS]wait[ARGS]{"minutes": 5}'),
        *("wait(minutes=5)", "[wait(minutes=5)]", "<|tool_call>call:wait{minutes:5}"),
        'Sure: {"name": "wait", "arguments": {"minutes": ',
        *["I will run wait(5) now.", 'Action: {"wait": {"minutes": 5}}'] * offered,
    ]
    unclear = [
        *written,
        *(wire(wires.Said(each)) for wire in WIRES for each in written),
        *(wire(wires.Said("", finish="length")) for wire in WIRES),
        [{"type": "tool-call", "toolName": "wait", "input": {"minutes": 5}}],
        {"steps": [{"do": "wait"}]},
    ]
    words = ["You are welcome.", "I can wait (or not), and say(s) is no call."]
    clear = [[], *words, *(wire(wires.Said(s)) for wire in WIRES for s in [*words, '{"a": 1}'])]
    errors = [{"error": {"message": "Rate limit"}}, {"error": "busy"}, wires.anthropic_error("x")]
    options = {"tools": json_file(TOOLS, "t.json")} if offered else {}
    wanted = [0] * len(unclear) + [1] * len(clear) + [None] * len(errors)
    assert scored(unclear + clear + errors, **options) == wanted


def test_a_chats_last_words_may_be_json():
    chat = [ASKED, {"role": "assistant", "content": '{"error": "I cannot."}'}]
    log = save([{"messages": chat, "expected": []}])
    holist.run(log, task="tools", replies="messages", metrics="accuracy", progress=False)
    assert [row["scores"]["call_match"] for row in holist.export()] == [1]


def test_an_argument_with_two_values_is_wrong():
    twice = '{"minutes": 9, "minutes": 5}'
    replies = [
        f'[{{"name": "wait", "arguments": {twice}}}]',
        [{"name": "wait", "arguments": twice}],
        [{"name": "wait", "arguments": twice.replace("9", "5")}],
        [{"type": "tool-call", "toolName": "wait", "input": {"minutes": 5}}],
    ]
    assert scored(replies, CALLS[0]) == [0, 0, 1, 1]
    assert "have a name twice" in refusal(rows(replies[:1]))
    # BFCL's verdict rests on this.
    assert Call("wait", twice).parsed == {"minutes": 5}


def test_googles_types_in_capitals_are_read():
    def schema(spell):
        kind = {"type": spell("string"), "enum": ["OBJECT"]}
        fields = {"type": kind, "all": {"type": spell("array"), "items": kind}}
        return {"type": spell("object"), "properties": fields, "default": {"type": "OBJECT"}}

    tools = [{"functionDeclarations": [{"name": "wait", "parameters": schema(str.upper)}]}]
    [tool] = load(rows(CALLS[:1], tools=tools)).instances[0].tools
    assert json.loads(tool.parameters) == schema(str.lower)


def test_parquet_calls_may_have_required_nulls():
    strict = {"properties": {"minutes": {"type": ["integer", "null"]}}, "required": ["minutes"]}
    tools = json_file([{"name": "wait", "parameters": strict}], "t.json")
    calls = [CALLS[0], [{"name": "wait", "arguments": {"minutes": None}}]]
    assert len(load(rows(calls), "parquet", tools=tools).instances) == 2


def test_a_few_chats_that_end_in_calls_do_not_change_the_task():
    calling = {"messages": [ASKED, IN_OPENAIS_FORM | {"content": "Let me see."}]}
    plain = [{"messages": [ASKED, {"role": "assistant", "content": f"A{n}"}]} for n in range(29)]
    assert load([calling, *plain]).layout.task == "qa"
    assert load([calling, *plain], tools=json_file(TOOLS, "t.json")).layout.task == "tools"
    assert load([calling, calling, plain[0]]).layout.task == "tools"


def test_init_proposes_a_model_that_takes_tools(capsys):
    assert cli(capsys, "init", save(rows()), "--tools", json_file(TOOLS, "t.json")).code == 0
    assert tomllib.loads(Path("data.toml").read_text())["models"] == [
        "hf/ibm-granite/granite-4.0-350m"
    ]
