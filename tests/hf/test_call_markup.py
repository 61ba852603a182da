"""Each family's calls, as its makers' chat template writes them, and broken ones."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holist.core.models.tools import Call, Tool
from holist.text.call_markup import formats
from holist.text.call_markup.formats import FORMATS, GEMMA_4, HERMES, LLAMA_3, QWEN_XML

ARGUMENTS = {"city": "007", "days": 2, "exact": True, "units": ["°C", None]}
JSON = json.dumps(ARGUMENTS, ensure_ascii=False)
TYPES = {"city": "string", "days": "integer", "exact": "boolean", "units": "array"}
PROPERTIES = {name: {"type": kind} for name, kind in TYPES.items()}
TOOLS = [Tool("sky.get", "", json.dumps({"type": "object", "properties": PROPERTIES}))]
CALL = Call("sky.get", JSON)
NAMED = f'{{"name": "sky.get", "arguments": {JSON}}}'
VALUES = {"city": "007", "days": "2", "exact": "True", "units": '["°C", null]'}
XML = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in VALUES.items())
GEMMA = '{city:<|"|>007<|"|>,days:2,exact:true,units:[<|"|>°C<|"|>,None]}'
WRITTEN = [
    ("HERMES", f"<tool_call>\n{NAMED}\n</tool_call>"),
    ("QWEN_XML", f"<tool_call>\n<function=sky.get>\n{XML}</function>\n</tool_call>"),
    ("GRANITE_3", f"<|tool_call|>[{NAMED}]"),
    ("MISTRAL", f"[TOOL_CALLS][{NAMED}]"),
    ("MISTRAL", f"[TOOL_CALLS]sky.get[ARGS]{JSON}"),
    ("MISTRAL", f"[TOOL_CALLS]sky.get[CALL_ID]a1b2c3d4e[ARGS]{JSON}"),
    ("GEMMA_4", f"<|tool_call>call:sky.get{GEMMA}<tool_call|>"),
    ("GPT_OSS", f"<|channel|>commentary to=functions.sky.get <|constrain|>json<|message|>{JSON}"),
    ("GPT_OSS", f" to=functions.sky.get<|channel|>commentary json<|message|>{JSON}"),
    ("LLAMA_3", f'{{"name": "sky.get", "parameters": {JSON}}}'),
    ("LLAMA_3", f'<|python_tag|>{{"type": "function", "name": "sky.get", "parameters": {JSON}}}'),
]


@pytest.mark.parametrize(("family", "written"), WRITTEN)
def test_a_call_is_read_and_its_markup_leaves_the_words(family, written):
    split = getattr(formats, family).split
    assert split(written, TOOLS) == ("", (CALL,))
    assert split("It is sunny. ", TOOLS) == ("It is sunny. ", ())
    if not written.startswith(" to="):
        assert split(f"Let me see.\n{written}", TOOLS) == ("Let me see.", (CALL,))
    if family != "GPT_OSS" and "python_tag" not in written:
        assert split(f"{written}\n{written}", TOOLS) == ("", (CALL, CALL))


@pytest.mark.parametrize(("family", "written"), WRITTEN)
def test_a_call_that_is_cut_off_is_invalid_and_never_absent(family, written):
    whole = max(written.rfind("}"), written.rfind("]"), written.rfind("</function>"))
    for end in range(written.index("sky.get"), whole + 1):
        words, (call,) = getattr(formats, family).split(written[:end], TOOLS)
        assert (words, call.parsed) == ("", None), written[:end]
    assert call.name == "sky.get"


@pytest.mark.parametrize(
    ("body", "call"),
    [
        ('{"name": "f", "arguments": {"a": tru}}', Call("f", '{"a": tru}}')),
        ("{'name': 'f', 'arguments': {'a': 1}}", Call("f", "{'a': 1}}")),
        ('{"name": "f", "arguments": {}}}', Call("f", "{}}}")),
        ('{"name": "f", "arguments": [1]}', Call("f", "[1]")),
        ('{"name": "f", "arguments": "{\\"a\\": 1}"}', Call("f", '{"a": 1}')),
        ('{"name": "f"}', Call("f")),
        ("", Call("unnamed", "<tool_call></tool_call>")),
        ("[" * 5000, Call("unnamed", "[" * 5000)),
    ],
    ids=range(8),
)
def test_odd_calls_are_kept_as_written(body, call):
    assert HERMES.split(f"<tool_call>{body}</tool_call>", ()) == ("", (call,))


def test_talk_of_calls_and_answers_in_json_are_not_calls():
    assert HERMES.split("I would use `<tool_call>` for that.", TOOLS)[1] == ()
    assert LLAMA_3.split('{"name": "Ada", "born": 1815}', TOOLS)[1] == ()


@pytest.mark.parametrize(
    ("schema", "text", "value"),
    [
        ({"type": "string"}, " true\n", " true\n"),
        ({"type": "integer"}, "two", "two"),
        ({"type": "object"}, "{'a': None}", {"a": None}),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, "None", None),
        ({"type": ["string", "null"]}, "12", "12"),
        (True, "1.5", 1.5),
    ],
)
def test_a_bare_value_takes_its_type_from_the_schema(schema, text, value):
    tools = [Tool("f", "", json.dumps({"properties": {"x": schema}}))]
    reply = f"<tool_call><function=f><parameter=x>\n{text}\n</parameter></function></tool_call>"
    assert QWEN_XML.split(reply, tools)[1][0].parsed == {"x": value}


@given(st.text('a{}[]:,"\\ \nNone'))
def test_gemmas_strings_need_no_escapes(text):
    (call,) = GEMMA_4.split(f'<|tool_call>call:f{{a b:<|"|>{text}<|"|>}}<tool_call|>', ())[1]
    assert call.parsed == {"a b": text}


@given(st.lists(st.tuples(st.sampled_from(WRITTEN), st.slices(150)), max_size=4))
def test_any_reply_can_be_split(pieces):
    reply = "".join(written[part] for (_, written), part in pieces)
    for each in FORMATS:
        words, calls = each.split(reply, TOOLS)
        assert all(call.name for call in calls)
        assert calls or words == reply
