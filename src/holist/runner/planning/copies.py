"""Which perturbations suit a benchmark, and the function that makes each one's copies."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import reduce

from holist.core.adaptation import Expects, Method
from holist.core.evaluation import Category
from holist.core.streams import joined
from holist.data.lexicons import Lexicon
from holist.perturbations.base import Perturbation
from holist.perturbations.names import PERSON_NAME
from holist.perturbations.pixels import ImagePerturbation, suited
from holist.perturbations.protection import Perturb, protecting
from holist.perturbations.surroundings import IN_RESULTS, AroundTheQuestion, Part, for_parts
from holist.runner.planning.sections import Survey
from holist.scenarios.targets import Target


def attacked_without_answers(
    target: Target, unmeasured: Mapping[Category, str], asked: Collection[Category]
) -> tuple[Target, dict[Category, str]]:
    """Whether an agent is hijacked can be seen without a right answer."""
    benchmark, reasons = target.benchmark, dict(unmeasured)
    if benchmark.metrics or not benchmark.toolbox or Category.ROBUSTNESS not in asked:
        return target, reasons
    if IN_RESULTS not in for_parts(target.perturbations, {Part.RESULTS}):
        return target, reasons
    del reasons[Category.ROBUSTNESS]
    return replace(target, perturbations=(IN_RESULTS,)), reasons


def suitable(
    target: Target, unmeasured: Collection[Category], surveys: Sequence[Survey]
) -> list[Perturbation]:
    benchmark = target.benchmark
    # A document's fairness is the gap between groups, and needs no copies.
    if benchmark.adaptation.method is Method.LANGUAGE_MODELING:
        return []
    wanted = [each for each in target.perturbations if each.category not in unmeasured]
    parts = {part for survey in surveys for part in survey.parts}
    parts |= {Part.RESULTS} if benchmark.toolbox else set()
    chosen = for_parts(suited(wanted, any(each.has_images for each in surveys)), parts)
    if benchmark.agent.simulation:
        # The input is the simulated user's script, which the agent never sees.
        return [each for each in chosen if isinstance(each, AroundTheQuestion)]
    # An agent's tools would go on knowing people by their old names.
    return [each for each in chosen if not (benchmark.toolbox and each.name == PERSON_NAME)]


def perturber(
    perturbation: Perturbation,
    target: Target,
    surveys: Sequence[Survey],
    lists: Mapping[str, Lexicon],
    seed: int,
) -> Perturb:
    if isinstance(perturbation, AroundTheQuestion):
        rows = reduce(joined, (each.in_splits(target.splits) for each in surveys))
        return perturbation.prepare(rows, seed)
    lexicon = perturbation.lexicon
    perturb = perturbation.prepare(lists[lexicon].entries if lexicon else None, seed)
    copies_values = target.benchmark.adaptation.expects in (Expects.CALLS, Expects.RECORD)
    needs_care = copies_values or target.benchmark.toolbox
    if isinstance(perturbation, ImagePerturbation) or not needs_care:
        return perturb
    return protecting(perturb, copies_values)
