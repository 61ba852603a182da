"""What a run would send. Its episodes are played with imagined replies that run to their limit."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from holist.core.candidates import Candidate
from holist.core.evaluation import Evaluation, PlannedItem
from holist.core.models.endpoint import Endpoint, Model
from holist.core.models.messages import TOOL
from holist.core.models.prices import cost_usd
from holist.core.models.requests import Generate, Reply, Request, Window
from holist.core.models.tools import Call
from holist.core.results import Forecast
from holist.episodes.conversation import converse
from holist.episodes.episode import Episodes
from holist.episodes.needs import IMAGINED, MODEL, Address, ModelCall, Need, ToolUse, look_up, play
from holist.runner.planning.plan import Plan
from holist.runner.remote.spending import estimated_tokens, price_of
from holist.runner.settings import Settings
from holist.runner.timing import laps_to_time
from holist.store.store import Store

_ONE_TOKEN = " the"
_TOKENS_IN_A_RESULT = 250
_AGENTS_ASSUMED = (
    "An agent's episode is counted as if it took all of its --max-steps, with results of "
    f"{_TOKENS_IN_A_RESULT} tokens. Most are far shorter; --limit 5 shows how long yours are."
)


def forecast_all(
    candidates: Sequence[Candidate],
    plans: Sequence[Plan],
    store: Store | None,
    settings: Settings,
) -> list[Forecast]:
    """A request that several labels share is counted for the first, since it is sent once."""
    asked: defaultdict[Address, dict[str, Request]] = defaultdict(dict)
    counted: set[str] = set()

    def count(label: str, to: Address, key: str, request: Request) -> None:
        if key not in counted:
            counted.add(key)
            asked[(MODEL, label) if to[0] == MODEL else to][key] = request

    runnable = {name for plan in plans for name in plan.evaluation.agent.get("tools", ())}
    runnable -= {name for plan in plans for name in plan.evaluation.agent.get("final_tools", ())}
    if runnable:
        settings.progress.note(_AGENTS_ASSUMED)

    def answer(label: str, needs: Sequence[Need]) -> list[Any]:
        stored = look_up(store, needs) if store else {}
        for need in needs:
            if isinstance(need, ModelCall):
                count(label, need.to, need.key, need.request)
            if not need.is_met_by(stored.get(need.key, need.lacking)):
                stored[need.key] = _imagined(need, runnable, talks=bool(settings.panel.user))
        return [stored.get(need.key, need.lacking) for need in needs]

    def find_plan(run_id: str) -> tuple[Evaluation, Iterable[PlannedItem]]:
        plan = next(each for each in plans if each.evaluation.run_id == run_id)
        return plan.evaluation, plan.planned

    # Each plan's own turns go first, since a judge of pairs also asks for the rival's.
    for plan in plans:
        label = plan.evaluation.model.label
        for key, request in plan.requests():
            count(label, (MODEL, label), key, request)
        for item, keys in plan.planned if plan.has_conversations else ():
            play(converse(plan.evaluation, item, keys), partial(answer, label))
    for plan in plans:
        if plan.evaluation.has_helpers:
            episodes = Episodes(plan.evaluation, find_plan)
            for item, keys in plan.planned:
                play(episodes.gathering(item, keys), partial(answer, plan.evaluation.model.label))

    timed: set[str] = set()

    def time(needs: Sequence[Need]) -> list[Any]:
        timed.update(need.key for need in needs)
        return answer("", needs)

    for lap in laps_to_time(plans, [each.model for each in candidates], store, settings):
        play(lap.script(), time)

    def forecast(label: str, model: Model, address: Address) -> Forecast:
        answered = store.answered(asked[address]) - timed if store else set()
        found = _forecast(label, model, asked[address], answered, settings.batch)
        if found.cost_usd is not None or (stated := model.info.cost_per_1000) is None:
            return found
        pending = asked[address].keys() - answered
        # The cost is stated by the instance, which may take several requests.
        items = {keys for plan in plans for keys in plan.keys if not pending.isdisjoint(keys)}
        return replace(found, cost_usd=stated * (len(items) or len(pending)) / 1000)

    recorded: Counter[str] = Counter()
    for plan in (each for each in plans if each.evaluation.model.recorded):
        recorded[plan.evaluation.model.label] += sum(bool(item.reply) for item in plan.items)
    roles = reversed(settings.panel.by_role.items())
    helpers = [(role, model) for role, models in roles for model in models]
    return [
        *(Forecast(label, 0, count, 0, 0) for label, count in recorded.items()),
        *(forecast(each.label, each.model, (MODEL, each.label)) for each in candidates),
        *(forecast(f"{role} {m.info.label}", m, (role, m.info.identity)) for role, m in helpers),
    ]


def _imagined(need: Need, runnable: Collection[str], talks: bool) -> object:
    if isinstance(need, ToolUse):
        return {"text": _ONE_TOKEN * _TOKENS_IN_A_RESULT}
    if not isinstance(need, ModelCall):
        return need.lacking
    if not isinstance(request := need.request, Generate):
        return Reply(need.key[:4], notes=(IMAGINED,))
    calls = [Call(each.name) for each in request.prompt.tools if each.name in runnable][:1]
    # Where there is a user to hear it, every second step is a message.
    if talks and request.prompt.later and request.prompt.later[-1].role == TOOL:
        calls = []
    text = need.key[:4] + _ONE_TOKEN * request.max_tokens
    return Reply(text, notes=(IMAGINED,), calls=tuple(calls))


def _forecast(
    label: str,
    model: Model,
    requests: Mapping[str, Request],
    answered: Collection[str],
    batch: bool,
) -> Forecast:
    pending = [request for key, request in requests.items() if key not in answered]
    counts = (label, len(pending), len(answered))
    if not isinstance(model, Endpoint):
        prompts = list(map(model.prompt_tokens, pending))
        outputs = [each.max_tokens if isinstance(each, Generate) else 0 for each in pending]
        longest = zip(prompts, outputs, strict=True)
        replies = (Reply(prompt_tokens=asked, output_tokens=said) for asked, said in longest)
        prices = model.info.prices
        cost = sum(cost_usd(prices, each) or 0.0 for each in replies) if prices else None
        return Forecast(*counts, sum(prompts), sum(outputs), cost)
    asked = [request for request in pending if not isinstance(request, Window)]
    batched = batch and model.batches is not None
    return Forecast(
        *counts,
        prompt_tokens=sum(estimated_tokens(model, each) for each in asked),
        max_output_tokens=sum(map(model.output_limit, asked)),
        cost_usd=sum(price_of(model, each, batched) for each in asked)
        if model.info.prices
        else None,
        billed=model.billed,
        estimated=True,
    )
