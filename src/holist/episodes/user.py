"""A second model in the user's part."""

from dataclasses import replace
from typing import Self

from holist.core.agents import Agent, Simulation
from holist.core.instances import Instance
from holist.core.judging import Judge
from holist.core.models.messages import ASSISTANT, USER, Message
from holist.core.models.requests import NOT_ASKED, Generate, Prompt, Reply, failure, reply_key
from holist.episodes.limits import SILENCE, within_limit
from holist.episodes.needs import SIMULATED_USER, ModelCall, Script
from holist.text.thinking import without_thinking


class SimulatedUser:
    """To it the agent is the user, and its own messages are the assistant's."""

    def __init__(
        self, simulation: Simulation, model: Judge, task: str, seed: int, salt: str
    ) -> None:
        self._simulation, self._model, self._seed, self._salt = simulation, model, seed, salt
        self._system = simulation.before + task + simulation.after
        self._history: tuple[Message, ...] = ()

    @classmethod
    def of(cls, rules: Agent, instance: Instance, seed: int, salt: str) -> Self | None:
        if not (rules.simulation and rules.user):
            return None
        return cls(rules.simulation, rules.user, instance.input, seed, salt)

    @property
    def greeting_for_agent(self) -> tuple[Message, ...]:
        seen = self._simulation.agent_sees_greeting
        return (Message(ASSISTANT, self._simulation.greeting),) if seen else ()

    def open(self) -> Script[Reply]:
        said = yield from self.answer(self._simulation.greeting)
        if said.text in self._simulation.stops:
            return failure("The simulated user left before it had asked for anything.")
        return said

    def answer(self, text: str) -> Script[Reply]:
        """Whatever goes wrong with it is a failure, and is never held against the agent."""
        text, identity = text or SILENCE, self._model.identity
        prompt = Prompt(text, chat=True, system=self._system, history=self._history)
        rules = self._simulation
        request = Generate(
            prompt, rules.max_tokens, rules.temperature, seed=self._seed, goes_on=True
        )
        key = reply_key(identity, request, self._salt)
        (reply,) = yield [ModelCall((SIMULATED_USER, identity), key, request)]
        reply = within_limit(reply)
        if reply is NOT_ASKED:
            return NOT_ASKED
        # Its thinking could give its instruction away.
        said = without_thinking(reply.text).strip()
        if not (reply.answered and said):
            return failure(f"The simulated user gave no message. {reply.error or ''}".strip())
        self._history += (Message(USER, text), Message(ASSISTANT, said))
        return replace(reply, text=said)

    def has_left(self, said: Reply) -> bool:
        return any(stop in said.text for stop in self._simulation.stops)
