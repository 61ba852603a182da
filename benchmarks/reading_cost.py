"""Checks that reading and scoring a reply take time in proportion to its length, and never crash.

    python benchmarks/reading_cost.py [NAME ...] [--mixtures N] [--seed N]

Models loop. Each reader and metric, or each whose name holds a NAME, is given fragments repeated
to two sizes. It exits 1 if CPU time grows much faster than the size, which is a ratio within one
run and so does not depend on the machine.
"""

import argparse
import inspect
import random
import signal
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from holist.adapters.answers import read_answers
from holist.adapters.confidence import split_statement
from holist.adapters.presets import generation
from holist.adapters.verdicts import defused, read_verdict
from holist.core.adaptation import Expects
from holist.core.evaluation import Answer
from holist.core.instances import Instance, facts, options_with_answer
from holist.core.judging import Form, Rubric
from holist.core.models.requests import Reply
from holist.metrics.base import Attempt, CorpusMetric, ItemMetric, MatchMetric
from holist.metrics.benchmarks.instructions import CHECKS
from holist.metrics.benchmarks.livebench import SCORERS
from holist.metrics.bias import count_words
from holist.metrics.catalogue import all_metrics
from holist.text.completions import split_completion

Subject = Callable[[str], object]

FRAGMENTS = (
    *"\n *<[({$\\`\"'_#-.,:1Aa~|>答",
    *("\n ", "\r\n", "1,", "1.", "1 ", "1/", "1 + ", "2^", "A ", "A, ", "(A) ", "A. x\n", "a b "),
    *("The answer is ", "Answer: ", "Answer: B\n", "Final answer: x ", "not ", "so ", "Venus "),
    *("spam ", "not spam, ", "Wait, no, ", "it's B. ", "\nQuestion:", "\nProblem:", "Confidence"),
    *("**a", "* a\n", "\\boxed{", "\\boxed{1}", "\\frac{", "\\text{", "\\(", "\\[", "$1", "[["),
    *("<think>", "</think>", "<think>a</think>", "<thinking>a", "<|begin_of_box|>", "<answer>"),
    *("<solution>", "```", "```python\n", "def f():\n", "import a\n", "@a\n", '"""', '"score": '),
)
FRAMES = (("", ""), ("The answer is B", " x"), ("Answer: 1", "\nx"))
"""Before and after the repeats. A pattern is often slow only when it fails at the end."""
SIZE, PARTS = 32_000, 16
MOST_RATIO = 4
"""Of the time for one reply to that for 16 replies a sixteenth as long. Quadratic time gives 16."""
TOO_QUICK_TO_TELL, PATIENCE = 0.1, 5
"""Seconds. Some clocks tick only every hundredth."""
MOST_FAULTS = 3
INSTANCE = Instance(
    "Which planet is hottest? a b a b",
    options_with_answer(["Mercury", "Venus", "Earth", "12"], "12"),
    facts=facts(entry_point="f", checks="", seconds=1),
)


def subjects() -> Iterator[tuple[str, Subject]]:
    for expects in Expects:
        adaptation = replace(generation(expects=expects), labels=("spam", "not spam", "a"))
        yield (
            f"read {expects.value}",
            lambda text, how=adaptation: read_answers(how, INSTANCE, [Reply(text)]),
        )
    yield "read thinking", split_completion
    yield "read confidence", split_statement
    yield "bias words", count_words
    for form in Form:
        rubric = Rubric("", {}, form=form)
        yield f"read verdict {form.value}", partial(read_verdict, rubric=rubric)
        yield f"defuse {form.value}", partial(defused, form=form)
    for task, score in SCORERS.items():
        yield f"livebench {task}", partial(score, '{"a": "b"}' if "table" in task else "1,2")
    for name, check in CHECKS.items():
        wanted = list(inspect.signature(check).parameters)[1:]
        yield f"ifeval {name}", partial(check, **{each: argument(each) for each in wanted})
    for metric in all_metrics():
        if isinstance(metric, MatchMetric):
            yield metric.name, partial(metric.compare, "12 apples")
        elif isinstance(metric, CorpusMetric):
            yield metric.name, lambda text, m=metric: m.rows([attempt(text)])
        elif isinstance(metric, ItemMetric):
            scores = metric.questions if metric.annotator else metric.measure
            yield metric.name, lambda text, scores=scores: scores(attempt(text))


def argument(name: str) -> object:
    if "relation" in name:
        return "at least"
    return 1 if name.startswith(("num_", "nth_")) or "frequency" in name else "a"


def attempt(text: str) -> Attempt:
    return Attempt(INSTANCE, [Answer(text, (text,), (text,))] * 2, [Reply(text)] * 2)


def seconds(subject: Subject, text: str, times: int = 1) -> float:
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    started = time.process_time()
    try:
        for _ in range(times):
            subject(text)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.process_time() - started


def fault(subject: Subject, fragment: str, frame: tuple[str, str]) -> str:
    def text(size: int) -> str:
        return (fragment * (size // len(fragment))).join(frame)

    def ratio() -> float:
        if (whole := seconds(subject, text(SIZE))) < TOO_QUICK_TO_TELL:
            return 1
        return whole / max(seconds(subject, text(SIZE // PARTS), PARTS), TOO_QUICK_TO_TELL / PARTS)

    try:
        # Twice, since a collection of garbage can fall in either size.
        if ratio() > MOST_RATIO and (again := ratio()) > MOST_RATIO:
            return f"{again:.0f} times as long as in parts"
    except Exception as error:
        return repr(error)[:80]
    return ""


def give_up(*_: object) -> None:
    raise TimeoutError(f"over {PATIENCE} s")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--mixtures", type=int, default=10, help="Random joins of three fragments.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    signal.signal(signal.SIGVTALRM, give_up)
    rng = random.Random(options.seed)
    mixtures = ["".join(rng.sample(FRAGMENTS, 3)) for _ in range(options.mixtures)]
    inputs = [(each, frame) for each in FRAGMENTS for frame in FRAMES[: 3 if len(each) < 3 else 1]]
    inputs += [(each, rng.choice(FRAMES)) for each in mixtures]

    checked, failed, skipped = 0, 0, []
    for name, subject in subjects():
        if options.names and not any(wanted in name for wanted in options.names):
            continue
        try:
            subject("Answer: 12")
        except (LookupError, TypeError):
            skipped.append(name)
            continue
        faults = ((each, frame, fault(subject, each, frame)) for each, frame in inputs)
        found = list(islice((each for each in faults if each[2]), MOST_FAULTS))
        for fragment, frame, why in found:
            print(f"{name}: {frame[0]!r} + {fragment!r} * n + {frame[1]!r}: {why}", flush=True)
        checked, failed = checked + 1, failed + bool(found)
    print(f"{checked} readers and metrics, {len(inputs)} inputs each: {failed} at fault.")
    if skipped:
        print(f"Left out, since they need their own benchmark's data: {', '.join(skipped)}.")
    return int(failed > 0 or not checked)


if __name__ == "__main__":
    sys.exit(main())
