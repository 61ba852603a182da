"""Filling a prompt up to a number of tokens."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from holist.core.errors import UsageError, missing_extra
from holist.scenarios.families.ruler.problems import Problem

_PIECE = re.compile(r"[A-Za-z]{1,10}|[^\w\s]+|\n| (?=\d)|\w")
"""Roughly a token, where each digit is one. Of today's vocabularies those need the most, so a
prompt errs on the short side for the others, and fits their windows."""
_CHAT_TEMPLATE = 40
_START_AND_END = 2
_NEAR_ENOUGH = 0.005


@dataclass(frozen=True)
class Tokens:
    count: Callable[[str], int]
    framing: int
    """Those that go around a prompt."""
    revision: str = ""


def estimated(tokens_per_piece: float) -> Tokens:
    return Tokens(lambda text: round(len(_PIECE.findall(text)) * tokens_per_piece), _CHAT_TEMPLATE)


def counted_by(model: str) -> Tokens:
    if advice := missing_extra("local"):
        raise UsageError(f"tokenizer= {advice}.")
    from holist.data.checkpoints import find_checkpoint
    from holist.data.pretrained import load_tokenizer

    checkpoint = find_checkpoint(model.removeprefix("hf/"))
    tokenizer = load_tokenizer(checkpoint)

    def count(text: str) -> int:
        return len(tokenizer.encode(text, add_special_tokens=False, verbose=False))

    framing = _START_AND_END
    if tokenizer.chat_template:
        turns = [{"role": "user", "content": "?"}]
        framing += count(
            tokenizer.apply_chat_template(turns, add_generation_prompt=True, tokenize=False)
        )
    return Tokens(count, framing, checkpoint.revision)


def fullest(make: Callable[[int], Problem], count: Callable[[str], int], room: int) -> Problem:
    """With as much filler as fits in `room` tokens, or none if even that is too long.

    Tokens grow almost in step with the filler, so a few guesses in proportion find it.
    """
    best, fits, too_much = make(0), 0, room
    bare = used = count(best.text)
    guess = 1 + room // 256
    while used < room * (1 - _NEAR_ENOUGH) and too_much - fits > 1:
        guess = min(max(guess, fits + 1), too_much - 1)
        tried = make(guess)
        if (tokens := count(tried.text)) <= room:
            best, fits, used = tried, guess, tokens
        else:
            too_much = guess
        guess = int(guess * (room * (1 - _NEAR_ENOUGH / 2) - bare) / max(tokens - bare, 1))
    return best
