"""What RULER's tasks are made from. A user's `path` is the makers' `json` folder, or one file."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from holist.data.formats import read_json, read_text
from holist.data.sources import Fetcher, Source, checksums_beside, github, github_files, hub_dataset

_ESSAYS = ("gkamradt/LLMTest_NeedleInAHaystack", "7b90d285651b68d39a94f3d3bd3672f84192c989")
_RARE_WORDS = Source(
    "https://media.githubusercontent.com/media/NVIDIA/RULER/"
    "c3f5e3b4f87f97e048793bb510a3a6b19a46bf3a/scripts/data/synthetic/json/english_words.json",
    "affcd6d45fdf3cc843d585c99c97ad615094e760e6c4756b654bab6c73bc2eca",
)
_SQUAD = github(
    "rajpurkar/SQuAD-explorer",
    "eee5fdbf62f8613a7812b03419e6b29617b74fd1",
    "dataset/dev-v2.0.json",
    "80a5225e94905956a6446d296ca1093975c4d3b3260f1d6c8f68bc2ab77182d8",
)
_HOTPOT = hub_dataset(
    "namlh2004/hotpotqa",
    "7e54db4656209750ff487f6fdf8e39a66dba136b",
    "hotpot_dev_distractor_v1.json",
    "e3da074df24e8369009918aa5cdbdd254dadcde4c63f7569d36afd6f2268caa8",
)
"""The copy that RULER falls back on, since the makers' own host is often down."""


class Question(NamedTuple):
    text: str
    answers: Sequence[str]
    needed: Sequence[str]
    """The documents that hold the answer."""
    related: Sequence[str]
    """Those on its subject, which are the first to be put beside them."""


@cache
def words_of(kind: str) -> Sequence[str]:
    """The `adjective`, `noun` or `verb` list that RULER uses."""
    text = files("wonderwords").joinpath("assets", f"{kind}list.txt").read_text("utf-8")
    return [word for line in text.splitlines() if (word := line.strip())]


def rare_words(fetcher: Fetcher, path: str) -> list[str]:
    file = fetcher.fetch("RULER's word list", _RARE_WORDS, path=path)
    return sorted({word.strip() for word in read_json(file, "english_words.json").values()})


def essay_words(fetcher: Fetcher, path: str) -> list[str]:
    """The pinned essays are the 49 that RULER's text opens with. It scrapes the others."""
    name = "Paul Graham's essays"
    if path:
        text = read_json(fetcher.fetch(name, path=path), "PaulGrahamEssays.json")["text"]
    else:
        sources = map(github_files(__file__, *_ESSAYS), sorted(checksums_beside(__file__)))
        text = "".join(read_text(fetcher.fetch(name, each)) for each in sources)
    if not (words := list(text.split())):
        raise ValueError("it has no text")
    return words


def squad(fetcher: Fetcher, path: str) -> list[Question]:
    questions = []
    for article in read_json(fetcher.fetch("SQuAD", _SQUAD, path=path), "squad.json")["data"]:
        texts = [each["context"] for each in article["paragraphs"]]
        questions += [
            Question(asked["question"], [a["text"] for a in asked["answers"]], [text], texts)
            for text, paragraph in zip(texts, article["paragraphs"], strict=True)
            for asked in paragraph["qas"]
            if not asked["is_impossible"]
        ]
    return questions


def hotpot(fetcher: Fetcher, path: str) -> list[Question]:
    questions = []
    for row in read_json(fetcher.fetch("HotpotQA", _HOTPOT, path=path), "hotpotqa.json"):
        texts = {title: f"{title}\n{''.join(sentences)}" for title, sentences in row["context"]}
        supporting = {title for title, _ in row["supporting_facts"]}
        needed = [text for title, text in texts.items() if title in supporting]
        questions.append(Question(row["question"], [row["answer"]], needed, [*texts.values()]))
    return questions
