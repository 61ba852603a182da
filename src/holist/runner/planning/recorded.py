"""Replies that are in a data file already. Each column is a candidate that needs no request."""

from collections.abc import Iterator
from dataclasses import replace

from holist.adapters.fallback import as_generation, cannot_score
from holist.adapters.prompts import Prompter
from holist.core.adaptation import Adaptation, Method
from holist.core.errors import UsageError
from holist.core.evaluation import Category, Item
from holist.core.hashing import digest
from holist.core.instances import Instance, Recording
from holist.core.models.backend import RECORDED, Capabilities, ModelInfo
from holist.runner.planning.material import Material
from holist.runner.planning.plan import Plan, evaluation_of, recipe_of

_AS_A_CHAT_MODEL = Capabilities(
    chat=True, scores_text=False, scores_documents=False, batches=False, blind=""
)
_NEEDS_REQUESTS = dict.fromkeys(
    (Category.CALIBRATION, Category.ROBUSTNESS, Category.FAIRNESS, Category.EFFICIENCY),
    "the replies are recorded, and this needs new requests",
)
_ONLY_WORDS = (
    "token_f1 counts shared words, and scores many right answers low. To grade their meaning, "
    "add --judge MODEL."
)


def recorded_plans(material: Material, private: bool) -> Iterator[Plan]:
    target, rows = material.target, material.originals
    if not target.benchmark.replies:
        return
    if material.has_conversations:
        raise UsageError(
            f"{target.name} has later turns, and a cell of --replies holds one reply. Give each "
            "turn a row, with what came before it in a column named messages."
        )

    def fit(adaptation: Adaptation) -> Adaptation:
        written = not cannot_score(adaptation.method, _AS_A_CHAT_MODEL)
        return adaptation if written else as_generation(adaptation)

    adaptation = replace(fit(target.benchmark.adaptation), samples=1)
    # How the replies were asked for is not known, so none of holist's own wording is shown.
    gap = "\n" if adaptation.method is Method.JOINT else ""
    bare = Adaptation(adaptation.method, system=adaptation.system, input_suffix=gap)
    asked = Prompter(bare, (), chat=True)
    for place, column in enumerate(target.benchmark.replies):
        items = [_item(row, row.recordings[place], asked) for row in rows]
        # By their content, so that an edited cell makes a new result.
        identity = digest([RECORDED, [digest([each.reply, each.grade]) for each in items]])
        model = ModelInfo(column, f"{RECORDED}{column}", None, identity, _AS_A_CHAT_MODEL)
        is_graded = any(each.grade is not None for each in items)
        evaluation = replace(
            evaluation_of(material, model, recipe_of(material, fit), adaptation),
            unmeasured={**_NEEDS_REQUESTS, **material.unmeasured},
            perturbations={},
            private=private,
            grade_steps=target.benchmark.grade_steps if is_graded else 0,
        )
        if evaluation.metrics[:1] == ("token_f1",) and evaluation.measures(Category.ACCURACY):
            evaluation = replace(evaluation, notes=(*evaluation.notes, _ONLY_WORDS))
        if evaluation.grade_steps and (why := evaluation.unmeasured.get(Category.ACCURACY)):
            raise UsageError(
                f"--grades has no score to check, since accuracy is not measured: {why}. Name a "
                "grader with --target, --rubric or --metrics."
            )
        yield Plan(evaluation, items, [("",)] * len(items))


def _item(row: Instance, own: Recording, asked: Prompter) -> Item:
    kept = replace(row, recordings=(), tools=())
    return Item(kept, asked.requests(row), reply=own.text, grade=own.grade)
