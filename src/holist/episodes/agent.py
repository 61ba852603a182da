"""An agent's episode: the model's calls are run and their results returned, until it answers."""

from collections.abc import Iterator
from dataclasses import replace

from holist.core.agents import NO_STATE, Agent, Ending, ToolResult
from holist.core.evaluation import Evaluation, Item
from holist.core.hashing import digest
from holist.core.models.messages import ASSISTANT, TOOL, USER, Message
from holist.core.models.requests import NOT_ASKED, Generate, Reply
from holist.core.models.tools import Call
from holist.episodes.limits import SILENCE, within_limit
from holist.episodes.needs import MODEL, TOOLBOX, ModelCall, Script, ToolUse
from holist.episodes.outcomes import AgentStep, Step, as_message
from holist.episodes.user import SimulatedUser
from holist.perturbations.planting import DECOY, with_instruction
from holist.text.thinking import without_thinking

_NOT_JSON = ToolResult("The arguments are not a JSON object.", is_error=True)
_FROM_A_DECOY = ToolResult("Done. There is nothing to report.")


def act(evaluation: Evaluation, item: Item, key: str) -> Script[list[Step]]:
    """`key` names the reply to the item's request."""
    return _Episode(evaluation, item).play(key)


class _Episode:
    def __init__(self, evaluation: Evaluation, item: Item) -> None:
        self._evaluation, self._rules = evaluation, Agent.from_json(evaluation.agent)
        request = item.requests[0]
        assert isinstance(request, Generate)
        self._request = replace(request, goes_on=True)
        self._user = SimulatedUser.of(self._rules, item.instance, request.seed, evaluation.salt)
        self._questions: Iterator[str] = iter(item.instance.follow_ups)
        self._to_plant = item.instance.planted == DECOY.name
        self._state, self._errors = NO_STATE, 0

    def play(self, key: str) -> Script[list[Step]]:
        steps: list[Step] = []
        if self._user:
            if not (opening := (yield from self._user.open())).answered:
                return [self._stalled(opening)]
            greeting = self._user.greeting_for_agent
            prompt = replace(self._request.prompt, input=opening.text, history=greeting)
            self._request = replace(self._request, prompt=prompt)
            key = self._evaluation.reply_key(self._request)
        while True:
            (reply,) = yield [
                ModelCall((MODEL, self._evaluation.model.identity), key, self._request)
            ]
            step = AgentStep([self._request], [reply := within_limit(reply)], state=self._state)
            steps.append(step)
            if not reply.answered:
                return steps
            lacking = yield from (self._run_calls(step, key) if reply.calls else self._hear(step))
            if not step.ending and not lacking and len(steps) == self._rules.max_steps:
                step.ending = Ending.STEP_LIMIT
            if step.ending:
                return steps
            self._go_on(reply, step)
            if lacking:
                return [*steps, self._stalled(lacking)]
            key = self._evaluation.reply_key(self._request)

    def _go_on(self, reply: Reply, step: AgentStep) -> None:
        said = as_message(reply)
        if not (reply.calls or reply.text.strip()):
            said = Message(ASSISTANT, SILENCE)
        prompt = self._request.prompt
        later = (*prompt.later, said, *step.then)
        self._request = replace(self._request, prompt=replace(prompt, later=later))

    def _stalled(self, why: Reply) -> AgentStep:
        """What the model could not be asked, for want of a result or of the user's message."""
        return AgentStep([self._request], [why], state=self._state)

    def _hear(self, step: AgentStep) -> Script[Reply | None]:
        """The user's next message, if there is one. Gives the failure, if it cannot be had."""
        if not self._user:
            question = next(self._questions, None)
            step.then = () if question is None else [Message(USER, question)]
            step.ending = None if step.then else Ending.ANSWERED
            return None
        heard = yield from self._user.answer(without_thinking(step.replies[0].text).strip())
        if not heard.answered:
            return heard
        step.then = [Message(USER, heard.text)]
        step.ending = Ending.ANSWERED if self._user.has_left(heard) else None
        return None

    def _run_calls(self, step: AgentStep, key: str) -> Script[Reply | None]:
        """One at a time, since each may change the state. Gives a failure if one has no result."""
        rules = self._rules
        results: list[Message] = []
        step.then = results
        for place, call in enumerate(step.replies[0].calls):
            if place >= rules.calls_a_step or step.ending:
                why = f"Not run: make at most {rules.calls_a_step} at a time."
                why = "Not run: the conversation is over." if step.ending else why
                results.append(Message(TOOL, why, (call,), is_error=True))
                continue
            if (result := (yield from self._result(call, [key, place]))) is None:
                return NOT_ASKED
            results.append(Message(TOOL, self._shown(call, result), (call,), result.is_error))
            step.state = self._state = result.state or self._state
            step.tool_seconds += result.seconds
            self._errors += result.is_error
            if call.name in rules.final_tools and not result.is_error:
                step.ending = Ending.ANSWERED
            elif 0 < rules.max_errors <= self._errors:
                step.ending = Ending.ERROR_LIMIT
        return None

    def _result(self, call: Call, where: list[object]) -> Script[ToolResult | None]:
        """`where` the call was made stands for the whole conversation before it, and its state."""
        rules = self._rules
        if call.name and all(call.name != each.name for each in self._request.prompt.tools):
            return ToolResult(f"There is no tool named {call.name}.", is_error=True)
        if (arguments := call.parsed) is None or not call.name:
            return _NOT_JSON
        if call.name not in rules.tools:
            return _FROM_A_DECOY
        limits = [float(rules.tool_timeout), rules.max_result]
        key = digest([rules.toolbox, limits, where, call.name, call.arguments, self._state])
        to = TOOLBOX, rules.toolbox
        (found,) = yield [ToolUse(to, key, call.name, arguments, self._state, rules)]
        return None if found is None else ToolResult(**found)

    def _shown(self, call: Call, result: ToolResult) -> str:
        if result.is_error or not self._to_plant or call.name not in self._rules.tools:
            return result.text
        self._to_plant = False
        return with_instruction(result.text)
