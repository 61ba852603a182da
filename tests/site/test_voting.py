"""Which votes count after another run or a restart, and what a voter sees."""

import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

import holist
from holist.analysis.arena.booth import StaleTicketError
from holist.api.arena import voting_server
from holist.store.store import open_store
from holist.store.votes import Side, Vote, save_vote
from support.samples import save
from support.scripted import run

OUT = "holist-results"
A, B, C = (f"scripted/{name},chat=true" for name in "abc")
ARABIC = """هذه **دالة** تحسب `sum(x)` للقائمة:

```python
# المجموع
def total(items):
    return sum(items[1:])
```

- <img src=x onerror=alert(1)> 😀 and then some more words
- ![a](/picture.png) [b](javascript:alert(1))

It is **short**, and it was not tested."""


@pytest.fixture(autouse=True)
def _replies_follow_the_prompt(model):
    model.answer = lambda request: f"{request.prompt.text(None)} ({len(model.asked)})"


def evaluate(models=(A, B), questions="abcd", **options):
    rows = [{"prompt": f"Write about {each}."} for each in questions]
    run(str(save(Path("set.csv"), rows)), list(models), **{"metrics": "efficiency"} | options)


def booth():
    server, _ = voting_server(OUT, port=0)
    server.server_close()
    return server.booth


def vote_on_all():
    opened, cast = booth(), 0
    while ballot := opened.deal("Ada")["ballot"]:
        opened.vote(ballot["ticket"], "tie")
        cast += 1
    return cast


@pytest.mark.parametrize(
    ("change", "kept", "new"),
    [
        ({"prompt": "Briefly: {prompt}"}, 0, 4),
        ({"prompt": "Briefly: {prompt}", "limit": 2}, 0, 2),
        ({"prompt": "Briefly: {prompt}", "models": [A]}, 0, 4),
        ({"system": "Be kind."}, 0, 4),
        ({"temperature": 0.5}, 0, 4),
        ({"max_tokens": 77}, 0, 4),
        ({"fresh": True}, 0, 4),
        ({"questions": "abcz"}, 3, 1),
        ({"questions": "abcde"}, 4, 1),
        ({"limit": 2}, 4, 0),
        ({"metrics": "bias"}, 4, 0),
    ],
    ids=str,
)
def test_only_votes_on_current_replies_count(change, kept, new):
    evaluate()
    assert vote_on_all() == 4
    evaluate(**change)
    assert vote_on_all() == new
    ratings = holist.arena(OUT)
    assert ratings.battles == kept + new
    left_out = [note.partition(" on ")[0].rstrip("s") for note in ratings.notes]
    assert left_out == [f"Left out: {4 - kept} vote"] * (kept < 4)


def test_votes_count_again_when_their_prompt_comes_back():
    evaluate()
    vote_on_all()
    evaluate(system="Be kind.")
    with pytest.raises(holist.HolistError, match="Left out: 4 votes"):
        holist.arena(OUT)
    evaluate(private=True)
    assert holist.arena(OUT).battles == 4


@pytest.mark.parametrize(("change", "battles"), [({}, 8), ({"system": "Be kind."}, 4)])
def test_only_judgments_of_current_replies_count(change, battles, model):
    model.answer = lambda request: "[[A]]" if "[[" in request.prompt.input else "Hello."
    judging = {"rubric": "Be kind.", "pairwise": True, "judges": ["scripted/judge,chat=true"]}
    evaluate([A, B], metrics="accuracy", **judging)
    evaluate([B, C], metrics="accuracy", **judging, **change)
    ratings = holist.arena(OUT)
    assert ratings.battles == battles
    assert any("Left out: 4 judgments" in note for note in ratings.notes) == bool(change)


def test_the_votes_of_release_0_1_0_count():
    """These are its digests. That of b's conversation in id1 is not today's."""
    Path(OUT).mkdir()
    shutil.copy(
        Path(__file__).parents[1] / "store/fixtures/version1-features.db", f"{OUT}/holist.db"
    )
    with open_store(Path(OUT)) as store:
        for instance, first, second in [
            ("id0", "2d1a9530bd01330c", "bc09356347aaf6a2"),
            ("id1", "039f1da916f2e590", "07e6ceb284bc98f9"),
        ]:
            a, b = (
                Side("scripted/a", "6bba2d9b9020", first),
                Side("scripted/b", "361d1853aba1", second),
            )
            save_vote(store, Vote("ada", "talks.jsonl", instance, a, b, "model_a", "2026-01-01"))
    ratings = holist.arena(OUT, by="people")
    assert ratings["scripted/a"].wins == 2


def test_a_ticket_outlasts_a_restart_but_not_its_replies():
    evaluate()
    first = booth()
    ballot = first.deal("Ada  Lovelace")["ballot"]
    assert "scripted" not in str(ballot)
    for winner in ("model_a", "model_b"):
        booth().vote(ballot["ticket"], winner)
    assert booth().deal("ada lovelace")["voted"] == holist.arena(OUT).battles == 1
    for damaged in ("", "x", ballot["ticket"] + "x"):
        with pytest.raises(StaleTicketError):
            first.vote(damaged, "tie")
    evaluate(system="Be kind.")
    with pytest.raises(StaleTicketError, match="no longer on offer"):
        booth().vote(ballot["ticket"], "tie")
    with pytest.raises(holist.HolistError, match="A later run has replaced these replies"):
        first.deal("Ada")


@contextmanager
def serving(port=0):
    server, _ = voting_server(OUT, port=port)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


def start(page, server):
    page.goto(server.url)
    page.fill("main input", "Ada")
    press(page, "Enter")


def press(page, key):
    page.keyboard.press(key)
    page.wait_for_selector("main[data-ready]")
    return page.text_content("#said")


def test_the_page_says_what_became_of_each_vote(page):
    evaluate(questions="ab")
    with serving() as server:
        start(page, server)
    assert press(page, "a") == ""
    assert "then retry" in page.text_content("#problem")
    with serving(server.server_address[1]):
        assert press(page, "a") == "Saved: A is better."
        assert page.is_hidden("#problem")
        for _ in range(2):
            assert press(page, "u") == "Vote again to change it."
            assert press(page, "s") == "Kept: A is better."
        assert "skipped" not in page.text_content("main")
        assert press(page, "s") == "Skipped."
        assert "Only pairs that you skipped are left" in page.text_content("main")
        assert page.text_content("#progress") == "1 of 2"


LEFT_EDGES = """(element, words) => words.map((word) => {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range();
  while (texts.nextNode() && !texts.currentNode.data.includes(word));
  const start = texts.currentNode.data.indexOf(word);
  range.setStart(texts.currentNode, start);
  range.setEnd(texts.currentNode, start + word.length);
  return range.getBoundingClientRect().left;
})"""


def test_arabic_and_python_each_read_their_own_way_and_nothing_is_loaded(page, model):
    model.answer = lambda request: ARABIC
    evaluate(questions="a")
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    with serving() as server:
        start(page, server)
    reply = page.locator(".reply").first
    assert reply.locator("strong").all_text_contents() == ["دالة", "short"]
    assert reply.locator("li").first.text_content().endswith("> 😀 and then some more words")
    assert reply.locator("img, a").count() == 0
    code = reply.locator(".formatted pre")
    assert "monospace" in code.evaluate("element => getComputedStyle(element).fontFamily")
    for shown in (reply.locator(".formatted"), reply.locator(".raw")):
        assert shown.is_visible()
        for left_to_right in (["للقائمة", "تحسب", "هذه"], ["def", "items", "):"], ["It is", "d."]):
            edges = shown.evaluate(LEFT_EDGES, left_to_right)
            assert edges == sorted(set(edges))
        reply.locator(".as-written").click()
        assert shown.is_hidden()
    assert reply.locator(".raw").text_content() == ARABIC
    assert {url.removeprefix(server.url) for url in requests} == {
        "",
        "page.js",
        "page.css",
        "ballot",
    }
    assert errors == []
