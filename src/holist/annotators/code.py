"""Testing generated programs in the sandbox."""

import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

from holist.annotators.base import annotator
from holist.sandbox.outputs import same_output, same_output_to_apps, same_value
from holist.sandbox.records import Allowance, Case, Ending, Execution, Program, SandboxError

TestReport = dict[str, object]

_VERSION = 1
"""Raise it when a change to the sandbox or to the comparisons could change a verdict."""
_MOST_AT_ONCE = 8
_APPS_TOTAL_SECONDS = 11
_APPS_IMPORTS = """
import collections, fractions, heapq, itertools, math, random, sys, time
from collections import ChainMap, Counter, OrderedDict, defaultdict, deque
from functools import lru_cache
from heapq import *
from itertools import accumulate, combinations, permutations, product
from math import ceil, cos, exp, fabs, floor, gcd, log, log2, sin, sqrt, tan
from typing import List, Tuple
"""
"""The names that APPS lets a solution use without importing them."""
_NUMPY = re.compile(r"\bnp\.")
_RAN = (Ending.FINISHED, Ending.EXITED)


@annotator("code")
class CodeRunner:
    """`--scorer code=ENGINE[,image=IMAGE]` chooses the sandbox.

    A question is JSON with `source`, `seconds`, and either a `preamble`, where the source holds its
    own tests, or `tests` as APPS gives them.
    """

    def __init__(self, choice: str = "") -> None:
        from holist.sandbox.sandbox import find_sandbox

        self._sandbox = find_sandbox(choice)
        self.identity = f"sandbox@{_VERSION}:{self._sandbox.runtime}"

    def score(self, questions: Sequence[str]) -> Iterator[tuple[str, TestReport]]:
        """A program that the sandbox could not run gets no verdict, so the next run tries again."""
        from concurrent.futures import ThreadPoolExecutor, as_completed

        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_AT_ONCE))
        faults = []
        try:
            with _long_numbers():
                asked = {pool.submit(self._judge, each): each for each in questions}
                for future in as_completed(asked):
                    try:
                        yield asked[future], future.result()
                    except SandboxError as fault:
                        faults.append(fault)
        finally:
            pool.shutdown(cancel_futures=True)
        if faults:
            raise SandboxError(
                f"The sandbox could not run {len(faults)} of {len(questions)} programs "
                f"({faults[0]}). The replies are stored: run again to test them."
            )

    def _judge(self, question: str) -> TestReport:
        asked = json.loads(question)
        limits = Allowance(seconds=asked["seconds"])
        if "tests" in asked:
            return self._judge_cases(asked["source"], json.loads(asked["tests"]), limits)
        [run] = self._sandbox.run(Program(asked["source"], asked["preamble"]), [Case()], limits)
        return {"passed": run.ending is Ending.FINISHED, "ending": run.ending.value}

    def _judge_cases(self, source: str, tests: dict[str, Any], limits: Allowance) -> TestReport:
        function = tests.get("fn_name") or ""
        numpy = "numpy" in self._sandbox.runtime and _NUMPY.search(source)
        preamble = _APPS_IMPORTS + ("import numpy as np" if numpy else "")
        program = Program(source, preamble, script=not function, function=function)
        cases = (_case(each, function) for each in tests["inputs"])
        passed, lenient, seconds = True, 0, 0.0
        with closing(self._sandbox.run(program, cases, limits)) as runs:
            for run, expected in zip(runs, tests["outputs"], strict=False):
                exactly, leniently = _compare(run, expected, function)
                passed, lenient = passed and exactly, lenient + leniently
                seconds += run.seconds
                if seconds > _APPS_TOTAL_SECONDS and not passed:
                    break
        share = lenient / len(tests["inputs"]) if seconds <= _APPS_TOTAL_SECONDS else 0.0
        return {"passed": passed, "share": share}


def _case(given: Any, function: str) -> Case:
    if function:
        return Case(arguments=given if isinstance(given, list) else [given])
    return Case(stdin=_text(given))


def _compare(run: Execution, expected: Any, function: str) -> tuple[bool, bool]:
    """By our rule, and by APPS's."""
    if function:
        with suppress(ValueError, RecursionError):
            same = same_value(expected, json.loads(run.value))
            return same, same
    elif run.ending in _RAN:
        wanted = _text(expected)
        return same_output(wanted, run.output), same_output_to_apps(wanted, run.output)
    return False, False


def _text(lines: Any) -> str:
    return "\n".join(map(str, lines)) if isinstance(lines, list) else str(lines)


@contextmanager
def _long_numbers() -> Iterator[None]:
    """APPS has numbers of more digits than Python converts by default."""
    before = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(100_000)
    try:
        yield
    finally:
        sys.set_int_max_str_digits(before)
