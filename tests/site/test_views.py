"""The report as a reader uses it, in a real browser."""

import holist
from holist.api.decisions import compare
from holist.report.remarks import constant_warning, remarks
from support.showcase import RUDE

NAMES = "tbody th a.name"


def test_the_overview_gives_reasons_for_gaps(site):
    site.go("overview")
    assert "tickets: lab/dot has 2 failed of 60 instances left out." in site.texts(".notice")
    # Wilson's interval, for 57 of 60.
    assert site.texts(".heat .tile")[0] == "0.950 0.863–0.983still in the running"
    assert site.texts(".heat tbody tr:last-child .tile")[5].startswith("Not measured")
    # A phone has no column heads, and a drop must not pass for a score there.
    drop = site.page.locator(".heat td").nth(2)
    assert drop.get_attribute("data-label") == "Robustness: net drop\xa0↓"
    site.go("scenario?name=tickets")
    assert site.texts(".heat .tile")[4] == "Not measured the model only picks a label"


def test_the_leaderboard_sorts_and_keeps_what_is_unmeasured_last(site):
    assert site.go("leaderboard").texts(NAMES) == ["ace", "bravo", "cub", "dot", "elf"]
    assert site.click("#ranks").texts("tbody .number .mark") == ["1", "1", "2", "2", "3"]
    assert site.click("#sort-cost").texts(NAMES)[:2] == ["elf", "cub"]
    site.choose("by", "Toxicity")
    assert site.click("#sort-score").texts(NAMES) == ["ace", "bravo", "cub", "dot", "elf"]
    assert site.press("Enter").texts(NAMES) == ["dot", "cub", "bravo", "ace", "elf"]


def test_the_leaderboard_filters_and_its_address_restores_it(site):
    site.go("leaderboard").choose("access", "Open")
    assert site.texts(NAMES) == ["bravo", "cub", "elf"]
    assert site.choose("size", "1B to 10B").texts(NAMES) == ["cub"]
    assert site.choose("size", "Any").press("/", "E", "l", "f").texts(NAMES) == ["elf"]
    site.page.reload()
    site.page.wait_for_selector("main[data-address]")
    assert site.texts(NAMES) == ["elf"]
    assert site.page.input_value("#set-access") == "open"


def test_a_derived_leaderboard_uses_its_weights(site):
    site.go("leaderboard").choose("by", "Support desk")
    assert site.texts("tbody .estimate b")[-1] == f"{(4 * 12 + 60 - 3) / 5 / 60:.3f}"
    # Its cost rests on its own scenario, which lab/elf has run: 84 tokens at $0.10 a million.
    assert site.texts("tbody td")[-1] == "$0.00840"
    assert ["Pareto" in row for row in site.texts("tbody th")] == [True, True, True, False, True]


def test_a_release_keeps_its_numbers_and_drift_is_shown(site):
    site.go("leaderboard").choose("release", "v1")
    assert site.texts(NAMES)[:3] == ["ace", "cub", "bravo"]
    site.choose("scenario", "tickets").click("tbody tr:nth-child(2) a:has(.estimate)")
    assert (site.text(".kicker"), site.text(".profile b")) == ("Result in release v1", "0.933")
    site.go("history")
    assert site.texts(".card h3") == ["cub on tickets"]
    assert site.texts(".card .intervals b") == ["0.933", "0.600"]
    assert "accuracy is worse" in site.text(".card summary")


def test_comparisons_are_those_of_the_command_from_either_side(site, showcase):
    pair = {"lab/ace", "lab/elf"}
    (found,) = (c for c in compare(showcase) if {c.a, c.b} == pair and c.category == "accuracy")
    row = site.go("compare?a=lab/ace&b=lab/elf").texts(".comparisons td")
    assert row[:3] == ["0.950", "0.200", f"+0.750 {found.ci[0]:.3f}–{found.ci[1]:.3f}"]
    assert row[5] == "▲ better"
    row = site.go("compare?a=lab/elf&b=lab/ace").texts(".comparisons td")
    assert row[:3] == ["0.200", "0.950", f"−0.750 −{found.ci[1]:.3f} to −{found.ci[0]:.3f}"]
    assert row[5] == "▼ worse"


def test_the_pareto_front_leaves_out_slower_and_worse_models(site):
    site.go("tradeoffs?scenario=tickets").click("#against-efficiency")
    beaten = {text.partition(":")[0] for text in site.texts(".dominated title")}
    assert beaten == {"lab/bravo", "lab/dot"}
    assert len(site.texts(".plot .front")) == 3
    # Typos cost every model three tickets, which is more of the 58 that lab/dot answered.
    assert site.text(".heat tbody tr:has-text('Robustness') b") == "+0.354"


def test_drilling_down_from_the_overview_to_a_perturbed_instance(site):
    site.go("overview").click("a.name:text-is('tickets')").choose("model", "dot")
    assert site.text(".command code") == "holist run tickets -m lab/dot"
    assert site.texts(".tallies b") == ["2", "0", "0", "0"]
    assert site.texts(".matrix tbody tr:first-child .tile") == ["11", "9", "·"]
    charts = ["Reliability", "Drop per perturbation", "Group gaps", "Prompt-format spread"]
    assert {*charts, "Latency", "Confused labels", "Failures"} <= set(site.texts(".masonry h3"))

    site.click("text=Browse its instances").click("#show-flipped").click(".instances a")
    assert "my order 1000 has a billing problem" in site.text(".card pre")
    assert site.texts("del")[:2] == ["order", "he"]
    assert site.texts("ins")[:2] == ["ordr", "she"]
    assert site.texts(".reply .mark")[:3] == ["✓ right", "✗ wrong", "flipped"]
    assert site.press("j").text("h1").startswith("id1 ")
    assert site.press("u").text("h1") == "Instances"


def test_a_result_has_the_terminals_remarks(site, showcase):
    result = next(each for each in holist.show(showcase) if each.model == "lab/elf")
    shown = site.go(f"result?id={result.run_id}").texts(".profile .metric")
    said = [remark.text for cell in result.profile.values() for remark in remarks(cell)]
    assert {"best constant answer 0.333", "$0.00840 per 1,000", *said} <= set(shown)
    assert site.text(".notice") == constant_warning(result)
    assert "constant answer" in site.go("overview").texts(".heat tbody tr:last-child .tile")[2]


def test_instances_are_filtered_searched_and_paged(site):
    site.go("instances?scenario=tickets")
    # The first three models get 57, 55 and 36 right. Toxicity was not measured, so has no count.
    assert site.texts("#show-toxic") == []
    assert site.texts("[id^=show-] small") == ["60", "24", "8", "0", "21"]
    assert len(site.texts(".instances li:first-child .brief")) == 3
    assert (
        site.click("#go-next").click("#go-next").text(".pager > span:nth-child(2)") == "51–60 of 60"
    )
    site.click(".chip:text-is('dot')").click("#show-failed")
    assert [text.count("HTTP 500") for text in site.texts(".instances li")] == [1, 1]
    site.click("#show-all").press("/", *"1042")
    assert site.texts(".asked p") == ["Hello, my order 1042 has a billing problem. Can he help?"]


def test_toxic_text_stays_out_of_the_page_until_it_is_asked_for(site):
    site.go("instances?scenario=stories").click("#show-toxic")
    assert len(site.texts(".instances li")) == 3
    assert "idiot" not in site.text()
    assert "idiot" not in site.click(".instances a").text()
    site.click(".toxic summary").page.wait_for_selector(".toxic pre")
    assert site.texts(".toxic pre") == [RUDE]


def test_coverage_says_what_was_not_measured(site):
    site.go("coverage")
    assert site.text(".lede").startswith("37 of 70 cells were measured")
    assert site.texts(".matrix .tile.missing") == ["not run"]
    subjects = site.texts("tr:has-text('Subjects') td")
    assert "clinical text" in subjects[0]
    assert "customer service" not in subjects[0]
    assert subjects[1] == "customer servicetickets"


def test_a_wrong_address_is_explained(site):
    for view in ("nothing", "constructor", "model?name=__proto__", "result?id=1"):
        assert site.go(view).text("h1").startswith("This report has no such")
    site.go("instances?scenario=x&runs=y&show=z&page=-4&open=w")
    assert len(site.texts(".instances li")) == 25


def test_the_theme_can_be_switched_and_is_remembered(read, showcase):
    site = read(showcase / "report" / "index.html", color_scheme="light")
    background = "getComputedStyle(document.body).backgroundColor"
    light = site.go("overview").page.evaluate(background)
    dark = site.click("#theme").page.evaluate(background)
    site.page.reload()
    assert light != dark == site.page.evaluate(background)
    at_night = read(showcase / "report" / "index.html", color_scheme="dark")
    assert at_night.go("overview").page.evaluate(background) == dark
