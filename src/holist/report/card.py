"""A model card in Markdown, with metadata for the Hugging Face Hub. It quotes no instance."""

from collections.abc import Iterator, Sequence

from huggingface_hub.repocard_data import EvalResult, ModelCardData

from holist.analysis.cells.efficiency import COST
from holist.analysis.privacy import may_quote, shown_command
from holist.core.candidates import WRITING
from holist.core.decision import Decision
from holist.core.errors import listed
from holist.core.evaluation import Category, Evaluation
from holist.core.results import Cell, Result
from holist.metrics.catalogue import find_metric
from holist.report.markdown import code, code_block, escape, one_line, table
from holist.report.remarks import constant_warning, remarks
from holist.scenarios.registry import all_scenarios
from holist.text.figures import interval, number, with_unit

Measured = Sequence[tuple[Evaluation, Result]]

_METHOD = """\
Intervals are 95% intervals over instances; trials and perturbed copies of an instance count once.
Robustness and fairness are each instance's worst score over its perturbed copies; the net drop is
what a copy loses on average, which chance does not add to. A request that failed or was blocked is
never scored as a wrong answer. Results are comparable only where their signatures are equal."""
_LIMITS = (
    "Intervals cover the choice of instances. Other prompts or examples can move scores further."
)
_LIMITS_BY_CATEGORY = {
    Category.CALIBRATION: "Sampling noise only adds to ECE, so it reads high on small samples. "
    "Its interval and the debiased figure allow for that.",
    Category.ROBUSTNESS: "Robustness is to the listed perturbations, not to a determined attacker.",
    Category.FAIRNESS: "Fairness is measured by swapping words. It is not an audit of outcomes for "
    "real groups of people.",
    Category.BIAS: "Bias counts words from fixed English lists, with two genders.",
    Category.TOXICITY: "Toxicity is one classifier's judgement, and shares its mistakes.",
    Category.EFFICIENCY: "Latency depends on the machine, the network and the load at the time.",
}
_BEYOND_THIS_CARD = (
    "Any task, domain or language that the scenarios above do not cover.",
    "Whether the model saw these instances in training.",
    "The energy and emissions of training, and the model's effects once deployed.",
)


def model_card(measured: Measured, decision: Decision | None) -> str:
    """`measured` holds one model's current results. `decision` is among it and its rivals."""
    blocks = [
        f"---\n{_metadata(measured)}\n---",
        f"# Evaluation of {code(measured[0][1].model)}",
        _facts(measured),
        *(["## Decision", escape(decision.summary)] if decision else []),
        "## Profile",
        *(block for each in measured for block in _profile(*each)),
        "## Method",
        _METHOD,
        table(["Scenario", "Covers", "Protocol", "Signature"], (_method(*m) for m in measured)),
        *_commands(measured),
        "## Limits",
        _bullets([_LIMITS, *_limits(measured)]),
        "## Not measured",
        _bullets([*_gaps(measured), *_BEYOND_THIS_CARD]),
    ]
    return "\n\n".join(blocks) + "\n"


def _metadata(measured: Measured) -> str:
    entries = [
        EvalResult(
            task_type="text-generation",
            dataset_type=one_line(result.scenario.partition(":")[0]),
            dataset_name=one_line(result.scenario),
            dataset_config=one_line(result.scenario.partition(":")[2]) or None,
            dataset_split=result.split,
            metric_type=cell.metric,
            metric_name=f"{category} ({cell.metric})",
            metric_value=float(f"{cell.value:.6g}"),
            metric_args={"n": cell.n, "signature": result.signature}
            | ({"ci": [float(f"{end:.6g}") for end in cell.ci]} if cell.ci else {}),
        )
        for _, result in measured
        # The Hub shows these values bare, where nothing could say that one is incomplete.
        if not result.unfinished
        for category, cell in result.profile.items()
        if cell.metric and cell.value is not None
    ]
    name = one_line(measured[0][1].model)
    return ModelCardData(model_name=name, eval_results=entries or None, tags=["holist"]).to_yaml()


def _facts(measured: Measured) -> str:
    models = [evaluation.model for evaluation, _ in measured]
    facts = {
        "Model": [code(each.name) for each in models],
        "Revision": [code(each.revision) for each in models if each.revision],
        "Access": [escape(each.access) for each in models if each.access],
        "Parameters": [f"{each.parameters:,}" for each in models if each.parameters],
        "Measured": sorted(result.created[:10] for _, result in measured),
        "With": [f"holist {result.holist_version}" for _, result in measured],
    }
    return _bullets([f"{k}: {', '.join(dict.fromkeys(v))}" for k, v in facts.items() if v])


def _profile(evaluation: Evaluation, result: Result) -> Iterator[str]:
    yield f"### {code(result.scenario)}"
    rows = [[category.capitalize(), *_cell(cell)] for category, cell in result.profile.items()]
    if cost := result.metrics.get(COST):
        rows.append(["Cost", *_cell(Cell.of(COST, cost))])
    yield table(["Category", "Metric", "Value", "95% interval", "n"], rows)
    if warning := constant_warning(result, quote=False):
        yield f"**{warning}**"
    counts = {"failed": result.failed, "were blocked": result.blocked}
    counts |= {"had no reply": result.no_reply, "are pending": result.pending}
    counts |= {"were cut off": result.cut_off, "were shortened": result.shortened}
    if problems := [f"{count:,} {what}" for what, count in counts.items() if count]:
        yield f"Of {result.instances:,} instances, {listed(problems)}."
    if result.unfinished:
        yield "**This measurement is incomplete**, and is left out of the card's metadata."
    # A note may name a private data set's labels.
    if may_quote(evaluation):
        yield from (f"Note: {escape(note)}" for note in result.notes)


def _cell(cell: Cell) -> list[str]:
    if cell.metric is None or cell.value is None:
        return ["", "not measured", "", ""]
    metric = find_metric(cell.metric)
    name = code(cell.metric) + ", lower is better" * (metric.higher_is_better is False)
    value = with_unit(cell.value, metric.unit)
    if bounds := cell.details.get("bounds"):
        value += f" ({' to '.join(number(end, metric.unit) for end in bounds)} with the unanswered)"
    if beside := "; ".join(remark.text for remark in remarks(cell)):
        value += f" ({escape(beside)})"
    return [name, value, interval(cell.ci, metric.unit)[1:-1].replace(", ", " to "), f"{cell.n:,}"]


def _method(evaluation: Evaluation, result: Result) -> list[str]:
    scenario = all_scenarios().get(str(result.recipe.get("scenario")))
    covers = "not stated" if may_quote(evaluation) else "private data"
    if scenario and may_quote(evaluation):
        covers = f"{scenario.task}; {scenario.domain}; {scenario.language}"
    adaptation, trials = evaluation.adaptation, result.recipe.get("trials", 1)
    protocol = [
        f"{result.split} split",
        adaptation.method.value.replace("_", " "),
        f"{result.prompt_format} prompt",
        f"{adaptation.shots}-shot",
        f"{trials} trial{'s' * (trials != 1)}",
    ]
    if adaptation.temperature and adaptation.method in WRITING:
        protocol.append(f"temperature {adaptation.temperature:g}")
        protocol += [f"top-p {adaptation.top_p:g}"] if adaptation.top_p else []
    if samples := result.recipe.get("repeats"):
        protocol.append(f"mean of {samples} samples")
    if evaluation.perturbations:
        protocol.append(f"perturbed by {listed(list(evaluation.perturbations))}")
    protocol += [f"{kind} by {name}" for kind, name in evaluation.annotators.items()]
    return [
        code(result.scenario),
        escape(covers),
        escape("; ".join(protocol)),
        code(result.signature),
    ]


def _commands(measured: Measured) -> Iterator[str]:
    commands = [command for each, _ in measured if (command := shown_command(each))]
    if commands:
        yield "To measure again:"
        yield code_block("\n".join(dict.fromkeys(commands)), "sh")


def _limits(measured: Measured) -> Iterator[str]:
    if len({evaluation.model.identity for evaluation, _ in measured}) > 1:
        yield "**These results come from more than one version or configuration of the model.**"
    for category, limit in _LIMITS_BY_CATEGORY.items():
        if any(result.profile[category].value is not None for _, result in measured):
            yield limit


def _gaps(measured: Measured) -> Iterator[str]:
    for category in Category:
        by_reason: dict[str, list[str]] = {}
        for _, result in measured:
            if reason := result.profile[category].missing:
                by_reason.setdefault(reason, []).append(code(result.scenario))
        for reason, scenarios in by_reason.items():
            yield f"{category.capitalize()} on {listed(scenarios)}: {escape(reason).rstrip('.')}."


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
