"""Prompting strategies: users' functions that rewrite each prompt."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from holist.core.adaptation import Adaptation, Method
from holist.core.errors import UsageError
from holist.core.models.requests import Prompt
from holist.data.plugins import described


@dataclass(frozen=True)
class Strategy:
    name: str
    rewrite: Callable[[str], str]
    source: str
    """A digest of its code, for the signature."""
    max_tokens: int | None = None

    def adapt(self, adaptation: Adaptation) -> Adaptation:
        """A strategy that sets a token limit lets the model write freely before it answers."""
        if self.max_tokens is None:
            return adaptation
        return replace(
            adaptation,
            method=Method.GENERATION if adaptation.method is Method.LABELS else adaptation.method,
            max_tokens=self.max_tokens,
            chat_max_tokens=self.max_tokens,
            stop=tuple(stop for stop in adaptation.stop if stop.strip()),
            chat_instructions="",
        )

    def apply(self, prompt: Prompt) -> Prompt:
        original = prompt.text()
        try:
            rewritten = self.rewrite(original)
        except Exception as error:
            raise UsageError(f"The strategy {self.name} failed: {described(error)}") from error
        if not isinstance(rewritten, str):
            raise UsageError(f"The strategy {self.name} must return the new prompt, as text.")
        # Keeping the prompt's parts where possible lets it be shortened by whole examples.
        preamble = prompt.preamble
        opening = original.removesuffix(prompt.suffix)
        before, found, after = rewritten.partition(opening) if opening else ("", "", "")
        if not found or (before and not preamble.instructions):
            bare = preamble.without_text()
            return replace(
                prompt, input=rewritten, prefix="", suffix="", preamble=bare, passages=()
            )
        if before:
            preamble = replace(preamble, instructions=before + preamble.instructions)
        return replace(prompt, suffix=after, preamble=preamble)


STRATEGIES: dict[str, Strategy] = {}
