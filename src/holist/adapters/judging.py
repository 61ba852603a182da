"""A judge's prompt: a rubric's wording, filled in with a conversation.

| Placeholder | Holds |
|---|---|
| `question`, `answer` | The turn under judgment. For a pair, `answer_a` and `answer_b`. |
| `question_1`, `answer_1`, `answer_a_1`... | Each turn so far. |
| `history` | The system prompt and the turns that came with the instance. |
| `reference` | The accepted answers. |
| any other | That entry of the instance's `for_judge` fact. |
"""

import re
from collections.abc import Mapping, Sequence

from holist.adapters.verdicts import defused
from holist.core.adaptation import Adaptation
from holist.core.instances import Instance
from holist.core.judging import Judge, Rubric, Wording
from holist.core.models.images import numbered
from holist.core.models.messages import with_system
from holist.core.models.requests import Generate, Prompt

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_DELIMITER = re.compile(r"^[\[<][^{}\n]+[\]>](?= *$)", re.MULTILINE)


def judge_request(
    judge: Judge, rubric: Rubric, adaptation: Adaptation, instance: Instance, *sides: Sequence[str]
) -> Generate:
    """Each side is one model's replies, up to the turn under judgment."""
    turns = len(sides[0])
    wordings = rubric.wordings[instance.fact("wording", "")]
    wording = wordings[min(turns, len(wordings)) - 1]
    asked = numbered(instance.input) if instance.images else instance.input
    around = adaptation.input_prefix, adaptation.input_suffix.rstrip()
    first = Prompt(asked, *around, passages=instance.passages).question()
    earlier = with_system(adaptation.system, instance.history)
    fields = {
        "history": "\n\n".join(f"{each.role.upper()}: {each.text}" for each in earlier),
        "reference": "\n\n".join(instance.answers),
        **_by_turn("question", [first, *instance.follow_ups][:turns]),
    }
    names = ["answer_a", "answer_b"] if sides[1:] else ["answer"]
    for name, side in zip(names, sides, strict=True):
        fields |= _by_turn(name, side)
    text = _filled(wording, fields | instance.fact("for_judge", {}), rubric)
    if judge.chat:
        return Generate(Prompt(text, chat=True, system=wording.system), rubric.max_tokens)
    return Generate(Prompt(f"{wording.system}\n\n{text}\n\n".lstrip()), rubric.max_tokens)


def _by_turn(name: str, texts: Sequence[str]) -> dict[str, str]:
    return {name: texts[-1]} | {f"{name}_{turn}": text for turn, text in enumerate(texts, 1)}


def _filled(wording: Wording, fields: Mapping[str, str], rubric: Rubric) -> str:
    """In one pass, so that a reply's own braces stay text. Nor can it close its own section."""
    delimiters = _DELIMITER.findall(wording.template)

    def quoted(placeholder: re.Match[str]) -> str:
        if placeholder[1] not in fields:
            return placeholder[0]
        text = defused(fields[placeholder[1]], rubric.form)
        for delimiter in delimiters:
            text = text.replace(delimiter, f"({delimiter[1:-1]})")
        return text

    return _PLACEHOLDER.sub(quoted, wording.template)
