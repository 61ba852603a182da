"""holist's verdicts on tool calls against BFCL's own.

.venv/bin/python benchmarks/bfcl_agreement.py [--gorilla DIR]

The tests' mirror has three models' replies with their official verdicts. They are served again by
an endpoint and scored by bfcl_match, then by call_match as if BFCL were a user's file. With a
checkout of ShishirPatil/gorilla, its checker and bfcl_match also both score altered answers, which
is the only evidence for Java and JavaScript.
"""

import argparse
import json
import random
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import product
from pathlib import Path
from types import SimpleNamespace

from measure import ROOT

from holist.core.evaluation import Answer
from holist.core.models.requests import Generate, Preamble, Prompt, Reply
from holist.core.models.tools import Call
from holist.metrics.base import Attempt
from holist.metrics.calls.values import Schema, same_value
from holist.metrics.catalogue import find_metric
from holist.scenarios.catalog.bfcl import CATEGORIES
from holist.scenarios.common import accepting

sys.path.append(str(ROOT / "tests"))
from support.bfcl import RUNS, instances, recorded, replay
from support.samples import json_lines, mirrored

ALTERATIONS = 12


def score(metric: str, instance, calls: list[dict]) -> bool:
    made = (
        Call(c["name"], a if isinstance(a := c["arguments"], str) else json.dumps(a)) for c in calls
    )
    request = Generate(Prompt("", preamble=Preamble(tools=instance.tools)), 1)
    attempt = Attempt(
        instance, [Answer("", (), ())], [Reply(calls=tuple(made))], requests=[request]
    )
    return bool(find_metric(metric).measure(attempt))


def nearest(allowed: list, given, schema: Schema):
    """The allowed value that call_match would take `given` for, or else the first."""
    forms = [None if each == "" else _spelt_out(each, given, schema) for each in allowed]
    # A key that names no value stands for the default.
    meant = [schema.part.get("default") if each is None else each for each in forms]
    given = schema.part.get("default") if given is None else given
    same = (form for form, v in zip(forms, meant, strict=True) if same_value(v, given, schema))
    return next(same, forms[0] if forms else None)


def _spelt_out(value, given, schema: Schema):
    if isinstance(value, dict) and all(isinstance(each, list) for each in value.values()):
        given = given if isinstance(given, dict) else {}
        return {k: nearest(each, given.get(k), schema.member(k)) for k, each in value.items()}
    if isinstance(value, list) and isinstance(given, list) and len(value) == len(given):
        return [_spelt_out(*pair, schema.item) for pair in zip(value, given, strict=True)]
    return value


def as_a_user_s_row(instance, calls: list[dict]):
    """With the allowed answers that could match as its references: there can be millions in all."""
    schemas = {tool.name: Schema.of(json.loads(tool.parameters)) for tool in instance.tools}
    options = []
    for name, allowed in (pair for each in instance.fact("allowed") for pair in each.items()):
        given = [call["arguments"] for call in calls if call["name"] == name] or [{}]
        forms = [{"name": name, "arguments": _spelt_out(allowed, g, schemas[name])} for g in given]
        met = {json.dumps(form): form for form in forms if _is_met(form, instance, calls)}
        options.append(list(met.values()) or forms[:1])
    return replace(instance, references=accepting(*map(json.dumps, product(*options))))


def _is_met(expected: dict, instance, calls: list[dict]) -> bool:
    row = replace(instance, references=accepting(json.dumps([expected])))
    return any(score("call_match", row, [call]) for call in calls)


def recorded_replies() -> bool:
    folder, total = Path(tempfile.mkdtemp(prefix="holist-benchmark-")), Counter()
    print("| Model | Category | Replies | bfcl_match differs |\n|---|---|---|---|")
    for number, (model, category) in enumerate(RUNS):
        run = recorded(model, category, folder / f"data-{number}")
        _, rows = replay(run, folder / f"out-{number}")
        differ = sum(row["scores"]["bfcl_match"] != run.right[row["instance_id"]] for row in rows)
        print(f"| {model} | {category} | {len(rows)} | {differ} |", flush=True)
        total.update(replies=len(rows), differ=differ)
        made = {row["instance_id"]: row["findings"]["bfcl_match"]["made"] for row in rows}
        for each in instances(run.entry) if category != "live_relevance" else ():
            calls = made[each.id]
            for key, row in (("one", each), ("every", as_a_user_s_row(each, calls))):
                total[key, run.right[each.id], score("call_match", row, calls)] += 1
    print(f"\n{total['differ']} of {total['replies']:,} verdicts differ.\n")
    print("| call_match's key | Same | Stricter | Laxer |\n|---|---|---|---|")
    for key in ("one", "every"):
        same = total[key, True, True] + total[key, False, False]
        stricter, laxer = total[key, True, False], total[key, False, True]
        print(f"| {key} allowed answer | {same} | {stricter} | {laxer} |")
    return total["differ"] <= total["replies"] / 1000


def altered(value, rng: random.Random):
    others = [None, "", [], {}, 0, 1, True, False, str(value), [value]]
    if isinstance(value, str):
        others += [
            value.upper(),
            f"{value}.",
            value.replace(" ", "_"),
            f"{value}!",
            repr(value),
        ] * 2
    elif isinstance(value, int | float):
        others += [float(value), int(value), -value, value + 1] * 2
    elif value and isinstance(value, list):
        others += [value[::-1], value[1:], *[[altered(value[0], rng), *value[1:]]] * 10]
    elif value and isinstance(value, dict):
        key = rng.choice(list(value))
        others += [value | {"z": 1}, *[value | {key: altered(value[key], rng)}] * 10]
    return rng.choice(others)


def as_source(value) -> list:
    """Ways in which a model might write it in Java or JavaScript, right and wrong."""
    if isinstance(value, dict):
        value = {k: v[0] if isinstance(v, list) else v for k, v in value.items()}
    text = json.dumps(value)
    forms = [value, str(value), json.dumps(value, indent=2), *(text + end for end in " Lfnd"), text]
    forms += [text.replace(*each) for each in (('"', "'"), ('"', ""), (".0", ""), (" ", ""))]
    if isinstance(value, list):
        for items in (map(json.dumps, value), map(str, value), (f"{v}L" for v in value)):
            items = list(items)
            listed, adds = ", ".join(items), " ".join(f"add({each});" for each in items)
            forms += [f"new T[]{{{listed}}}", f"new T[] {{ {listed}, }}", f"new Array({listed})"]
            forms += [f"new ArrayList<>({way}({listed}))" for way in ("Arrays.asList", "List.of")]
            forms += [f"new ArrayList<T>() {{{{\n{adds}\n}}}}", f"[{listed},]", f"[[{listed}]]"]
    if isinstance(value, dict):
        puts = "\n".join(f"put({json.dumps(k)}, {json.dumps(v)});" for k, v in value.items())
        forms += ["{}", "new HashMap<>()", f"new HashMap<String, Object>() {{{{ {puts} }}}}"]
    return forms


def altered_answers(instance, rng: random.Random):
    yield (answer := json.loads(instance.answers[0]))
    for place, each in enumerate(instance.fact("allowed")):
        ((name, allowed),) = each.items()
        given, others = answer[place]["arguments"], answer[:place] + answer[place + 1 :]
        if instance.fact("language") == "Python":
            keys = rng.choices(list(allowed), k=ALTERATIONS) if allowed else []
            changes = [{key: altered(given.get(key), rng)} for key in keys]
            changes += [{k: v} for k, values in allowed.items() for v in values]
        else:
            changes = [
                {k: c} for k, values in allowed.items() for v in values for c in as_source(v)
            ]
        fewer = [{k: v for k, v in given.items() if k != key} for key in given]
        for arguments in (*fewer, *(given | change for change in changes)):
            yield [*others, {"name": name, "arguments": arguments}]


def official_checker(gorilla: Path) -> bool:
    sys.path.append(str(gorilla / "berkeley-function-call-leaderboard"))
    # That module imports every provider's SDK, and the checker wants one setting of it.
    models = defaultdict(lambda: SimpleNamespace(underscore_to_dot=False))
    sys.modules["bfcl_eval.constants.model_config"] = SimpleNamespace(MODEL_CONFIG_MAPPING=models)
    from bfcl_eval.constants.enums import Language
    from bfcl_eval.eval_checker.ast_eval.ast_checker import ast_checker

    rng, agreed = random.Random(0), True
    print("\n| Category | Altered answers | Accepted | Differ | Checker raised |")
    print("|---|---|---|---|---|")
    for category in (each for each in CATEGORIES if "relevance" not in each):
        counts = Counter()
        rows = json_lines(mirrored(f"ShishirPatil/**/data/BFCL_v4_{category}.json"))
        for row, each in zip(rows, instances(f"bfcl:category={category}"), strict=True):
            rest = each.fact("allowed"), Language[each.fact("language").upper()], category, ""
            for calls in altered_answers(each, rng):
                output = [{call["name"]: call["arguments"]} for call in calls]
                try:
                    theirs = ast_checker(row["function"], output, *rest)["valid"]
                except (AttributeError, TypeError):
                    counts.update(raised=1)
                    continue
                differs = theirs != score("bfcl_match", each, calls)
                counts.update(all=1, accepted=int(theirs), differ=int(differs))
        figures = (str(counts[key]) for key in ("all", "accepted", "differ", "raised"))
        print(f"| {category} | {' | '.join(figures)} |", flush=True)
        agreed &= counts["differ"] <= counts["all"] / 1000
    return agreed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gorilla", type=Path)
    gorilla = parser.parse_args().gorilla
    if not all([recorded_replies(), not gorilla or official_checker(gorilla)]):
        sys.exit("More than one verdict in a thousand differs.")


if __name__ == "__main__":
    main()
