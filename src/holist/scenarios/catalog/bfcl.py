import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from holist.core.instances import Instance, facts
from holist.core.models.messages import Message
from holist.core.models.tools import Call, Tool
from holist.data.formats import Record, read_records
from holist.data.sources import Fetcher, github_files
from holist.metrics.calls.bfcl import ANY_CALL, PYTHON, accepted_arguments, signature
from holist.metrics.calls.source_code import JAVA, JAVASCRIPT
from holist.scenarios.base import Benchmark, Part, no_prose, scenario
from holist.scenarios.common import accepting
from holist.scenarios.families.calls import CALLING
from holist.text.calls import calls_as_text

_file = github_files(__file__, "ShishirPatil/gorilla", "6ea57973c7a6097fd7c5915698c54c17c5b1b6c8")
_DATA = "berkeley-function-call-leaderboard/bfcl_eval/data"
_NO_CALL, _RELEVANCE = ("irrelevance", "live_irrelevance"), "live_relevance"
CATEGORIES = (
    *("simple_python", "simple_java", "simple_javascript", "multiple", "parallel"),
    *("parallel_multiple", "live_simple", "live_multiple", "live_parallel"),
    *("live_parallel_multiple", *_NO_CALL, _RELEVANCE),
)
_LANGUAGES = {"simple_java": JAVA, "simple_javascript": JAVASCRIPT}
_SYNTAXES = {PYTHON: "Python 3", JAVA: "Java 8", JAVASCRIPT: "JavaScript"}
_JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}
_NOT_OVERALL = (
    "This is one of BFCL's single-turn categories. It is not BFCL's overall score, which is "
    "mostly for multi-turn, web search and memory tasks."
)


@scenario(
    task="tool calling",
    domain="functions and requests, by its authors and from users",
    licence="Apache-2.0",
    citation="Patil et al. 2025, The Berkeley Function Calling Leaderboard (BFCL): From Tool Use "
    "to Agentic Evaluation of Large Language Models",
    verified="full",
    choices={"category": CATEGORIES},
    compares_with="BFCL's leaderboard, for the same category",
)
def bfcl(category: str, path: str = "") -> Benchmark:
    """A single-turn category of BFCL v4, which is not BFCL's overall score.

    `path` is a folder laid out as the makers' `data` is, with its `possible_answer`.
    """
    return Benchmark(
        [Part(partial(_load, category, path))],
        replace(CALLING, max_tokens=4096),
        ("bfcl_match",) if category == _RELEVANCE else ("bfcl_match", "tool_match"),
        not_applicable={} if category in _NO_CALL else no_prose("the model only calls tools"),
        takes_examples=False,
        notes=(_NOT_OVERALL,),
    )


def _load(category: str, path: str, fetcher: Fetcher) -> list[Instance]:
    def rows(folder: str = "") -> list[Record]:
        name = f"{folder}BFCL_v4_{category}.json"
        own = path and str(Path(path, name))
        return read_records(fetcher.fetch(f"BFCL's {category}", _file(f"{_DATA}/{name}"), path=own))

    language = _LANGUAGES.get(category, PYTHON)
    if category in _NO_CALL:
        return [_instance(row, language, [], allowed=[]) for row in rows()]
    if category == _RELEVANCE:
        return [
            _instance(row, language, [Call(row["function"][0]["name"])], allowed=ANY_CALL)
            for row in rows()
        ]
    answers = {row["id"]: row["ground_truth"] for row in rows("possible_answer/")}
    return [_with_answer(row, language, answers[row["id"]]) for row in rows()]


def _with_answer(row: Record, language: str, allowed: list[Record]) -> Instance:
    schemas = {each["name"]: each["parameters"] for each in row["function"]}
    expected = [pair for each in allowed for pair in each.items()]
    signatures = {name: signature(schemas[name]) for name, _ in expected}
    calls = [
        Call(name, json.dumps(accepted_arguments(values, signatures[name], language)))
        for name, values in expected
    ]
    return _instance(row, language, calls, allowed=allowed, signatures=signatures)


def _instance(row: Record, language: str, calls: list[Call], **known: object) -> Instance:
    ((*earlier, last),) = row["question"]
    return Instance(
        last["content"],
        accepting(calls_as_text(calls)),
        id=row["id"],
        history=tuple(Message(each["role"], each["content"]) for each in earlier),
        facts=facts(language=language, **known),
        tools=tuple(_tool(each, language) for each in row["function"]),
    )


def _tool(function: Record, language: str) -> Tool:
    """BFCL's harness adds the same facts to the descriptions, in words of its own."""
    schema = function["parameters"]
    if language != PYTHON:
        strings = {name: _as_string(each, language) for name, each in schema["properties"].items()}
        schema = schema | {"properties": strings}
    description = f"{function['description']} It is written in {_SYNTAXES[language]}."
    return Tool(function["name"], description, json.dumps(_json_schema(schema), ensure_ascii=False))


def _as_string(parameter: Record, language: str) -> Record:
    kind = "value of any type" if parameter["type"] == "any" else parameter["type"]
    said = [parameter["description"], f"Give a {language} {kind}, as source code in a string."]
    if "items" in parameter:
        said.append(f"Its elements have the type {parameter['items']['type']}, and are code too.")
    if "properties" in parameter:
        said.append(f"Its entries are code too, and follow {json.dumps(parameter['properties'])}")
    kept = {key: value for key, value in parameter.items() if key not in ("items", "properties")}
    return kept | {"type": "string", "description": " ".join(said)}


def _json_schema(schema: Mapping[str, Any]) -> Record:
    kind = schema["type"]
    converted = {**schema, "type": _JSON_TYPES.get(kind, kind)}
    if kind == "float" and "description" in schema:
        converted |= {"format": "float", "description": f"{schema['description']} It is a float."}
    if "properties" in schema:
        converted["properties"] = {k: _json_schema(v) for k, v in schema["properties"].items()}
    if "items" in schema:
        converted["items"] = _json_schema(schema["items"])
    return converted
