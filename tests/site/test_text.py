"""Any text is shown as written, and private text not at all."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holist.adapters.presets import classification
from holist.api.report import report
from holist.core.adaptation import Method
from holist.core.instances import Instance, Reference
from holist.core.models.requests import failure
from holist.report.site import files
from holist.report.site.chunks import script_safe_json
from holist.report.site.instances import _parts
from holist.store.store import open_store
from support.command import strict_json
from support.scripted import define, run
from support.showcase import reply, save

AWKWARD = [
    "1<2 & </td></script>",
    "<!--<script>",
    "<b>bold</b> &amp; $script $data ${x}",
    "__proto__",
    "naïve ✓ \u2028 \\u003c \"' 日本語 🙂",
]


@pytest.mark.parametrize("largest", [files.LARGEST_SINGLE_FILE, 0])
def test_replies_names_and_labels_are_shown_as_written(read, monkeypatch, largest):
    monkeypatch.setattr(files, "LARGEST_SINGLE_FILE", largest)
    name, adaptation = AWKWARD[0], replace(classification(AWKWARD), method=Method.GENERATION)
    rows = [
        (None, Instance(text, (Reference(text),), id=text, group=text), reply(text))
        for text in AWKWARD
    ]
    with open_store(Path("out"), create=True) as store:
        for label in (name, "__proto__"):
            save(store, name, label, rows, adaptation, notes=(name,), command=name)
    site = read(report("out"))

    site.go("instances").click(".instances a")
    for text in AWKWARD:
        assert site.page.locator(".completion").all_text_contents() == [text, text]
        site.press("j")
    site.click(".kicker a.name")
    assert site.text("h1") == site.text(".command code") == site.text(".notes li") == name
    assert {name, "__proto__"} <= set(site.texts(".matrix tbody th"))
    assert f"{name}n = 1" in site.texts(".intervals .label")
    for view in ("overview", "leaderboard", "compare", "tradeoffs", "coverage", "history"):
        assert "script>" in site.go(view).text()
        assert site.texts("main script") == []


def test_undefined_statistics_are_null_and_the_tables_still_render(read, model):
    define([("One?", "yes")])
    run(model="scripted/answers", metrics="accuracy,calibration,efficiency")
    model.answer = lambda request: failure("HTTP 500")
    run(model="scripted/fails", metrics="accuracy,calibration,efficiency")
    page = report()
    documents = re.findall(
        r'type="application/json" id="[\w-]+">(.*)</script>', page.read_text("utf-8")
    )
    summary, *_ = map(strict_json, documents)
    assert summary["runs"][0]["profile"]["calibration"]["ci"] is None

    site = read(page).go("overview")
    tiles = site.texts(".heat .tile")
    assert tiles[6].endswith("no interval")
    assert tiles[7] == "Not measured no request got a reply"
    for view in ("leaderboard", "compare", "tradeoffs", "instances", "scenario?name=quiz"):
        assert "NaN" not in site.go(view).page.inner_html("main")
    assert script_safe_json([float("nan"), {"a": float("-inf")}]) == '[null,{"a":null}]'


def test_a_private_evaluation_leaves_no_text_and_the_site_says_so(read):
    adaptation = replace(classification(["SECRET-a", "SECRET-b"]), method=Method.GENERATION)
    replies = [reply("SECRET-a"), reply("SECRET-b"), failure("cannot parse SECRET")]
    rows = [
        (None, Instance(f"SECRET {n}", (Reference("SECRET-a"),), id=f"id{n}"), each)
        for n, each in enumerate(replies)
    ]
    recipe = {"adaptation": {"instructions": adaptation.instructions}}
    with open_store(Path("out"), create=True) as store:
        save(store, "quiz", "m", rows, adaptation, private=True, recipe=recipe)
    page = report("out")
    assert "secret" not in page.read_text("utf-8").lower()
    site = read(page).go("instances")
    assert "is private" in site.text(".notice")
    assert site.texts(".instances .mark") == ["✓ right", "✗ wrong", "failed"]
    assert "is private" in site.click(".instances a").text(".notice")


def test_a_difference_holds_both_texts(site):
    site.go("overview")

    @given(*[st.text("ab \n.é🙂", max_size=30)] * 2, st.sampled_from([1, 100]))
    def check(before, after, repeats):
        before, after = before * repeats, after * repeats
        pieces = site.page.evaluate(
            "(texts) => differences(...texts).map(({ tag, text }) => [tag, text])", [before, after]
        )
        assert "".join(text for tag, text in pieces if tag != "ins") == before
        assert "".join(text for tag, text in pieces if tag != "del") == after

    check()


@given(st.text(st.characters(exclude_categories=["Cs"])) | st.sampled_from(AWKWARD))
def test_json_for_a_script_element_keeps_the_text_and_cannot_end_it(text):
    encoded = script_safe_json({text: text})
    assert encoded.isascii()
    assert "<" not in encoded
    assert strict_json(encoded) == {text: text}


@given(st.text("ab", max_size=8), st.text("ab", max_size=3))
def test_the_parts_of_a_prompt_make_the_prompt(prompt, text):
    assert "".join(_parts({"prompt": prompt, "input": text, "episode": None})) == prompt
