"""A gate's result for people, for CI servers and for monitoring."""

from collections import Counter
from collections.abc import Callable
from itertools import groupby
from xml.etree import ElementTree

from rich.console import Console

from holist.analysis.gating.checks import Check, GateResult, Ruling
from holist.core.results import Estimate
from holist.metrics.catalogue import find_metric
from holist.report import markdown
from holist.report.console import plain, printable
from holist.report.decisions import make_table, print_decision
from holist.text.figures import with_interval, with_unit

_HEADINGS = ("Result", "Rule", "Scenario", "Model", "Measured", "Why")
_COLOURS = {Ruling.PASS: "green", Ruling.FAIL: "bold red", Ruling.INCONCLUSIVE: "yellow"}
_NOT_IN_XML = str.maketrans({"\ufffe": "\\ufffe", "\uffff": "\\uffff"})
_MOST_QUOTED = 5
_ROUNDS_TO_SOMETHING = 0.001
_IN_A_LABEL = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})


def summary(result: GateResult) -> str:
    counts = Counter(map(_status, result.checks))
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    return f"The gate {'passed' if result.passed else 'failed'}: {tally}."


def failures(result: GateResult) -> list[str]:
    """A sentence for each check that did not pass, with how far it is from passing."""
    sentences = []
    for check in (each for each in result.checks if not each.passed):
        _, rule, scenario, model, measured, why = _row(check)
        verb = "failed" if check.status is Ruling.FAIL else "is inconclusive"
        where = f" for {model} on {scenario}" if model else ""
        found = "; ".join(filter(None, [measured, why]))
        sentences.append(f"Rule {check.number} ({rule}) {verb}{_by(check)}{where}: {found}")
    return [printable(each).removesuffix(".") + "." for each in sentences]


def in_one_line(result: GateResult) -> str:
    """pytest quotes this when an assertion fails, and cuts out the middle of a long one."""
    found = failures(result)
    more = [f"And {len(found) - _MOST_QUOTED} more."] * (len(found) > _MOST_QUOTED)
    return " ".join([*found[:_MOST_QUOTED], *more]) or summary(result)


def print_gate(result: GateResult, console: Console) -> None:
    for (number, title), checks in groupby(result.checks, lambda c: (c.number, c.rule.title)):
        console.print(plain(f"Rule {number}: {title}", "bold"))
        table = make_table("result", "scenario", "model", "measured")
        for check in checks:
            status, _, scenario, model, measured, why = _row(check)
            found = plain(f"{measured}\n".lstrip()) + plain(why, "dim")
            colour = _COLOURS[check.status]
            table.add_row(plain(status, colour), plain(scenario), plain(model), found)
        console.print(table)
        console.print()
    if result.decision:
        print_decision(result.decision, console)
        console.print()
    for warning in result.warnings:
        console.print(plain(warning, "yellow"), soft_wrap=True)
    console.print(plain(summary(result), "bold green" if result.passed else "bold red"))


def as_markdown(result: GateResult) -> str:
    rows = []
    for check in sorted(result.checks, key=lambda check: check.passed):
        status, rule, scenario, model, measured, why = _row(check)
        names = markdown.code(scenario), markdown.code(model)
        status = status if check.passed else f"**{status}**"
        rows.append([status, markdown.escape(rule), *names, *map(markdown.escape, (measured, why))])
    blocks = [f"### {summary(result)}", markdown.table(_HEADINGS, rows)]
    blocks += [f"Warning: {markdown.escape(warning)}" for warning in result.warnings]
    if result.decision:
        blocks.append(f"**Decision.** {markdown.escape(result.decision.summary)}")
    return "\n\n".join(blocks) + "\n"


def as_junit(result: GateResult) -> str:
    """An allowed inconclusive check is a skipped test."""
    kinds = [
        None if check.status is Ruling.PASS else "skipped" if check.passed else "failure"
        for check in result.checks
    ]
    counts = {"tests": len(kinds), "failures": kinds.count("failure"), "errors": 0}
    totals = {name: str(count) for name, count in counts.items()}
    root = ElementTree.Element("testsuites", totals)
    skipped = str(kinds.count("skipped"))
    suite = ElementTree.SubElement(root, "testsuite", totals, name="holist gate", skipped=skipped)
    for check, kind in zip(result.checks, kinds, strict=True):
        _, rule, scenario, model, measured, why = map(_xml_text, _row(check))
        name = f"{check.number}. {rule}" + (f" [{model}]" if model else "")
        case = ElementTree.SubElement(suite, "testcase", classname=scenario or "policy", name=name)
        message = "; ".join(filter(None, [measured, why]))
        if kind:
            ElementTree.SubElement(case, kind, message=message, type=check.status.value)
        else:
            ElementTree.SubElement(case, "system-out").text = message
    if result.warnings:
        ElementTree.SubElement(suite, "system-err").text = _xml_text("\n".join(result.warnings))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def as_prometheus(result: GateResult) -> str:
    """What was not measured has no sample, so that no graph shows it as 0."""
    checks = [(_labels(check), check) for check in result.checks]
    estimates = [(labels, check.estimate) for labels, check in checks if check.estimate]
    gauges: dict[tuple[str, str], list[tuple[str, float]]] = {
        ("passed", "1 if every check passed."): [("", int(result.passed))],
        ("check_passed", "1 if the check passed, or was inconclusive where that is allowed."): [
            (labels, int(check.passed)) for labels, check in checks
        ],
        ("check_inconclusive", "1 if there were too few instances to tell."): [
            (labels, int(check.status is Ruling.INCONCLUSIVE)) for labels, check in checks
        ],
        ("check_value", "The metric, or how much worse it is than the baseline's."): [
            (labels, each.value) for labels, each in estimates
        ],
        ("check_low", "The lower end of that value's 95% interval."): [
            (labels, each.ci[0]) for labels, each in estimates if each.ci
        ],
        ("check_high", "The upper end of that value's 95% interval."): [
            (labels, each.ci[1]) for labels, each in estimates if each.ci
        ],
    }
    lines = []
    for (name, meaning), samples in gauges.items():
        lines += [f"# HELP holist_gate_{name} {meaning}", f"# TYPE holist_gate_{name} gauge"]
        lines += [f"holist_gate_{name}{labels} {value}" for labels, value in samples]
    return "\n".join(lines) + "\n"


FORMATS: dict[str, Callable[[GateResult], str]] = {
    "json": lambda result: result.to_json() + "\n",
    "markdown": as_markdown,
    "junit": as_junit,
    "prometheus": as_prometheus,
}
SUFFIXES = {".json": "json", ".md": "markdown", ".xml": "junit", ".prom": "prometheus"}


def _status(check: Check) -> str:
    allowed = check.status is Ruling.INCONCLUSIVE and check.passed
    return check.status.value + " (allowed)" * allowed


def _by(check: Check) -> str:
    """How far the value is beyond the limit."""
    if check.status is not Ruling.FAIL or not (check.estimate and check.metric):
        return ""
    rule, value = check.rule, check.estimate.value
    excesses = [value - most for most in (rule.max, rule.max_drop) if most is not None]
    excesses += [] if rule.min is None else [rule.min - value]
    excess, unit = max(excesses), find_metric(check.metric).unit
    return f" by {with_unit(excess, unit) if excess >= _ROUNDS_TO_SOMETHING else f'{excess:.2g}'}"


def _row(check: Check) -> tuple[str, ...]:
    measured = ""
    if check.estimate and check.metric:
        what, found = check.metric, check.estimate
        if check.baseline is not None and found.value < 0:
            what += " better by"
            found = Estimate(-found.value, found.ci and (-found.ci[1], -found.ci[0]), found.n)
        elif check.baseline is not None:
            what += " worse by"
        estimate = with_interval(found, find_metric(check.metric).unit)
        measured = f"{what} {estimate} n={check.estimate.n:,}"
    subject = check.scenario or "", check.model or ""
    return _status(check), check.rule.title, *subject, measured, check.reason


def _xml_text(text: str) -> str:
    return printable(text).translate(_NOT_IN_XML)


def _labels(check: Check) -> str:
    labels = {
        "rule": str(check.number),
        "metric": check.rule.metric,
        "scenario": check.scenario or "",
        "model": check.model or "",
    }
    pairs = (f'{name}="{printable(text).translate(_IN_A_LABEL)}"' for name, text in labels.items())
    return f"{{{','.join(pairs)}}}"
