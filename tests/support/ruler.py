"""Model-written stand-ins for RULER's corpora, and a reader that answers its prompts."""

import json
import re
from collections import Counter
from pathlib import Path


def write_corpora():
    """In the formats of the makers' `json` folder."""

    def fact(number):
        return f"Town {number} lies by a river. The code of town {number} is c{number}x."

    def question(number):
        return f"What is the code of town {number}?"

    def paragraph(n):
        answerable = {"question": question(n), "answers": [{"text": f"c{n}x"}]}
        unanswerable = {"question": "Who knows?", "answers": [], "is_impossible": True}
        return {"context": fact(n), "qas": [answerable | {"is_impossible": False}, unanswerable]}

    contents = {
        "PaulGrahamEssays": {"text": "Good work takes time.\nFew people will wait. " * 300},
        "english_words": {str(n): f"rare{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(676)},
        "squad": {
            "data": [{"paragraphs": [paragraph(5 * a + n) for n in range(5)]} for a in range(8)]
        },
        "hotpotqa": [
            {"question": question(n), "answer": f"c{n}x", "supporting_facts": [[f"T{n}", 0]]}
            | {"context": [[f"T{m}", [fact(m)]] for m in range(n, n + 10)]}
            for n in range(30)
        ],
    }
    Path("json").mkdir(exist_ok=True)
    for name, content in contents.items():
        Path("json", f"{name}.json").write_text(json.dumps(content))
    return "json"


def solve(prompt):
    *_, context, question = prompt.split("\n")
    if asked := re.search(r"magic \w+ for (.+?) mentioned", question):
        keys = re.split(", (?:and )?", asked[1])
        needles = re.findall(r"One of the special magic \w+ for (.+?) is: ([\w-]+)\.", prompt)
        return [value for key, value in needles if key in keys]
    if asked := re.search(r"the value (\d+)", question):
        holders = [asked[1]]
        for name, value in re.findall(r"VAR (\w+) = (?:VAR )?(\w+)", prompt):
            holders += [name] * (value in holders)
        return holders[1:]
    if "10 most common" in question:
        return [word for word, _ in Counter(re.split(r" ?\d+\. ", context)).most_common(10)]
    if "coded text" in question:
        return [word for word, _ in Counter(re.findall(r"\b[a-z]{6}\b", context)).most_common(3)]
    town = re.search(r"town \d+", question)[0]
    return re.findall(rf"code of {town} is (\w+)", prompt)[:1]
