"""Shortening a prompt that a server found too long, with no tokenizer to say by how much."""

from contextlib import suppress

from holist.adapters.window import PromptTooLongError, fit_prompt
from holist.core.models.requests import Fit, Prompt

_FEW_EXAMPLES = 8
_SHARES_TO_KEEP = (0.85, 0.92, 0.97, 1.0)


def shorter(prompt: Prompt, fit: Fit | None) -> Fit | None:
    """The next shorter form to try, or None if only the question is left."""
    examples = fit.examples if fit else len(prompt.preamble.examples)
    if 0 < examples <= _FEW_EXAMPLES:
        return Fit(examples - 1)
    length = len(prompt.text(fit))
    for share in _SHARES_TO_KEEP:
        with suppress(PromptTooLongError):
            found = fit_prompt(prompt, lambda text: [0] * len(text), int(length * share) - 1, 0).fit
            if not (found and found.characters_cut):
                return found
            # Whether the input fits whole has to be tried before any of it goes.
            if examples or prompt.input_may_be_cut:
                return Fit(0) if examples else found
    return None
