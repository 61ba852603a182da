"""How a scenario's instances become prompts, and how replies are read."""

from dataclasses import dataclass
from enum import StrEnum


class Method(StrEnum):
    GENERATION = "generation"
    JOINT = "multiple_choice_joint"
    SEPARATE = "multiple_choice_separate_original"
    CALIBRATED = "multiple_choice_separate_calibrated"
    LABELS = "label_scoring"
    RANKING = "ranking_binary"
    LANGUAGE_MODELING = "language_modeling"


RELEVANT, IRRELEVANT = "Yes", "No"
"""What a model says of each passage that it ranks."""


class Expects(StrEnum):
    """The kind of answer to look for in a generated reply."""

    LETTER = "letter"
    REASONED_LETTER = "reasoned_letter"
    CONCLUSION = "conclusion"
    """This and the one above come after a chain of thought."""
    LABEL = "label"
    NUMBER = "number"
    MATH = "math"
    PHRASE = "phrase"
    TEXT = "text"
    CALLS = "calls"
    RECORD = "record"
    """A JSON object."""


class Confidence(StrEnum):
    """Ways to learn a model's confidence without its log-probabilities."""

    STATED = "stated"
    SAMPLED = "sampled"


@dataclass(frozen=True, slots=True)
class Adaptation:
    method: Method = Method.GENERATION
    expects: Expects = Expects.TEXT
    labels: tuple[str, ...] = ()
    tolerance: str = ""
    """How far a number may be from the answer, as `0.5` or `1%`."""
    exact: bool = False
    """A number that is only close is wrong, so no tolerance applies."""
    decimal_comma: bool = False
    """The answers were written with one."""
    date_order: str = ""
    """`dmy` or `mdy`, where the answers show how to read a date such as 03/04/2018."""
    schema: str = ""
    """A JSON Schema, as text, that a record is checked against."""
    constrained: bool = False
    """The model is asked for structured output with that schema."""

    system: str = ""
    instructions: str = ""
    input_prefix: str = ""
    input_suffix: str = ""
    option_prefix: str = ""
    """Starts a lettered option, with "A" for its letter, as "(A) " does. Empty means "A. "."""
    output_prefix: str = ""
    output_suffix: str = ""
    separator: str = "\n"
    global_suffix: str = ""
    """Ends the whole prompt, after the answer cue."""
    shots: int = 0
    whole_input: bool = False
    """The input's length is what is tested, so a prompt that does not fit fails, and is not cut."""
    whole_options: bool = False
    """A separately scored option gets its total log-probability, not HELM's mean per token."""

    max_tokens: int = 100
    temperature: float = 0.0
    top_p: float | None = None
    stop: tuple[str, ...] = ()
    samples: int = 1
    confidence: str = ""
    """A `Confidence`, or empty to use log-probabilities."""

    chat_instructions: str = ""
    """A sentence on the answer's format, put first for models with a chat template."""
    chat_max_tokens: int = 0
    """Chat models wrap an answer in a sentence, so they may need more than `max_tokens`."""
    chat_without_stops: bool = False
    """A chat model's answer may hold the stops, as a whole function holds `def`."""
    chat_turns: bool = False
    """A chat model gets the instructions as a system prompt, and each example as two turns."""
