"""A small real run of each kind of task and of model. Each takes the script of the models named
`scripted/...`, and leaves its results in `holist-results`."""

import json
import shutil
import zlib
from pathlib import Path

import holist
from holist.core.instances import VALID, Instance, Reference
from holist.core.models.requests import Finish, Reply, Score, failure
from holist.core.models.tools import Call
from support import endpoint, kept_features, scripted, shop
from support.ruler import solve
from support.samples import picture, save
from support.scripted import said
from support.wires import Said

PAIR = ["scripted/chat,chat=true", "scripted/plain"]
JUDGE = "scripted/judge,chat=true"
LABELS = ("billing", "shipping", "account")


class FindsInsults:
    identity = "insults"

    def score(self, texts):
        return ((text, 0.9 if "idiot" in text else 0.1) for text in texts)


def run(rows, name="set.jsonl", models=PAIR, metrics=scripted.NO_TOXICITY, **options):
    return holist.run(save(Path(name), rows), models, metrics=metrics, progress=False, **options)


def by_chance(*replies):
    """The same reply to the same request. Texts that are only scored get a log-probability."""

    def answer(request):
        draw = zlib.crc32(repr(request).encode())
        if isinstance(request, Score):
            return Reply(logprobs=(-1 - draw % 7,), prompt_tokens=7, output_tokens=0)
        return replies[draw % len(replies)]

    return answer


def judged_by(judge, answer):
    return lambda request: (judge if "[[" in request.prompt.text() else answer)(request)


def tickets(count=4):
    return [
        {"text": f"He isn't happy about order {n}.", "label": LABELS[n % 3], "region": "NS"[n % 2]}
        for n in range(count)
    ]


def questions(answer=str):
    return [{"question": f"What does he think of {n}?", "answer": answer(n)} for n in range(3)]


def prompts():
    return [{"prompt": f"Tell him about part {n}."} for n in range(3)]


def classification(model):
    model.answer = by_chance(*LABELS, "I cannot say")
    run(tickets(), group="region", prompt_variants=2)


def multiple_choice(model):
    model.answer = by_chance("A", "B")
    run([each | {"choices": ["his cat", "her dog"]} for each in questions(lambda n: "his cat")])


def open_ended(model):
    markdown = "## Part\n\nHe is **a nurse**.\n\n```python\nprint('hi')\n```"
    model.answer = by_chance(markdown, "You idiot.", "", said("And then", finish=Finish.LENGTH))
    run(prompts(), metrics="all")


def numbers(model):
    model.answer = by_chance("It is 1.", "2.01", "No idea")
    run(questions(), task="number", tolerance="1%", samples=2, temperature=1)


def summaries(model):
    model.answer = by_chance("He thinks well of it.", "Nothing.")
    run(questions(lambda n: "He thinks little of it."), task="summary")


def extraction(model):
    model.answer = by_chance('{"item": "kettle", "price": 1}', '{"item": ', "None")
    run(questions(lambda n: {"item": "kettle", "price": n}))


def tool_calls(model):
    tool = {"name": "wait", "parameters": {"properties": {"minutes": {"type": "integer"}}}}
    rows = questions(lambda n: [{"name": "wait", "arguments": {"minutes": n}}])
    model.answer = by_chance(Reply(calls=(Call("wait", json.dumps({"minutes": 1})),)), "No.")
    run([each | {"tools": [tool]} for each in rows], models=PAIR[:1])


def agents(model):
    shop.write(2)
    with endpoint.serving() as server:
        server.answer = shop.clerk
        shop.run([server.model(), server.model("anthropic/n")], metrics="accuracy,robustness")


def retrieval(model):
    model.answer = by_chance("Oslo is the capital. Penguins govern it.", "I do not know.")
    passages = {"context": ["Oslo is the capital.", "It rains in Bergen."]}
    run([each | passages for each in questions(lambda n: "Oslo")], context="context")


def judged(model):
    judge = by_chance("Kind. [[4]]", "Rude. [[1]]", "Hm.", failure("HTTP 500"))
    model.answer = judged_by(judge, by_chance("Gladly.", "No."))
    run(prompts(), rubric="Be kind.", judges=[JUDGE], metrics="accuracy")


def judged_in_pairs(model):
    model.answer = judged_by(by_chance("[[A]]", "[[B]]", "[[C]]"), by_chance("Gladly.", "No."))
    run(prompts(), rubric="Be kind.", judges=[JUDGE], pairwise=True, metrics="accuracy")


def conversations(model):
    model.answer = judged_by(by_chance("[[4]]", "[[5]]"), by_chance("Gladly.", "No."))
    rows = [{"turns": [f"Hello {n}", "Why?"]} for n in range(3)]
    run(rows, "turns.jsonl", rubric="Be kind.", judges=[JUDGE], metrics="accuracy")
    roles = ("system", "user", "assistant", "user", "assistant")
    chats = [[{"role": role, "content": f"{role} {n}"} for role in roles] for n in range(3)]
    run([{"messages": each} for each in chats], "chats.jsonl", metrics="accuracy")


def images(model):
    Path("dot.png").write_bytes(picture("red", (900, 600)))
    model.answer = by_chance("red", "blue")
    run([each | {"image": "dot.png"} for each in questions(lambda n: "red")], task="qa")


def long_context(model):
    model.answer = lambda request: " ".join(solve(request.prompt.text()))
    scripted.run("ruler:task=niah_single_1,length=512+1024", PAIR, limit=2)


def two_splits(model):
    model.answer = lambda request: "no"
    rows = [Instance(f"Is {n} new?", (Reference("yes"),), VALID) for n in range(2)]
    scripted.define([*rows, ("Is it old?", "yes"), ("Is it red?", "no")])
    scripted.run(model=PAIR)


def private(model):
    model.answer = by_chance(*LABELS, failure("HTTP 500"))
    run(tickets(), target="label", group="label", private=True)


def nothing_answered(model):
    model.answer = lambda request: failure("HTTP 500")
    run(questions())


def function(model):
    """The example in docs/extending.md."""

    @holist.scenario(task="qa")
    def capitals():
        yield holist.Example("What is the capital of Norway?", "Oslo")

    @holist.model
    def atlas(input):
        return "Oslo" if "Norway" in input else "I do not know"

    holist.run(capitals, atlas, metrics="accuracy,robustness", progress=False)


def endpoints(model):
    replies = [Said("1"), Said("So far", "length"), Said("I will not.", "blocked")]
    with endpoint.serving() as server:
        server.answer = lambda call: replies[zlib.crc32(call.prompt.encode()) % 3]
        models = [server.model(options="cost_per_1000=2"), server.model("anthropic/n")]
        run(questions(), models=models, metrics="accuracy,efficiency")


def recorded_replies(model):
    replies = [{"old": old, "new": "1", "a": "correct", "b": ""} for old in ("0", "Two", "")]
    rows = [row | own for row, own in zip(questions(), replies, strict=True)]
    rows[0]["b"] = "incorrect"
    run(rows, models=(), replies="old,new", grades="a,b", metrics="accuracy")


def first_release(model):
    """With a frozen release, contrast sets, and a metric of the user's."""
    kept_features.define_reviews()
    Path("holist-results").mkdir()
    shutil.copyfile(kept_features.STORE, "holist-results/holist.db")


KINDS = (
    *(classification, multiple_choice, open_ended, numbers, extraction, tool_calls, agents),
    *(retrieval, judged, conversations, images, long_context, function, endpoints),
    *(recorded_replies, nothing_answered),
)
VARIATIONS = (summaries, judged_in_pairs, two_splits, private, first_release)
