"""Building the requests that each adaptation method needs for an instance."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain
from string import ascii_uppercase

from holist.core.adaptation import IRRELEVANT, RELEVANT, Adaptation, Method
from holist.core.instances import Instance
from holist.core.models.images import check_marks
from holist.core.models.messages import ASSISTANT, SYSTEM, USER, Message
from holist.core.models.requests import Generate, Preamble, Prompt, Request, Score

_CALIBRATION_CUE = "Answer:"
_SETS_OF_TOOLS = 256
_QUERY = "\nQuery: {}"
WORKING = "working"
"""The fact of an example that is shown in place of its bare answer."""


def option_letter(position: int) -> str:
    """A to Z, then AA, AB and so on."""
    before, last = divmod(position, len(ascii_uppercase))
    return (option_letter(before - 1) if before else "") + ascii_uppercase[last]


def for_chat(adaptation: Adaptation) -> Adaptation:
    """The adaptation as it is put to a model with a chat template."""
    sentence, instructions = adaptation.chat_instructions, adaptation.instructions
    if sentence:
        instructions = f"{sentence}\n\n{instructions}" if instructions else f"{sentence}\n"
    stops = () if adaptation.chat_without_stops else adaptation.stop
    return replace(
        adaptation,
        instructions=instructions,
        max_tokens=max(adaptation.max_tokens, adaptation.chat_max_tokens),
        # A chat model ends its own turn, and often breaks the line before it answers.
        stop=tuple(stop for stop in stops if stop.strip()),
    )


class Prompter:
    """Makes requests for one trial: one adaptation and one list of examples."""

    def __init__(
        self,
        adaptation: Adaptation,
        examples: Sequence[Instance],
        chat: bool,
        seed: int = 0,
        rewrite: Callable[[Prompt], Prompt] | None = None,
        repeat: int = 0,
    ) -> None:
        self._repeat = repeat
        self._adaptation = adaptation = for_chat(adaptation) if chat else adaptation
        self._chat, self._seed, self._rewrite = chat, seed, rewrite
        instructions = adaptation.instructions
        if adaptation.system and not chat:
            instructions = "\n".join(filter(None, [f"{adaptation.system}\n", instructions]))
        blocks = tuple(self._example_block(example) for example in examples)
        self._turns: tuple[Message, ...] = ()
        if chat and adaptation.chat_turns:
            self._turns = (Message(SYSTEM, instructions), *chain(*map(self._exchange, examples)))
            instructions, blocks = "", ()
        schema = adaptation.schema if adaptation.constrained else ""
        shared = partial(Preamble, instructions, blocks, adaptation.separator, schema=schema)
        self._preamble = lru_cache(_SETS_OF_TOOLS)(lambda tools: shared(tools=tools))
        self._images = tuple(image for example in examples for image in example.images)

    def requests(self, instance: Instance) -> tuple[Request, ...]:
        adaptation = self._adaptation
        if adaptation.method in (Method.GENERATION, Method.JOINT):
            return self._generate(self._prompt(instance))
        if adaptation.method is Method.RANKING:
            # The passage is the input, so that it gives way to a short window and the query stays.
            passages = [replace(instance, input=text) for text in instance.options]
            query = _QUERY.format(instance.input)
            return tuple(self._generate(self._prompt(each, query))[0] for each in passages)
        if not instance.input:
            return _whole_sentences(instance.options)

        prompt = self._prompt(instance)
        gap = adaptation.output_prefix.removeprefix(adaptation.output_prefix.rstrip())
        if adaptation.method is Method.LABELS:
            return _rivals(prompt, [gap + label for label in adaptation.labels], complete=True)
        options = [gap + option for option in instance.options]
        # A space that ends the input would double the one before the option.
        requests = _rivals(replace(prompt, input=prompt.input.rstrip(" ")), options)
        if adaptation.method is Method.CALIBRATED:
            requests += _rivals(Prompt(_CALIBRATION_CUE, chat=self._chat), options)
        return requests

    def _generate(self, prompt: Prompt) -> tuple[Request, ...]:
        adaptation = self._adaptation
        request = Generate(prompt, adaptation.max_tokens, adaptation.temperature, adaptation.stop)
        # A greedy request never sends its seed, which only tells repeats apart in the store.
        if not adaptation.temperature:
            return (replace(request, seed=self._repeat) if self._repeat else request,)
        first = self._seed * adaptation.samples
        seeds = range(first, first + adaptation.samples)
        return tuple(replace(request, seed=seed, top_p=adaptation.top_p) for seed in seeds)

    def _prompt(self, instance: Instance, query: str = "") -> Prompt:
        adaptation = self._adaptation
        cue = adaptation.output_prefix.rstrip() + adaptation.global_suffix
        suffix = query + self._after_input(instance) + cue
        system = adaptation.system if self._chat else ""
        prompt = Prompt(
            instance.input,
            adaptation.input_prefix,
            suffix,
            self._preamble(instance.tools),
            self._chat,
            system,
            passages=instance.passages,
            whole=adaptation.whole_input,
        )
        if history := self._turns + instance.history:
            prompt = _in_conversation(prompt, history)
        prompt = self._rewrite(prompt) if self._rewrite else prompt
        if images := self._images + instance.images:
            check_marks(prompt.marks, len(images), f"The prompt for {instance.id}")
            prompt = replace(prompt, images=images)
        return prompt

    def _example_block(self, example: Instance) -> str:
        adaptation = self._adaptation
        if adaptation.method is Method.RANKING:
            query = _QUERY.format(example.input)
            # One block for a query's passages, so that Yes and No are dropped in pairs.
            return adaptation.separator.join(
                self._worked(example, each.text + query, RELEVANT if each.correct else IRRELEVANT)
                for each in example.references
            )
        return self._worked(example, example.input, self._answer(example))

    def _answer(self, example: Instance) -> str:
        answer = example.answers[0] if example.answers else "n/a"
        if self._adaptation.method is Method.JOINT and example.answers:
            answer = option_letter(example.options.index(answer))
        return str(example.fact(WORKING, answer))

    def _exchange(self, example: Instance) -> tuple[Message, Message]:
        adaptation = self._adaptation
        asked = adaptation.input_prefix + example.input + self._after_input(example)
        cue = adaptation.output_prefix.rstrip()
        return Message(USER, asked + cue), Message(ASSISTANT, self._answer(example))

    def _worked(self, example: Instance, text: str, answer: str) -> str:
        adaptation = self._adaptation
        around = adaptation.input_prefix, self._after_input(example)
        question = Prompt(text, *around, passages=example.passages).question()
        return question + adaptation.output_prefix + answer + adaptation.output_suffix

    def _after_input(self, instance: Instance) -> str:
        options = instance.options if self._adaptation.method is Method.JOINT else ()
        prefix = self._adaptation.option_prefix or "A. "
        lines = [f"{prefix.replace('A', option_letter(i))}{x}\n" for i, x in enumerate(options)]
        return self._adaptation.input_suffix + "".join(lines)


def _in_conversation(prompt: Prompt, history: Sequence[Message]) -> Prompt:
    """A model with no chat template gets the earlier turns as a transcript."""
    if not prompt.chat:
        transcript = "".join(f"{each.role.capitalize()}: {each.text}\n" for each in history)
        suffix = prompt.suffix or "\nAssistant:"
        return replace(prompt, prefix=f"{transcript}User: {prompt.prefix}", suffix=suffix)
    system = [prompt.system, *(each.text for each in history if each.role == SYSTEM)]
    turns = tuple(each for each in history if each.role != SYSTEM)
    return replace(prompt, system="\n\n".join(filter(None, system)), history=turns)


def _rivals(prompt: Prompt, texts: Sequence[str], complete: bool = False) -> tuple[Request, ...]:
    # No tokenizer needs more tokens than there are bytes.
    room = max(len(text.encode(errors="replace")) for text in texts) + 1
    return tuple(Score(prompt, text, complete, room=room) for text in texts)


def _whole_sentences(sentences: Sequence[str]) -> tuple[Request, ...]:
    """Each sentence as HELM sends it, then after a start token so that its first word counts."""
    return tuple(
        Score(Prompt(""), sentence, anchored=anchored)
        for anchored in (False, True)
        for sentence in sentences
    )
