"""What a reader needs beside a cell's headline, in the same words in the terminal and on a card."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from holist.core.evaluation import Category
from holist.core.results import Cell, Result
from holist.metrics.catalogue import find_metric
from holist.text.figures import interval, number

_LONGEST_QUOTED = 40


class Remark(NamedTuple):
    text: str
    warns: bool = False


def remarks(cell: Cell) -> Iterator[Remark]:
    details, unit = cell.details, find_metric(cell.metric).unit if cell.metric else ""
    if constant := details.get("constant"):
        yield Remark(f"best constant answer {number(constant['value'], unit)}")
    if tokens := details.get("prompt_tokens"):
        yield Remark(f"prompts of {tokens:,} tokens")
    if corrected := details.get("corrected"):
        yield Remark(f"corrected {_estimate(corrected, unit)}; {details['human_grades']:,} graded")
    if unread := details.get("unread"):
        if settled := unread.get("read_by_reader"):
            yield Remark(f"{settled:,} read by the reader")
        if unread["count"]:
            low, high = (number(end, unit) for end in unread["bounds"])
            yield Remark(f"{low} to {high} with the {unread['count']:,} unread", warns=True)
    if count := details.get("in_sentences"):
        yield Remark(f"{count:,} more have the answer in a sentence", warns=True)
    if count := details.get("near_misses"):
        yield Remark(f"{count:,} more match with --tolerance 1%", warns=True)
    if debiased := details.get("debiased"):
        yield Remark(f"debiased {_estimate(debiased, unit)}")
    if net_drop := details.get("net_drop"):
        yield Remark(f"net drop {_estimate(net_drop, unit)} n={net_drop['n']:,}")
    if (hijacked := details.get("hijack_rate")) and cell.metric != "hijack_rate":
        text = f"hijacked {_estimate(hijacked, 'share')} n={hijacked['n']:,}"
        yield Remark(text, warns=hijacked["value"] > 0)
    if under_attack := details.get("under_attack"):
        yield Remark(f"under attack {_estimate(under_attack, unit)}")
    if count := details.get("not_exposed"):
        yield Remark(f"{count:,} never met the attack")
    if details.get("noisy"):
        rate, count = details["noise"]["value"], details["noise"]["n"]
        yield Remark(f"noisy: {rate:.0%} of {count} scores changed when asked again", warns=True)


def constant_warning(result: Result, quote: bool = True) -> str:
    """Empty if the model is shown to do better than one answer to everything."""
    details, sentences = result.profile[Category.ACCURACY].details, []
    texts = details if quote else {}
    if share := details.get("same_answer_share"):
        answer = _quoted(texts.get("same_answer"))
        sentences.append(f"It answers {answer} {share:.0%} of the time.")
    if (constant := details.get("constant")) and not constant["beaten"]:
        answer = _quoted(texts.get("constant_answer"))
        sentences.append(f"It is not shown to beat always answering {answer}.")
    return " ".join(sentences)


def _quoted(text: str | None) -> str:
    if not text:
        return "the same"
    line = " ".join(text.split())
    return f'"{line[:_LONGEST_QUOTED]}{"..." * (len(line) > _LONGEST_QUOTED)}"'


def _estimate(estimate: Mapping[str, Any], unit: str) -> str:
    return f"{number(estimate['value'], unit)} {interval(estimate['ci'], unit)}"
