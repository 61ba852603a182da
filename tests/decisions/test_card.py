"""The model card, and text staying text in everything that these commands write."""

from xml.etree import ElementTree

import pytest
from huggingface_hub import ModelCard
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import holist
from holist.core.models.requests import failure
from holist.report import markdown
from support.command import cli
from support.decisions import FAILED, OUT, measure, register, right, store, written
from support.scripted import said

AWKWARD = '1<2 & </td></script>|[red]`x`*"\\\x1b[2J'
POLICY = "[[rule]]\nmetric = 'accuracy'\nmin = 0.5\n"


def test_the_hub_parses_the_metadata(model, capsys):
    store(model, a=right(8, 10), b=right(1, 10))
    store(model, "other", a=right(1, 4))
    assert cli(capsys, "card", OUT, "-m", "a", "--to", "README.md").code == 0
    card = ModelCard.load("README.md")
    found = [(r.dataset_name, r.metric_type, r.metric_value) for r in card.data.eval_results]
    assert found == [("quiz", "answer_match", 0.8), ("other", "answer_match", 0.25)]
    assert card.data.model_name == "a"
    assert "| Accuracy | `answer_match` | 0.800 | 0.490 to 0.943 | 10 |" in card.text
    assert "| Toxicity |  | not measured |" in card.text
    assert "- Toxicity on `quiz` and `other`: " in card.text
    assert holist.show()[0].signature in card.text


def test_an_incomplete_score_is_never_bare(model):
    store(model, a=[1] * 6 + [0] * 2 + [FAILED] * 2)
    card = ModelCard(holist.card())
    assert "0.750 (0.600 to 0.800 with the unanswered)" in card.text
    assert "Of 10 instances, 2 failed." in card.text
    assert not card.data.eval_results


@pytest.mark.parametrize(("name", "message"), [(None, "alpha, beta"), ("alpa", "mean 'alpha'")])
def test_a_card_is_for_one_known_model(model, name, message):
    store(model, alpha=[1], beta=[1])
    with pytest.raises(holist.HolistError, match=message):
        holist.card(OUT, name)


@given(st.text(st.sampled_from(" ab_*`|\\<>&[]()!#~:/@.\n;")), st.sampled_from(["escape", "code"]))
@example(AWKWARD, "code")
def test_markdown_shows_text_as_written(text, form):
    source = markdown.table(["h", "i"], [[getattr(markdown, form)(text), "end"]])
    page = ElementTree.fromstring(MarkdownIt("gfm-like", {"linkify": False}).render(source))
    first, last = page.iter("td")
    assert ("".join(first.itertext()), last.text) == (markdown.one_line(text), "end")
    assert {child.tag for child in first} <= {"code"}


def everything_written(capsys, label):
    gate = ["gate", OUT, written("policy.toml", POLICY), "--format"]
    commands = {
        "card": ["card", OUT, "-m", label],
        "release": ["release", OUT, "v1", "--allow-incomplete", "--json"],
        "compare": ["compare", OUT],
        "comparisons": ["compare", OUT, "--json"],
        "show": ["show", OUT],
    } | {name: [*gate, name] for name in ("table", "json", "markdown", "junit", "prometheus")}
    ended = {name: cli(capsys, *command) for name, command in commands.items()}
    assert {each.code for each in ended.values()} <= {0, 1}
    return {name: each.out for name, each in ended.items()}


def test_an_awkward_name_stays_text_everywhere(model, capsys):
    store(model, **{AWKWARD: right(9, 10), "b": right(0, 10)})
    outputs = everything_written(capsys, AWKWARD)
    shown = AWKWARD.replace("\x1b", "\\x1b")
    assert not any("\x1b" in text for text in outputs.values())
    assert f"Ship {shown}." in outputs["compare"]
    assert shown in next(ElementTree.fromstring(outputs["junit"]).iter("testcase")).get("name")
    card = ModelCard(outputs["card"])
    assert card.data.model_name == shown
    for text in (card.text, outputs["markdown"]):
        page = MarkdownIt("gfm-like", {"linkify": False}).render(text)
        assert shown in "".join(ElementTree.fromstring(f"<p>{page}</p>").itertext())
    assert r'model="1<2 & </td></script>|[red]`x`*\"\\\\x1b[2J"} 1' in outputs["prometheus"]


def test_a_private_evaluation_is_quoted_nowhere(model, capsys):
    register("quiz", 3, answer="secret answer")
    for label in "ab":
        measure(
            model,
            label,
            [said("secret reply"), "secret answer", failure("secret echo")],
            private=True,
        )
    for name, text in everything_written(capsys, "a").items():
        assert text, name
        assert "secret" not in text, name
        assert "the man" not in text, name
