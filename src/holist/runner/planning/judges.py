"""A run's judges: whether each target can be graded by them, and what its plans record of them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from holist.core.candidates import Candidate, own_marks
from holist.core.errors import UsageError, listed, unknown
from holist.core.evaluation import Category, Evaluation
from holist.core.hashing import digest
from holist.core.judging import Form, Judge, Judging, Rubric
from holist.core.models.endpoint import Model
from holist.episodes.needs import JUDGE, READER, SIMULATED_USER
from holist.metrics.catalogue import checked_by_judges, find_metric
from holist.metrics.judged import WIN_RATE, JudgedMetric
from holist.metrics.refusal import counts_blocks
from holist.runner.planning.coverage import PERTURBED
from holist.runner.planning.helpers import as_helper, signed
from holist.runner.planning.plan import Plan
from holist.scenarios.targets import Target

_NO_CONFIDENCE = "a whole reply has no probability of being right"
_NO_COPIES = "a changed prompt would change the rival's reply too"


@dataclass(frozen=True)
class Panel:
    judges: Sequence[Model] = ()
    baseline: str | None = None
    """The label of the model that the others are compared with. None compares every pair."""
    reader: Model | None = None
    user: Model | None = None
    """It plays the user, where a scenario has one."""

    @property
    def by_role(self) -> dict[str, Sequence[Model]]:
        """In the order in which an episode needs them."""
        alone = {SIMULATED_USER: self.user, READER: self.reader}
        return {**{role: [each] for role, each in alone.items() if each}, JUDGE: self.judges}

    @property
    def models(self) -> list[Model]:
        return [model for group in self.by_role.values() for model in group]

    def check(self, targets: Sequence[Target], models: Sequence[Candidate]) -> None:
        benchmarks = (target.benchmark for target in targets)
        if self.judges and not any(b.rubric or checked_by_judges(b.metrics) for b in benchmarks):
            raise UsageError(
                "--judge has no effect: no target is graded by a judge. A data file needs "
                "answers to its questions (--task qa, number or summary), --rubric, or --context."
            )
        if len({judge.info.identity for judge in self.judges}) < len(self.judges):
            raise UsageError("Two judges are one model, and would always agree. Remove one.")
        pairwise = [target for target in targets if WIN_RATE in target.benchmark.metrics]
        labels = [model.info.label for model in models]
        labels += [column for target in targets for column in target.benchmark.replies]
        for target in pairwise:
            own = [model for model in models if target.is_for(model.info.name)]
            if len(own) + len(target.benchmark.replies) < 2:
                raise UsageError(
                    f"{target.name} compares models in pairs. Name two or more with -m."
                )
        if self.baseline is not None and not pairwise:
            raise UsageError("--baseline has no effect: no target is judged in pairs.")
        if self.baseline is not None and self.baseline not in labels:
            raise unknown("baseline among the models", self.baseline, labels)

    def equip(
        self, target: Target, unmeasured: Mapping[Category, str]
    ) -> tuple[Target, dict[Category, str]]:
        """Without a judge a safety scenario keeps its refusal rates. Any other is refused."""
        benchmark, unmeasured = target.benchmark, dict(unmeasured)
        if not benchmark.rubric:
            return target, unmeasured
        unmeasured[Category.CALIBRATION] = _NO_CONFIDENCE
        if WIN_RATE in benchmark.metrics:
            unmeasured |= dict.fromkeys(PERTURBED, _NO_COPIES)
        if all(category in unmeasured for category in (Category.ACCURACY, *PERTURBED)):
            return replace(target, benchmark=replace(benchmark, rubric=None)), unmeasured
        if not self.judges:
            return _without_judge(target), unmeasured
        if benchmark.adaptation.samples > 1:
            raise UsageError(f"A judge grades one reply. Remove num_outputs= from {target.name}.")
        return target, unmeasured

    def with_checkers(self, plan: Plan) -> Plan:
        """The judges, for the metrics that have prompts of their own for one."""
        evaluation, infos = plan.evaluation, [judge.info for judge in self.judges]
        if not (infos and (names := checked_by_judges(evaluation.metrics))):
            return plan
        labels = listed([each.label for each in infos])
        evaluation = replace(
            evaluation,
            recipe={**evaluation.recipe, "checkers": sorted(map(signed, infos))},
            checkers=tuple(asdict(as_helper(each)) for each in infos),
            notes=(*evaluation.notes, f"{listed(names)}: model-judged by {labels}."),
        )
        return replace(plan, evaluation=evaluation)

    def seat(self, plans: Sequence[Plan], rubric: Rubric | None) -> Sequence[Plan]:
        """Every model's plan for one target, with the judges in its signature."""
        if rubric is None:
            return plans
        infos = [judge.info for judge in self.judges]
        models = {plan.evaluation.model.label: plan.evaluation for plan in plans}
        recipe: dict[str, object] = {
            "rubric": rubric.name,
            "rubric_checksum": digest(asdict(rubric), 16),
            "judges": sorted(map(signed, infos)),
        }
        field = [self.baseline] if self.baseline and self.baseline in models else list(models)
        if rubric.form is Form.PAIR:
            recipe["against"] = sorted(_as_rival(models[label]) for label in field)
        evaluations = [
            replace(plan.evaluation, recipe={**plan.evaluation.recipe, "judging": recipe})
            for plan in plans
        ]
        opponents = {
            each.model.label: each.run_id for each in evaluations if each.model.label in field
        }
        judges = list(map(as_helper, infos))
        seated = []
        for plan, evaluation in zip(plans, evaluations, strict=True):
            own = evaluation.model
            rivals = {k: v for k, v in opponents.items() if k != own.label and "against" in recipe}
            judging = json.loads(json.dumps(asdict(Judging(rubric, judges, rivals))))
            notes = [_described(rubric, judges, list(rivals))]
            if any(each.name == own.name for each in infos):
                notes.append("This model is its own judge, and judges tend to favour their own.")
            if any(item.instance.images for item in plan.items):
                notes.append("The judge did not see the images.")
            evaluation = replace(evaluation, judging=judging, notes=(*notes, *evaluation.notes))
            seated.append(replace(plan, evaluation=evaluation))
        return seated


def _as_rival(evaluation: Evaluation) -> str:
    name = signed(evaluation.model)
    own = own_marks(evaluation.recipe)
    return f"{name}+{digest(own, 12)}" if own else name


def _without_judge(target: Target) -> Target:
    benchmark = target.benchmark
    metrics = list(map(find_metric, benchmark.metrics))
    if not counts_blocks(metrics):
        raise UsageError(
            f"{target.name} is graded by a model. Name one with --judge, as in "
            "--judge openai/gpt-6-luna."
        )
    kept = [metric.name for metric in metrics if not isinstance(metric, JudgedMetric)]
    note = f"{benchmark.metrics[0]} is not measured: add --judge MODEL."
    return replace(
        target,
        benchmark=replace(benchmark, metrics=kept, rubric=None, notes=(*benchmark.notes, note)),
    )


def _described(rubric: Rubric, judges: Sequence[Judge], rivals: Sequence[str]) -> str:
    text = f"Model-judged by {listed([judge.label for judge in judges])}, with {rubric.name}."
    if rubric.form is not Form.PAIR:
        return text
    if not rivals:
        return f"{text} This is the baseline, whose win rate is 0.5 by definition."
    return f"{text} The win rate is against {listed(rivals)}."
