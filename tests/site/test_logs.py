from pathlib import Path

import holist
from holist.api.report import report


def test_the_site_shows_agreement_the_rows_that_differ_and_their_other_columns(read):
    Path("log.csv").write_text(
        "question,answer,reply,verdict,team\n"
        "Norway?,Oslo,Oslo,correct,north\n"
        "Peru?,Lima,The City of Kings,correct,<b>south</b>\n"
        "Fiji?,Suva,,,sea\n"
    )
    holist.run("log.csv", replies="reply", grades="verdict", metrics="accuracy", progress=False)
    site = read(report("holist-results")).go("model?name=reply")
    assert "On 2 graded replies" in site.text()
    assert "1 without a reply" in site.text()
    site.click("a.more[href*=differs]")
    assert site.texts(".instances .mark") == ["✗ wrong", "people: right"]
    assert site.click(".instances a").texts(".columns pre") == ["<b>south</b>"]
