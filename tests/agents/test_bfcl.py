"""BFCL's loader and its verdict, against the official scorer's."""

import json
from pathlib import Path

import pytest

from holist.core.evaluation import Answer
from holist.core.models.requests import Finish, Reply
from holist.core.models.tools import Call
from holist.data.sources import Fetcher
from holist.metrics.base import Attempt
from holist.metrics.calls.source_code import JAVA, JAVASCRIPT, from_code
from holist.metrics.catalogue import find_metric
from holist.scenarios.catalog.bfcl import CATEGORIES
from holist.scenarios.targets import resolve_targets
from holist.text.calls import calls_in_log
from support.bfcl import RUNS, instances, recorded, replay
from support.samples import save
from support.shared import needs_mirror

SIZES = (400, 100, 50, 200, 200, 200, 258, 1053, 16, 24, 240, 884, 16)
UNANSWERABLE = {
    *("simple_java_36", "simple_java_65", "live_simple_106-63-0", "live_simple_112-68-0"),
    *("live_multiple_862-181-3", "live_multiple_964-207-0"),
}
"""Their keys ask for what their schemas rule out."""
ASKED_TWICE = {"live_irrelevance_219-34-8", "live_irrelevance_220-34-9"}
"""One request, which is sent once, though it was recorded with two replies."""


def score(instance, *calls, finish=Finish.STOP):
    reply = Reply(finish=finish, calls=calls)
    return find_metric("bfcl_match").measure(Attempt(instance, [Answer("", (), ())], [reply]))


def written(category, parameter, allowed=None):
    """An item whose function `a.f` has the one parameter `x`."""
    schema = {"type": "dict", "properties": {"x": {"description": "X."} | parameter}}
    turn = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Go."}]
    function = {"name": "a.f", "description": "Does it.", "parameters": schema}
    name = f"BFCL_v4_{category}.json"
    save(Path("data", name), [{"id": "one", "question": [turn], "function": [function]}])
    key = {"id": "one", "ground_truth": [{"a.f": {"x": allowed}}]}
    save(Path("data/possible_answer", name), [key])
    (part,) = resolve_targets([f"bfcl:category={category},path=data"], {})[0].benchmark.parts
    return part.load(Fetcher())[0]


@needs_mirror
@pytest.mark.parametrize(("model", "category"), RUNS)
def test_recorded_replies_get_their_official_verdicts_through_an_endpoint(model, category):
    run = recorded(model, category, "data")
    result, rows = replay(run, "out")
    verdicts = {row["instance_id"]: row["scores"]["bfcl_match"] for row in rows}
    assert verdicts.keys() == run.right.keys()
    assert {name for name in verdicts if verdicts[name] != run.right[name]} < ASKED_TWICE
    wrong = sum(result.profile["accuracy"].details["wrong_calls"].values())
    assert wrong == list(verdicts.values()).count(0)
    assert any("not BFCL's overall score" in note for note in result.notes)


@needs_mirror
@pytest.mark.parametrize(("category", "size"), list(zip(CATEGORIES, SIZES, strict=True)))
def test_each_category_loads_whole_and_shows_answers_that_are_accepted(category, size):
    loaded = instances(f"bfcl:category={category}")
    assert len(loaded) == size
    refused = {each.id for each in loaded if not score(each, *calls_in_log(each.answers[0]))}
    assert refused == UNANSWERABLE & {each.id for each in loaded}


def of(kind, item=None):
    return {"type": kind} | ({"items": {"type": item}} if item else {})


@pytest.mark.parametrize(
    ("language", "parameter", "allowed", "right", "wrong"),
    [
        ("python", of("float"), [5.0], [5, 5.0], ["5", -5, None]),
        ("python", of("integer"), [1, 2], [1, 2], [1.0, True]),
        ("python", of("string"), ["St. Mary's"], ['st-mary"s'], ["St Marys"]),
        ("python", of("array", "float"), [[1.0, 2.0]], [[1.0, 2.0]], [[1, 2], [2.0, 1.0]]),
        ("python", of("array", "string"), [["A b"], ""], [["ab"], []], ["ab", ["ab", "ab"]]),
        ("python", of("array", "float"), ["my_data"], ["my_data"], ["mydata", [1.0]]),
        (
            "python",
            of("dict"),
            [{"a": ["X"], "b": [1, ""]}],
            [{"a": "x"}],
            [{}, {"a": "x", "c": 1}],
        ),
        ("python", of("array", "dict"), [[{"a": [1]}]], [[{"a": 1}]], [[], [{"a": [1]}], [1]]),
        ("java", of("long"), [42], ["42L"], ["42", 42]),
        ("javascript", of("array", "float"), [[1.0, 2.5]], ["[1, 2.5]"], [[1.0, 2.5]]),
    ],
)
def test_arguments_follow_the_official_rules(language, parameter, allowed, right, wrong):
    instance = written(f"simple_{language}", parameter, allowed)
    scores = [score(instance, Call("a.f", json.dumps({"x": each}))) for each in (*right, *wrong)]
    assert scores == [1] * len(right) + [0] * len(wrong)
    assert score(instance, Call("a.f")) == ("" in allowed)
    assert score(instance, *calls_in_log(instance.answers[0])) == 1


def test_relevance_turns_on_whether_any_call_can_be_decoded():
    for category, calling in (("irrelevance", 0), ("live_relevance", 1)):
        instance = written(category, of("string"))
        assert score(instance, Call("other")) == calling
        assert score(instance, Call("a.f", "{")) == 1 - calling
        assert score(instance, finish=Finish.LENGTH) == 1 - calling


def test_tools_keep_their_names_and_get_json_s_types():
    instance = written("simple_python", of("tuple", "float"), [[1.0]])
    assert [(each.role, each.text) for each in instance.history] == [("system", "Be brief.")]
    assert instance.tools[0].name == "a.f"
    assert json.loads(instance.tools[0].parameters) == {
        "type": "object",
        "properties": {"x": {"description": "X."} | of("array", "number")},
    }
    (tool,) = written("simple_java", of("ArrayList", "long"), [[1]]).tools
    parameter = json.loads(tool.parameters)["properties"]["x"]
    assert (parameter["type"], "items" in parameter) == ("string", False)
    assert all(word in parameter["description"] for word in ("Java", "ArrayList", "long"))


@pytest.mark.parametrize(
    ("language", "kinds", "code", "value"),
    [
        (JAVA, "float", "1.5e2f", 150.0),
        (JAVA, "float", "1.5", "1.5"),
        (JAVA, "boolean", "true", True),
        (JAVA, "Array integer", "new int[]{1, -2}", [1, -2]),
        (JAVA, "Array String", 'new String[]{"a"}', ['"a"']),
        (JAVA, "ArrayList String", 'new ArrayList<>(Arrays.asList("a", "b"))', ["a", "b"]),
        (JAVA, "ArrayList long", "new ArrayList<Long>() {{ add(1L); add(2L); }}", [1, 2]),
        (JAVA, "ArrayList long", "List.of(1L)", "List.of(1L)"),
        (JAVA, "HashMap", 'new HashMap<>() {{ put("a", 1); put("b", "c"); }}', {"a": 1, "b": "c"}),
        (JAVASCRIPT, "String", "'a'", "a"),
        (JAVASCRIPT, "Bigint", "12n", 12),
        (JAVASCRIPT, "array String", "new Array('a', b)", ["a", "b"]),
        (JAVASCRIPT, "array array", "[[1, 'a'], [true]]", [[1, "a"], [True]]),
        (JAVASCRIPT, "dict", "{a: [1, 2], 'b': 'c, d'}", {"a": [1, 2], "b": "c, d"}),
        (JAVASCRIPT, "dict", "options", "options"),
        pytest.param(JAVA, "integer", "9" * 5000, "9" * 5000, id="endless"),
    ],
)
def test_source_code_is_read_as_the_official_scorer_reads_it(language, kinds, code, value):
    assert repr(from_code(code, language, *kinds.split())) == repr(value)
