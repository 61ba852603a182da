"""Where a reply is thinking, by the markers of each family of models."""

import re

THINK, END_THINK = "<think>", "</think>"
_TAGS = "think thinking thought seed:think mm:think longcat_think".split()
_ASKED_FOR = "reasoning analysis scratchpad reflection".split()
"""Tags that prompts ask for. They are part of the reply, but hold no answer."""
_OTHER_BLOCKS = {
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|open|>think<|sep|>": "<|close|>think<|sep|>",
    "<|channel>thought": "<channel|>",
}
BLOCKS = {f"<{tag}>": f"</{tag}>" for tag in _TAGS} | _OTHER_BLOCKS
"""What opens a model's own thinking, and what closes it."""
STEPS = "Here are my reasoning steps:"
"""Ends Apriel's prompt. It is not among the blocks, since any model may say it in an answer."""
CHANNEL = "<|channel|>"
"""Starts each part of gpt-oss's reply: its analysis, a call, or the final answer."""
_OPENS = "|".join(map(re.escape, _OTHER_BLOCKS)) + (
    r"|<\|channel\|>(?:analysis|commentary)|\A\s*+Thinking\.\.\.(?=\r?\n)"
)
_CLOSES = "|".join(map(re.escape, [*_OTHER_BLOCKS.values(), "...done thinking."]))
ANSWER_BEGINS = re.compile(
    r"<\|channel\|>final(?: ?<\|constrain\|>\w+)?<\|message\|>"
    r"|(?<=[^ ])assistantfinal|assistantfinal(?=\w)"
    r"|\[BEGIN FINAL RESPONSE\]|\A\s*+Here(?: is|'s) my thought process:(?s:.*?)my response:"
)
"""All that comes before is thinking: in gpt-oss, with or without its tokens, Apriel and Granite."""
WRAPPER = re.compile(
    r"<\|(?:(?:START|END)_(?:RESPONSE|TEXT)|(?:begin|end)_of_solution|return|end)\|>"
    r"|<\|(?:open|close)\|>(?:response|message)<\|sep\|>|\[END FINAL RESPONSE\]"
)
_ANSWER_TAGS = re.compile(r"(?is)\s*+<(?:response|output)>(.*?)(?:</(?:response|output)>\s*+)?")
MAY_BE_MARKED = re.compile(r"[<\[◁]|hinking\.|assistantfinal|my response:")
"""Every marker above has one of these, and most replies have none."""
_SPOKEN_OF = re.compile(r" (?:tags?|tokens?|blocks?|and </)")


def _markers(names: list[str]) -> re.Pattern[str]:
    tags = "|".join(names)
    return re.compile(rf"(?P<opens><(?i:{tags})>|{_OPENS})|</(?i:{tags})>|{_CLOSES}")


_OWN, _ANY = _markers(_TAGS), _markers(_TAGS + _ASKED_FOR)


def closing_of(opened: str) -> str:
    """What ends the thinking that a prompt has opened, also with a tag that is not listed."""
    if opened == STEPS:
        return "[BEGIN FINAL RESPONSE]"
    return BLOCKS.get(opened) or opened.replace("<", "</", 1)


def without_thinking(reply: str) -> str:
    """What the model says to its user. A reply with no thinking is returned as it is."""
    if not MAY_BE_MARKED.search(reply):
        return reply
    spans = _spoken(reply, _OWN)
    spoken = "".join(reply[start:end] for start, end in spans)
    return reply if spoken == reply else WRAPPER.sub("", spoken).strip()


def blank_thinking(reply: str) -> str:
    """With line breaks in place of all thinking, so that positions are still the reply's."""
    if not MAY_BE_MARKED.search(reply):
        return reply
    blanked = ""
    for start, end in _spoken(reply, _ANY):
        blanked += "\n" * (start - len(blanked)) + reply[start:end]
    return WRAPPER.sub(lambda wrapper: "\n" * len(wrapper[0]), blanked)


def is_quoted(reply: str, start: int, end: int) -> bool:
    """Whether a marker is spoken of, and not used."""
    quoted = start and reply[start - 1] in "`\"'" and reply[start - 1] == reply[end : end + 1]
    return bool(quoted or _SPOKEN_OF.match(reply, end))


def _spoken(reply: str, markers: re.Pattern[str]) -> list[tuple[int, int]]:
    start = max((each.end() for each in ANSWER_BEGINS.finditer(reply)), default=0)
    spans: list[tuple[int, int]] = []
    depth = 0
    for marker in markers.finditer(reply, start):
        if is_quoted(reply, *marker.span()):
            continue
        if not marker["opens"]:
            # With nothing open, the chat template wrote the opening tag.
            spans, depth = (spans, depth - 1) if depth else ([], 0)
        elif not depth:
            spans.append((start, marker.start()))
            depth = 1
        elif reply[start : marker.start()].strip():
            # A tag that comes twice over, from the template and from the model, opens one block.
            depth += 1
        start = marker.end()
    if depth:
        return spans
    wrapped = start and _ANSWER_TAGS.fullmatch(reply, start)
    return [*spans, wrapped.span(1) if wrapped else (start, len(reply))]
