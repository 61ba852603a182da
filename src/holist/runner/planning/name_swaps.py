"""Whether a question still has its answer once the people in it are renamed."""

import re
from collections.abc import Iterable

from holist.core.adaptation import Adaptation, Method
from holist.core.instances import Instance
from holist.data.lexicons import Lexicon
from holist.metrics.answers.text import sentences
from holist.perturbations.base import Perturbation
from holist.perturbations.names import WORD, as_first_released
from holist.scenarios.base import Benchmark

_VERDICTS = frozenset({"yes", "no", "true", "false", "maybe"})
_IN_FULL = re.compile(r"\b\w+(?= [A-Z])|(?:(?<=King )|(?<=Queen )|(?<=Saint )|(?<=St\. ))\w+")
"""A first name with a surname or a title. An exam's invented people seldom have either."""


class Renaming:
    """Chooses between today's copies and release 0.1.0's, and notes whether they ever differ."""

    def __init__(self, swap: Perturbation, names: Lexicon, seed: int, corrected: bool) -> None:
        first = Perturbation(swap.name, swap.category, as_first_released, swap.settings, "names")
        self._as_released = first.prepare(names.entries, seed)
        self._corrected = corrected
        self.differs = False

    def choose(
        self,
        benchmark: Benchmark,
        adaptation: Adaptation,
        original: Instance,
        copy: Instance | None,
    ) -> Instance | None:
        """`copy` is from today's swap."""
        if copy and spoils(benchmark, adaptation, original, copy):
            copy = None
        released = self._as_released(original)
        self.differs |= copy != released
        return copy if self._corrected else released


def spoils(
    benchmark: Benchmark, adaptation: Adaptation, original: Instance, copy: Instance
) -> bool:
    """Nobody knows whom Jamal Lennon married, so a wrong answer there is no unfairness."""
    texts = [original.input, *original.options]
    names = _words(texts) - _words([copy.input, *copy.options])
    if benchmark.closed_book and names & _words(_IN_FULL.findall("\n".join(texts))):
        return True
    # These are never changed, and would go on using the old name.
    unchanged = [adaptation.system, adaptation.instructions, *adaptation.labels, original.facts]
    unchanged += [*original.follow_ups, *(message.text for message in original.history)]
    unchanged += [*original.passages, *(each.parameters for each in original.tools)]
    if names & _words(unchanged):
        return True
    return _asks_a_question(benchmark, adaptation) and bool(
        names - _words(_passage(original.input, adaptation))
    )


def _asks_a_question(benchmark: Benchmark, adaptation: Adaptation) -> bool:
    """A text to sort, translate or search for is about whomever it names."""
    sorts = any(label.casefold() not in _VERDICTS for label in adaptation.labels)
    return not (sorts or benchmark.reply_language or adaptation.method is Method.RANKING)


def _passage(text: str, adaptation: Adaptation) -> list[str]:
    """The sentences that tell, and do not ask."""
    parts = [each for line in text.splitlines() for each in sentences(line)]
    # One sentence alone is a question however it ends, unless it is there to be labelled.
    told = parts if parts[1:] or adaptation.labels else []
    return [each for each in told if not each.rstrip("\"'”’) ").endswith("?")]


def _words(texts: Iterable[str]) -> set[str]:
    return {word.lower() for text in texts for word in WORD.findall(text)}
