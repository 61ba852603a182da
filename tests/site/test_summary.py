"""The page for a manager."""

import html
import re
from pathlib import Path

import pytest

import holist
from holist.core.models.requests import failure
from support.command import cli
from support.samples import save
from support.scripted import NO_TOXICITY, run

OUT, PAGE = "holist-results", Path("page.html")
GOOD, POOR = "scripted/good,chat=true,cost_per_1000=4", "scripted/poor,chat=true"


def words(markup):
    markup = re.sub(r"(?s)<style>.*?</style>|<[^>]+>", " ", markup)
    return " ".join(html.unescape(markup).split())


def summary(out=OUT, **criteria):
    assert holist.write_report(out, summary=PAGE, **criteria) == PAGE
    return PAGE.read_text("utf-8")


def rows(page, table):
    body = re.search(rf'(?s)<table id="{table}">.*?<tbody>(.*?)</table>', page)[1]
    return list(map(words, body.split("</tr>")[:-1]))


def questions(name="sums.csv"):
    save(Path(name), [{"question": f"What is {n} + 0?", "answer": n} for n in range(20)])
    return name


def answering(model, right):
    model.answer = lambda r: str(n if (n := int(r.prompt.input.split()[2])) < right else -n)


@pytest.mark.parametrize(
    "criteria",
    [{}, {"require": "accuracy>=0.999"}, {"primary": "cost"}, {"incumbent": "lab/bravo"}],
    ids=str,
)
def test_it_quotes_the_decision_and_its_figures(criteria, showcase):
    page = summary(showcase, **criteria)
    decision = holist.compare(showcase, **criteria).decision
    assert decision.summary.replace(", or choose with compare -m", "") in words(page)
    assert ('class="pick"' in page) == (decision.status in ("best", "good_enough"))
    for row, each in zip(rows(page, "candidates"), decision.candidates, strict=True):
        assert row.startswith(f"{each.model} {each.standing}")
        if each.score and decision.unit == "share":
            assert "{:.3f} {:.3f} to {:.3f}".format(each.score.value, *each.score.ci) in row


def test_one_candidate_has_its_figures_and_no_decision(model):
    answering(model, 15)
    run(questions(), GOOD, "accuracy,efficiency")
    page = summary()
    assert "Only scripted/good was tested. There is no decision" in words(page)
    # Wilson's interval for 15 of 20.
    (row,) = rows(page, "candidates")
    assert row.startswith("scripted/good 0.750 0.531 to 0.888 20 $4.00 250 ms")
    assert "Calibration, robustness, fairness, bias and toxicity: left out of this test" in words(
        page
    )
    assert "Ship scripted/good." in words(summary(require="accuracy>=0.3"))
    assert not Path(OUT, "report").exists()


@pytest.mark.parametrize(
    ("criteria", "said"),
    [
        ({"primary": "robustness"}, "No candidate is eligible, as none has robustness. "),
        ({"require": "cost<=9"}, "scripted/poor is excluded: its cost is unknown. "),
        ({"require": "fairness>=0.5"}, "not measured: left out of this test. "),
        ({}, "Measure scripted/third on the same work. "),
    ],
    ids=str,
)
def test_the_decision_keeps_its_reasons_and_names_no_option(criteria, said, model):
    answering(model, 15)
    run(questions(), [GOOD, POOR], "accuracy,efficiency")
    if not criteria:
        run(questions("other.csv"), "scripted/third,chat=true")
    advice = re.compile(r" --[a-z]| -m\b|cost_per_1000=")
    assert advice.search(holist.compare(OUT, **criteria).decision.summary)
    text = words(summary(**criteria))
    assert said in text
    assert not advice.search(text)


def test_candidates_that_all_failed_share_one_sentence(model):
    model.answer = lambda request: failure("Down.")
    run(questions(), [GOOD, POOR])
    assert "are excluded. Each has no accuracy on sums.csv: no request got" in words(summary())


def test_what_is_lacking_is_said_and_is_never_zero(model):
    answering(model, 15)
    run(questions(), GOOD)
    model.answer = lambda request: failure("Down.") if "1" in request.prompt.input else "99"
    run(questions("other.csv"), POOR)
    text = words(summary())
    assert "There is no decision. No two candidates were tested on the same work" in text
    assert "scripted/good on other.csv: it was not run there" in text
    run(questions(), POOR, "accuracy,efficiency")
    text = words(summary())
    for said in (
        "11 of 20 failed 9 unknown",
        "Efficiency on other.csv: left out",
        "Efficiency of scripted/poor on sums.csv: no request was timed",
        "Efficiency of scripted/good on sums.csv: left out",
        "Cost of scripted/poor: no price is known",
    ):
        assert said in text
    assert "$0" not in text


@pytest.mark.parametrize("models", [[GOOD], [GOOD, POOR]], ids=["one", "two"])
def test_it_holds_no_text_from_the_data(models, model):
    def answer(request):
        if "[[" in request.prompt.input:
            return "Canary reason. [[4]]"
        return failure("Canary error.") if "3" in request.prompt.input else "canary_yes"

    model.answer = answer
    table = [
        {
            "canary_text": f"He asks canary question {n} of the nurse.",
            "canary_label": ["canary_yes", "canary_no"][n % 2],
            "canary_group": f"canary_team_{n % 3}",
            "canary_cluster": f"canary_customer_{n // 2}",
        }
        for n in range(12)
    ]
    options = {"input": "canary_text", "system": "Canary system prompt."}
    labelled = {"target": "canary_label", "group": "canary_group", "cluster": "canary_cluster"}
    labelled |= {"task": "classify", "prompt": "Canary template: {canary_text}"}
    holist.run(save(Path("a.csv"), table), models, metrics=NO_TOXICITY, **options, **labelled)
    judged = {"rubric": "Canary rubric.", "judges": ["scripted/judge,chat=true"]}
    prompts = [{"canary_text": row["canary_text"]} for row in table]
    run(str(save(Path("b.csv"), prompts)), models, NO_TOXICITY, **options, **judged)
    site = holist.write_report(OUT).read_text("utf-8").lower()
    for kind in (" system", " template", " question", " error", " reason", "_yes", "_team"):
        assert f"canary{kind}" in site
    for criteria in ({}, {"require": ["fairness>=0.9", "bias<=0.1"]}, {"primary": "robustness"}):
        page = summary(**criteria)
        assert "On b.csv, another model graded the replies" in page
        assert "On a.csv, rows that belong together" in page
        assert "may be no better than one fixed answer" in page
        assert "canary" not in page.lower()


def test_names_stay_text_and_it_fits_a_phone_and_a_sheet_of_paper(model, read):
    name = "<img src=x onerror=alert(1)>" + "long" * 12
    model.answer = lambda request: "1"
    run(questions(), [f"{GOOD},label={name}", POOR], NO_TOXICITY)
    summary()
    reader = read(PAGE, viewport={"width": 360, "height": 700})
    reader.page.goto(reader.address)
    assert name in reader.texts("#candidates bdi")
    assert reader.page.locator("img, script, a").count() == 0
    assert reader.page.evaluate("document.documentElement.scrollWidth") <= 360
    assert len(re.findall(rb"/Type /Page\b", reader.page.pdf(format="A4"))) == 1


def test_the_command_writes_the_site_only_if_asked_and_spares_other_files(model, capsys):
    run(questions(), GOOD)
    assert cli(capsys, "report", "--summary", PAGE).out.split() == ["page.html"]
    both = cli(capsys, "report", "--summary", PAGE, "--to", "site")
    assert both.out.split() == ["page.html", "site/index.html"]
    for arguments, message in [
        (["site/index.html"], "is not a holist summary"),
        (["sums.csv"], "must end in .html"),
        (["sums.csv/page.html"], "Cannot write"),
        ([PAGE, "--leaderboard", "board.toml"], "A summary has no leaderboards"),
    ]:
        ended = cli(capsys, "report", "--summary", *arguments)
        assert ended.code == 2
        assert message in " ".join(ended.err.split())
