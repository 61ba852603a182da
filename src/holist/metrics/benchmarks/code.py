"""From replies to the programs that the sandbox tests, and from its verdicts to pass@k."""

import json
import math
from collections.abc import Callable
from functools import partial
from typing import Any

from holist.metrics.base import Attempt, ItemMetric, register
from holist.text.programs import completed_function, whole_program
from holist.text.thinking import without_thinking

PASS_AT_K = {f"pass_at_{k}": k for k in (1, 2, 5, 10, 100)}


def pass_at_k(samples: int, passed: int, k: int) -> float | None:
    """The chance that k of the samples, drawn without replacement, hold one that passes."""
    return 1 - math.comb(samples - passed, k) / math.comb(samples, k) if k <= samples else None


def _programs(attempt: Attempt) -> list[str]:
    facts = json.loads(attempt.instance.facts)
    replies = [without_thinking(answer.completion) for answer in attempt.answers]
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
    "The likeliest sample passes all its tests.",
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
