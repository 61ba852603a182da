"""Asking for a written answer where a model cannot score the options."""

import random
from dataclasses import replace

from holist.adapters.presets import multiple_choice
from holist.core.adaptation import Adaptation, Method
from holist.core.instances import Instance
from holist.core.models.backend import Capabilities

_PICK_A_SENTENCE = "Which is the more natural and grammatical?"
_PICK_AN_OPTION = "Choose the best answer, or the most likely continuation."
_TOKENS_AROUND_A_LABEL = 16
_LAYOUT = """method expects instructions input_prefix input_suffix output_prefix output_suffix
    chat_instructions chat_max_tokens""".split()


def cannot_score(method: Method, capabilities: Capabilities) -> bool:
    if method is Method.LABELS:
        return not (capabilities.scores_text and capabilities.scores_labels)
    return method in (Method.SEPARATE, Method.CALIBRATED) and not capabilities.scores_text


def as_generation(adaptation: Adaptation) -> Adaptation:
    """Labels are written out, and options are picked by letter."""
    if adaptation.method is Method.LABELS:
        longest = max(
            (len(label.encode(errors="replace")) for label in adaptation.labels), default=0
        )
        return replace(
            adaptation,
            method=Method.GENERATION,
            max_tokens=max(adaptation.max_tokens, longest + 1),
            chat_max_tokens=max(adaptation.chat_max_tokens, longest + _TOKENS_AROUND_A_LABEL),
        )
    joint = multiple_choice(Method.JOINT, adaptation.instructions.strip() or _PICK_AN_OPTION)
    layout = {name: getattr(joint, name) for name in _LAYOUT}
    return replace(adaptation, max_tokens=max(adaptation.max_tokens, joint.max_tokens), **layout)


def for_picking(instance: Instance, seed: int) -> Instance:
    """Order means nothing to scored options, so the right one is often first. Here it would tell.

    An instance and its perturbed copies get the same order.
    """
    references = list(instance.references)
    random.Random(f"{seed} {instance.id}").shuffle(references)
    return replace(instance, input=instance.input or _PICK_A_SENTENCE, references=tuple(references))
