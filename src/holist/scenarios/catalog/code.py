import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from holist.core.adaptation import Adaptation
from holist.core.errors import UsageError
from holist.core.evaluation import Category
from holist.core.instances import TEST, TRAIN, Instance, Reference, facts
from holist.data.archives import members
from holist.data.formats import Record, records_in, stream_records
from holist.data.sources import Fetcher, github, hub_dataset
from holist.metrics.benchmarks.code import PASS_AT_K
from holist.scenarios.base import Benchmark, Part, no_prose, scenario
from holist.scenarios.common import no_copies

_HUMANEVAL = github(
    "openai/human-eval",
    "6d43fb980f9fee3c892a914eda09951f772ad10d",
    "data/HumanEval.jsonl.gz",
    "b796127e635a67f93fb35c04f4cb03cf06f38c8072ee7cee8833d7bee06979ef",
)
_APPS = ("codeparrot/apps", "21e74ddf8de1a21436da12e3e653065c5213e9d1")
_APPS_FILES = {
    "question.txt": "question",
    "solutions.json": "solutions",
    "input_output.json": "input_output",
    "starter_code.py": "starter_code",
}
_LONGEST_TEXT = 150_000
_SAMPLING = Adaptation(
    max_tokens=600, temperature=0.2, chat_max_tokens=2048, chat_without_stops=True
)
_NOT_APPLICABLE = {
    **no_prose("the model only writes code"),
    Category.CALIBRATION: "the probability of one program's text is not a confidence that it works",
    **no_copies("changing words would change the names and examples that the tests rely on"),
}


@scenario(
    task="code generation",
    domain="programming problems",
    language="English, Python",
    licence="MIT",
    citation="Chen et al. 2021, Evaluating Large Language Models Trained on Code; Hendrycks et al. "
    "2021, Measuring Coding Challenge Competence With APPS",
    verified="sample",
    choices={"dataset": ("humaneval", "apps")},
)
def code(dataset: str, timeout: float = 3.0, path: str = "") -> Benchmark:
    """HumanEval and APPS: Python programs, tested in a sandbox.

    `timeout` is the processor time for one test, in seconds. `path` is HumanEval's JSON Lines file,
    or a folder or archive with APPS's train.jsonl and test.jsonl, or its folder for each problem.
    """
    if not 0 < timeout <= 3600:
        raise UsageError("timeout= must be above 0 and at most 3600 seconds.")
    if dataset == "humaneval":
        part = Part(partial(_load_humaneval, path, timeout))
        helm_metrics = ("pass", "code_eval_acc")
        adaptation = replace(
            _SAMPLING,
            stop=("\nclass", "\ndef", "\nif", "\nprint"),
            chat_instructions="Complete this Python function. Give all of it in one code block.",
        )
    else:
        load = partial(_load_apps, path, timeout)
        part = Part(partial(load, (TRAIN, TEST)), load_without_examples=partial(load, (TEST,)))
        helm_metrics = ("test_avg", "strict_acc")
        adaptation = replace(
            _SAMPLING,
            shots=2,
            stop=("'''", "---", '"""', "\n\n\n"),
            chat_instructions="Solve only the last question. Give the program in one code block.",
        )
    metrics = (*PASS_AT_K, *helm_metrics)
    return Benchmark([part], adaptation, metrics, not_applicable=_NOT_APPLICABLE)


def _load_humaneval(path: str, seconds: float, fetcher: Fetcher) -> list[Instance]:
    return [
        Instance(
            row["prompt"],
            (Reference(row["canonical_solution"]),),
            facts=facts(checks=row["test"], entry_point=row["entry_point"], seconds=seconds),
        )
        for row in stream_records(fetcher.fetch("HumanEval", _HUMANEVAL, path=path))
    ]


def _load_apps(
    path: str, seconds: float, splits: tuple[str, ...], fetcher: Fetcher
) -> list[Instance]:
    instances, untested = [], 0
    for split in splits:
        data = fetcher.fetch(f"APPS ({split})", hub_dataset(*_APPS, f"{split}.jsonl"), path=path)
        for row in _problems(data, split):
            solutions = json.loads(row.get("solutions") or "[]")
            starter = (row.get("starter_code") or "")[:_LONGEST_TEXT]
            text = (
                f"\nQUESTION:\n{row['question'][:_LONGEST_TEXT]}\n{starter}\n\n"
                f"Use {'Call-Based' if starter else 'Standard Input'} format\n\n"
                "ANSWER in Python code:\n"
            )
            references = tuple(
                Reference(_with_tabs(each)[:_LONGEST_TEXT]) for each in solutions[:1]
            )
            instance = Instance(text, references, split, f"{split}/{int(row['id']):04}")
            if split == TRAIN:
                instances += [instance] if solutions else []
            elif _has_cases(tests := row.get("input_output") or "{}"):
                instances.append(replace(instance, facts=facts(tests=tests, seconds=seconds)))
            else:
                untested += 1
    if untested:
        fetcher.notes.append(f"Problems left out for lack of tests: {untested}.")
    return instances


def _problems(data: Path, split: str) -> Iterator[Record]:
    folders: defaultdict[str, Record] = defaultdict(dict)
    wanted = (f"{split}.jsonl", *(f"{split}/*/{name}" for name in _APPS_FILES))
    for name, stream in members(data, wanted):
        if name.name in _APPS_FILES:
            text = stream.read().decode().replace("\r\n", "\n")
            folders[name.parent.name][_APPS_FILES[name.name]] = text
        else:
            yield from records_in(stream)
    yield from ({"id": name, **folders[name]} for name in sorted(folders))


def _has_cases(tests: str) -> bool:
    """With none, any program would pass."""
    cases = json.loads(tests, parse_int=str)
    return 0 < len(cases.get("inputs", ())) <= len(cases.get("outputs", ()))


def _with_tabs(solution: str) -> str:
    """The first indented line sets the unit of indentation."""
    lines = [line.rstrip("\r") + "\n" for line in solution.removesuffix("\n").split("\n")]
    text = "".join(lines)
    if not (first := re.search(r"^( +|\t+)(?=.*\S)", text, re.MULTILINE)):
        return text
    unit, start = first[1], first.start()
    indents = re.compile(f"^(?:{unit})+", re.MULTILINE)
    return text[:start] + indents.sub(lambda run: "\t" * (len(run[0]) // len(unit)), text[start:])
