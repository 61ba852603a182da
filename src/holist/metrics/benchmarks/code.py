"""From replies to the programs that the sandbox tests, and from its verdicts to pass@k."""

import json
import math
import re
import textwrap
from collections.abc import Callable
from functools import partial
from typing import Any

from holist.metrics.base import Attempt, ItemMetric, register

PASS_AT_K = {f"pass_at_{k}": k for k in (1, 2, 5, 10, 100)}
_FENCE = re.compile(r"^([ \t]*)```[ \t]*([^\n`]*)\n(.*?)(?:^[ \t]*```|```$|\Z)", re.M | re.S)
_PYTHON = ("python", "python3", "py")


def pass_at_k(samples: int, passed: int, k: int) -> float | None:
    """The chance that k of the samples, drawn without replacement, hold one that passes."""
    return 1 - math.comb(samples - passed, k) / math.comb(samples, k) if k <= samples else None


def fenced_python(reply: str) -> list[str]:
    """The blocks marked as Python, or else those with no language. The last may be unclosed."""
    blocks = [
        (language.strip().lower(), re.sub(f"(?m)^{indent}", "", code))
        for indent, language, code in _FENCE.findall(reply)
        if code.strip()
    ]
    marked = [code for language, code in blocks if language in _PYTHON]
    return marked or [code for language, code in blocks if not language]


def completed_function(prompt: str, reply: str, name: str) -> tuple[str, str]:
    """A preamble and a source. The reply may go on from the prompt, or write the function anew."""
    defines = re.compile(rf"^def {re.escape(name)}\(", re.MULTILINE).search
    blocks = fenced_python(reply)
    if whole := [block for block in blocks if defines(block)]:
        # The prompt may hold imports and helpers that the reply takes for granted.
        return prompt, whole[-1]
    unfenced = reply.partition("```")[0]
    if defines(unfenced):
        return prompt, unfenced
    if unfenced.lstrip("\n").startswith((" ", "\t")):
        return "", prompt + unfenced
    if blocks:
        return "", prompt + textwrap.indent(textwrap.dedent(blocks[0]), "    ")
    return "", f"{prompt}    {unfenced.strip()}"


def whole_program(reply: str) -> str:
    """The last block that defines or reads something, since a later one may only show its use."""
    blocks = fenced_python(reply)
    solutions = [each for each in blocks if re.search(r"\b(?:def|input|stdin|open)\b", each)]
    return (solutions or blocks or [reply.partition("```")[0].strip()])[-1]


def _programs(attempt: Attempt) -> list[str]:
    facts = json.loads(attempt.instance.facts)
    replies = [answer.completion for answer in attempt.answers]
    if "tests" in facts:
        return [json.dumps({"source": whole_program(reply), **facts}) for reply in replies]
    prompt, name = attempt.instance.input, facts["entry_point"]
    return [_with_checks(*completed_function(prompt, each, name), facts) for each in replies]


def _helm_programs(attempt: Attempt) -> list[str]:
    facts, prompt = json.loads(attempt.instance.facts), attempt.instance.input
    return [_with_checks("", f"{prompt}    {each.literal[0]}", facts) for each in attempt.answers]


def _with_checks(preamble: str, source: str, facts: dict[str, Any]) -> str:
    source = f"{source.rstrip()}\n{facts['checks']}\ncheck({facts['entry_point']})"
    return json.dumps({"preamble": preamble, "source": source, "seconds": facts["seconds"]})


def _pass_at(k: int, attempt: Attempt) -> float | None:
    verdicts = attempt.annotations
    return pass_at_k(len(verdicts), sum(verdict["passed"] for verdict in verdicts), k)


def _enough_programs(k: int, attempt: Attempt) -> list[str]:
    return _programs(attempt) if k <= len(attempt.answers) else []


def _best_share(attempt: Attempt) -> float:
    return float(max(verdict["share"] for verdict in attempt.annotations))


def _tested(
    name: str,
    description: str,
    questions: Callable[[Attempt], list[str]],
    measure: Callable[[Attempt], float | None],
) -> None:
    register(
        ItemMetric(
            name=name,
            description=description,
            helm=name not in PASS_AT_K,
            annotator="code",
            questions=questions,
            measure=measure,
        )
    )


for _name, _k in PASS_AT_K.items():
    _tested(
        _name,
        f"Unbiased pass@{_k}: the chance that a draw of {_k} holds a program that passes.",
        partial(_enough_programs, _k),
        partial(_pass_at, _k),
    )
_tested(
    "pass",
    "pass@1 of the prompt followed by the stripped reply, with no code taken from fences.",
    _helm_programs,
    partial(_pass_at, 1),
)
_tested(
    "code_eval_acc",
    "The same for the likeliest sample alone.",
    lambda attempt: _helm_programs(attempt)[:1],
    partial(_pass_at, 1),
)
_tested(
    "test_avg",
    "The best sample's share of tests passed, by APPS's lenient comparison.",
    _programs,
    _best_share,
)
_tested(
    "strict_acc",
    "Some sample passes every test, by that comparison.",
    _programs,
    lambda attempt: _best_share(attempt) == 1,
)
