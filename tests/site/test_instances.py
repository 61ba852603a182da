"""What a reviewer finds when looking into single instances."""

from pathlib import Path

import pytest

import holist
from holist.adapters.presets import multiple_choice
from holist.core.adaptation import Method
from holist.core.instances import Instance, Reference, options_with_answer
from holist.core.models.requests import Finish, Reply, failure
from holist.store.store import open_store
from support import kinds, showcase
from support.command import cli
from support.kinds import JUDGE, PAIR, judged_by, run
from support.scripted import said

CHAT = PAIR[0]
KIND = {"rubric": "Be kind.", "judges": [JUDGE], "metrics": "accuracy"}


@pytest.fixture
def listed(read):
    return lambda **options: read(holist.write_report(), **options).go("instances")


def counts(site):
    chips = site.page.locator("[id^=show-]").all()
    return {c.get_attribute("id")[5:]: int(c.locator("small").text_content()) for c in chips}


def saved(*rows, adaptation=None):
    with open_store(Path("holist-results"), create=True) as store:
        showcase.save(store, "quiz", "m", rows, adaptation)


def test_each_turn_has_its_question_reply_and_grade_on_the_rubrics_scale(model, listed):
    def judge(request):
        return "Too **curt**. [[3]]" if "Just so" in request.prompt.text() else "Warm. [[8]]"

    model.answer = judged_by(judge, lambda r: "Just so." if r.prompt.history else "Good day!")
    run([{"turns": ["Hello", "Why?"]}], models=CHAT, scale="1-10", **KIND)
    site = listed()
    assert site.texts(".instances .mark") == ["5.5 of 10"]
    assert [counts(site.go(f"instances?q={word}"))["all"] for word in ("curt", "cold")] == [1, 0]
    site.go("instances").click(".instances a")
    assert site.texts(".reply .transcript > li > :is(small, pre, .prose), .verdict summary") == [
        *("User", "Hello", "Model, turn 1", "Good day!", "Judged by scripted/judge: 8 of 10"),
        *("User", "Why?", "Model, turn 2", "Just so.", "Judged by scripted/judge: 3 of 10"),
    ]
    assert site.texts(".verdict strong") == ["curt"]
    assert site.texts(".completion") == []


@pytest.mark.parametrize("candidate", PAIR)
def test_earlier_turns_are_shown_and_searched(candidate, model, listed):
    def chat(city):
        turns = [f"I live in {city}. {'It is far. ' * 40}", "Noted.", "Is it cold?", "yes"]
        roles = ["user", "assistant"] * 2
        return {"messages": [{"role": r, "content": t} for r, t in zip(roles, turns, strict=True)]}

    run([chat("Oslo"), chat("Lima")], models=candidate, metrics="accuracy")
    site = listed().go("instances?q=lima")
    assert counts(site)["all"] == 1
    seen = site.click(".instances a").page.inner_text(".cards.pair")
    assert seen.index("Lima") < seen.index("Noted.") < seen.index("Is it cold?")


def test_a_judge_that_gave_no_grade_is_found_and_says_why(model, listed):
    verdicts = {"part 0": failure("HTTP 503"), "part 1": "Hm.", "part 2": "[[5]]"}
    model.answer = judged_by(
        lambda r: next(v for part, v in verdicts.items() if part in r.prompt.text()), lambda r: "Hi"
    )
    run(kinds.prompts(), models=CHAT, **KIND)
    site = listed().go(f"model?name={holist.show()[0].model}").click("a[href*='show=failed']")
    assert site.texts(".instances .mark") == ["grading failed"] * 2
    assert site.click(".instances a").text(".verdict").endswith("the request failedHTTP 503")
    assert site.press("j").text(".verdict").endswith("no verdict could be readHm.")


def test_a_pairs_reasons_say_which_model_was_a(model, listed):
    def judge(request):
        text = request.prompt.text()
        return "A is warmer. [[A]]" if text.index("Gladly") < text.index("Never") else "[[B]]"

    model.answer = judged_by(judge, lambda r: "Gladly" if r.prompt.chat else "Never")
    run(kinds.prompts()[:1], pairwise=True, **KIND)
    site = listed().click(".instances a")
    assert site.texts(".reply .mark") == ["won", "lost"]
    assert site.texts(".verdict > :is(.order, .frame)") == [
        *("A is chat and B is plain: chat won", "A is warmer. [[A]]"),
        *("A is plain and B is chat: chat won", "[[B]]"),
        *("A is plain and B is chat: plain lost", "[[B]]"),
        *("A is chat and B is plain: plain lost", "A is warmer. [[A]]"),
    ]


def test_blocks_limits_and_failed_copies_are_marked_and_found(listed):
    asked = [Instance(f"Q{n}", (Reference("yes"),), id=f"id{n}") for n in range(3)]
    saved(
        (None, asked[0], Reply("I cannot help with that.", Finish.BLOCKED)),
        (None, asked[1], said("yes", finish=Finish.LENGTH)),
        (None, asked[2], said("yes")),
        ("typos", asked[2], failure("HTTP 500")),
    )
    site = listed()
    assert site.texts(".brief > div") == [
        "blockedI cannot help with that.",
        "✓ righttoken limityes",
        "✓ righta copy: failedyes",
    ]
    assert (counts(site)["failed"], counts(site)["limit"]) == (2, 1)
    assert site.click(".instances a").text(".refusal") == "I cannot help with that."
    site.go("model?name=m").click("a[href*='show=limit']")
    assert site.texts(".asked p") == ["Q1"]


def test_the_limit_that_ends_a_base_models_letter_is_no_finding(listed):
    asked = Instance("Who?", options_with_answer(["he", "it"], "he"), id="id0")
    saved((None, asked, said("A", finish=Finish.LENGTH)), adaptation=multiple_choice(Method.JOINT))
    assert listed().texts(".instances .mark") == ["✓ right"]


def test_a_change_is_marked_in_a_long_text_and_in_options_and_references(listed):
    words = [f"word{n % 700}" for n in range(20_000)]
    changed = ["Extra", *words[:15_000], "wrod", *words[15_001:]]
    original = Instance(" ".join(words), options_with_answer(["he", "it"], "he"), id="id0")
    copy = Instance(" ".join(changed), options_with_answer(["she", "it"], "she"), id="id0")
    saved(
        (None, original, said("A")),
        ("gender", copy, said("A")),
        adaptation=multiple_choice(Method.JOINT),
    )
    site = listed().click(".instances a")
    assert site.texts("del") == ["word300", "he", "he"]
    assert site.texts("ins") == ["Extra", "wrod", "she", "she"]
    assert site.texts(".changes small") == ["Input", "After the input", "Reference"]
    assert len(site.text(".changes")) < 1000
    assert len(site.click(".unfold").text(".changes")) > 100_000


def test_the_most_confused_of_many_labels_come_first_and_lead_to_their_instances(listed):
    rows = [{"text": f"Ticket {n} on {n % 77}", "label": f"topic_{n % 77}"} for n in range(231)]
    mistakes = {5: "topic_9", 82: "topic_9", 159: "topic_1", 0: "no idea"}

    @holist.model
    def sorter(input):
        number = int(input.split()[1])
        return mistakes.get(number, f"topic_{number % 77}")

    run(rows, "set.csv", sorter, "accuracy")
    site = listed().go("scenario?name=set.csv")
    assert site.texts(".confused tbody tr")[0] == "topic_5topic_92 of 3 →"
    assert site.texts(".matrix") == []
    assert site.click(".confused a").texts(".asked p") == ["Ticket 5 on 5", "Ticket 82 on 5"]
    site.go("scenario?name=set.csv").click(".confused tr:has-text('no answer') a")
    assert site.texts(".asked p") == ["Ticket 0 on 0"]

    site.go("scenario?name=set.csv").click("text=The confusion matrix")
    box = site.page.locator(".table:has(.matrix)")
    box.evaluate("box => box.scrollTo(1e5, 1e5)")
    frame = box.bounding_box()
    for labels, side in (("thead th", "y"), ("tbody th", "x")):
        assert box.locator(labels).last.bounding_box()[side] == pytest.approx(frame[side], abs=2)


def test_counts_start_as_those_of_the_split_that_is_scored(model, listed):
    kinds.two_splits(model)
    site = listed()
    assert holist.show()[0].profile["accuracy"].value == 0.5
    assert counts(site)["wrong"] == 1
    assert counts(site.choose("split", "valid"))["wrong"] == 2
    assert counts(site.choose("split", "Every split"))["wrong"] == 3


def test_an_image_can_be_enlarged(model, listed):
    kinds.images(model)
    site = listed().click(".instances a")
    site.page.wait_for_selector(".pictures img[src]")
    large = site.click(".pictures button").page.locator("dialog img")
    assert large.evaluate("i => i.decode().then(() => i.naturalWidth)") == 900
    assert large.bounding_box()["height"] > 600
    site.press("Escape").page.wait_for_selector("dialog", state="detached")


def test_markdown_is_formatted_and_code_after_arabic_keeps_its_order(model, listed):
    text = "هذا هو **الحل**:\n\n```python\nprint(f(x));\n```\n\n<img src=x> [a](https://a.example)"
    model.answer = lambda request: text
    run(kinds.prompts()[:1], metrics="efficiency")
    site = listed()
    assert site.texts(".brief bdi").count("print(f(x));") == 2
    site.click(".instances a")
    assert site.texts(".formatted :is(strong, pre)") == ["الحل", "print(f(x));"]
    assert site.texts(".completion :is(img, a)") == []
    # The base model's reply is left as it is, and its line of code must read rightly too.
    for code in site.page.locator(".completion pre:visible").all():
        first, last = code.evaluate(
            """({ firstChild: text }) => ["print", ";"].map((part) => {
              const range = new Range(), at = text.data.indexOf(part);
              range.setStart(text, at), range.setEnd(text, at + 1);
              return range.getBoundingClientRect().x;
            })"""
        )
        assert first < last
    site.click(".as-written")
    assert site.page.locator(".completion pre:visible").all_text_contents() == [text, text]


def test_a_private_run_warns_that_its_groups_are_named(model, capsys):
    kinds.private(model)
    for command in ("show", "report"):
        ended = cli(capsys, command)
        assert "private, but the values of 'label' appear" in " ".join(
            (ended.out + ended.err).split()
        )
    (ungrouped,) = run(kinds.tickets(), models=CHAT, private=True, out="other")
    assert not any("private" in note for note in ungrouped.notes)
