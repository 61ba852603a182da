"""Images and verdicts in the report, and the voting page."""

import threading
from pathlib import Path

import pytest

import holist
from holist.api.arena import voting_server
from support.samples import picture, save
from support.scripted import run

MODELS = ["scripted/careful,chat=true", "scripted/hasty"]
MARKUP = "<img src=x onerror=alert(1)>"


def evaluate(model, **options):
    def answer(request):
        if "[[" in request.prompt.input:
            return "It is kind enough. [[4]]"
        return f"Careful {MARKUP}" if request.prompt.chat else "Hasty"

    model.answer = answer
    Path("dot.png").write_bytes(picture("red"))
    rows = [{"image": "dot.png", "prompt": f"Describe part {number}."} for number in range(4)]
    return run(str(save(Path("set.csv"), rows)), MODELS, **options)


@pytest.mark.parametrize("private", [False, True])
def test_the_browser_shows_images_and_verdicts_unless_they_are_private(private, model, read):
    evaluate(model, rubric="Be kind.", judges=["scripted/judge,chat=true"], private=private)
    holist.write_report("holist-results")
    page = Path("holist-results/report/index.html")
    for secret in ("data:image/jpeg", "kind enough"):
        assert (secret in page.read_text()) != private
    if not private:
        site = read(page).go("instances").click(".instances a")
        site.page.wait_for_selector(".pictures img[src]")
        assert (
            site.page.locator(".pictures img").first.evaluate(
                "i => i.decode().then(() => i.naturalWidth)"
            )
            == 48
        )
        assert "[image]" in site.text()
        assert site.texts(".verdict summary") == ["Judged by scripted/judge: 4 of 5"] * 2


def test_a_team_votes_blind_and_the_votes_become_ratings(model, browser):
    evaluate(model, metrics="efficiency")
    server, _ = voting_server("holist-results", port=0)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    page, errors, seen = browser.new_page(), [], []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    try:
        page.goto(server.url)
        page.fill("main input", "Ada")
        page.keyboard.press("Enter")
        for number in range(4):
            page.wait_for_function(
                "seen => { const asked = document.querySelector('.asked');"
                "return asked && !seen.includes(asked.textContent) }",
                arg=seen,
            )
            seen.append(page.text_content(".asked"))
            assert "scripted" not in page.content()
            assert page.locator(".asked img").count() == 1
            replies = page.locator(".reply .words").all_text_contents()
            assert sorted(replies) == [f"Careful {MARKUP}", "Hasty"]
            side = replies.index("Hasty") if number == 0 else 1 - replies.index("Hasty")
            # The page ignores a vote that comes as fast as a double click.
            page.wait_for_timeout(400)
            page.click(f"[data-winner=model_{'ab'[side]}]")
        page.wait_for_selector("text=You have voted on every pair")
    finally:
        page.close()
        server.shutdown()
        server.server_close()
    assert errors == []
    best, worst = holist.arena("holist-results").to_dict()["ratings"]
    assert (best["model"], worst["model"]) == ("scripted/careful", "scripted/hasty")
    # Odds of three to one.
    assert best["rating"] - worst["rating"] == pytest.approx(190.85, abs=0.1)
