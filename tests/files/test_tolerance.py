"""--tolerance, units and percentages, from a file to its score."""

import json

import pytest

import holist
from holist.metrics.answers.numbers import number_match
from support.shared import MIRROR

MILLIONS, BILLIONS = "Sales, in USD millions?", "Sales? Answer in  USD billions."


@pytest.mark.parametrize(
    ("key", "question", "tolerance", "right", "wrong"),
    [
        ("200", "", "1%", ["198", "202"], ["197.9", "202.1", "-200", "2", "200000"]),
        ("-200", "", "1%", ["-201"], ["201"]),
        ("0", "", "1%", ["0"], ["0.001"]),
        ("10", "", "0.5", ["9.5", "10.5"], ["10.51"]),
        ("0.25", "What share?", "", ["25%", "1/4"], ["0.25%", "25", "2.5%"]),
        ("0.25", "What percentage?", "", ["25%", "0.25%"], ["25"]),
        ("25", "", "1%", ["25%"], ["0.25", "2500%", "0.25%"]),
        ("25%", "", "", ["25%", "25", "0.25"], ["0.25%", "2500%"]),
        ("3500000", "", "", ["3.5 million", "3500k"], ["3.5", "3.5 billion"]),
        ("3.5 million", "", "1%", ["3,510,000"], ["3.5", "3.5 billion"]),
        ("1577", MILLIONS, "", ["1577", "1.577 billion", "1,577,000,000"], ["1577 billion"]),
        ("1577", MILLIONS, "1%", ["1.58 billion"], ["1.577 million", "1.577 thousand", "1577%"]),
        ("389000000", MILLIONS, "", ["389 million"], ["389 billion"]),
        ("0.4", BILLIONS, "0.5", ["389 million"], ["7", "40%", "389 billion"]),
        ("389", "", "", ["389"], ["389 million"]),
        ("389", "", "0", ["$389 million"], ["389 million", "$389 billion", "$389 thousand"]),
        ("389", "What were its sales?", "1%", ["389 million"], ["389 billion"]),
        ("6", "How many legs has a $5 toy ant?", "1%", ["6"], ["6 million", "$6 million"]),
        ("6", "How many came?", "", ["6"], ["600%", "6%"]),
        ("0.7", "By what percent did it rise?", "", ["0.7%", "70%"], ["7%"]),
        ("1.3", "What percentage failed?", "", ["1.3%"], ["130%"]),
        ("0.09", "Rain has a 30% chance. What is the probability of two?", "", ["9%"], ["0.09%"]),
        ("0.09", "At a 30% rate, what is left?", "", ["9%"], ["0.09%"]),
        ("5", "What is the probability?", "", ["5%"], ["500%"]),
        ("1.4", "What is the payout ratio?", "", ["140%"], ["1.4%"]),
        ("0.654", "Growth, in percent? Round to one decimal place.", "", ["65.4%"], ["0.654%"]),
        ("0.01", "Round it to two decimal places.", "1%", ["0.0142", "1.42%"], ["0.016"]),
    ],
)
def test_a_number_matches_in_the_units_of_its_key(key, question, tolerance, right, wrong):
    credited = [each for each in right + wrong if number_match(key, each, question, tolerance)]
    assert credited == right


def saved(folder, rows):
    path = folder / "data.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


def accuracy(results):
    return results.to_dict()["results"][0]["profile"]["accuracy"]


def test_a_tolerance_is_suggested_and_signed_and_sends_nothing(tmp_path):
    asked = []

    @holist.model
    def rounder(prompt):
        asked.append(prompt)
        return "The answer is 333."

    rows = [{"question": f"Third {n}?", "answer": 333 + n / 10} for n in range(1, 5)]
    file, options = saved(tmp_path, rows), {"out": tmp_path / "out", "metrics": "accuracy"}
    strict = holist.run(file, rounder, **options)
    sent = len(asked)
    assert (accuracy(strict)["value"], accuracy(strict)["near_misses"]) == (0, 4)
    assert "--tolerance 1%" in strict.to_json()
    runs = [holist.run(file, rounder, tolerance=each, **options) for each in ("1%", 0.25, ".250")]
    assert [accuracy(each)["value"] for each in runs] == [1, 0.5, 0.5]
    assert len({each.to_dict()["results"][0]["signature"] for each in (strict, *runs)}) == 3
    assert len(asked) == sent


@pytest.mark.parametrize("form", ['tolerance = "1%"\n{data}', "{data}tolerance = 0.5"])
def test_an_evaluation_file_gives_a_tolerance(tmp_path, form):
    saved(tmp_path, [{"question": "How far?", "answer": 100, "reply": "100.4"}])
    config = tmp_path / "eval.toml"
    config.write_text(form.format(data='[[data]]\nfile = "data.jsonl"\nreplies = "reply"\n'))
    assert accuracy(holist.run(str(config), out=tmp_path / "out", metrics="accuracy"))["value"] == 1


@pytest.mark.parametrize(
    ("answer", "tolerance", "message"),
    [("Oslo", "1%", "has no effect"), *((5, x, "such as 1%") for x in (-1, "100%", "nan", "a"))],
)
def test_a_tolerance_that_cannot_apply_is_refused(tmp_path, answer, tolerance, message):
    file = saved(tmp_path, [{"question": "Which?", "answer": answer, "reply": "5"}])
    with pytest.raises(holist.HolistError, match=message):
        holist.run(file, replies="reply", tolerance=tolerance, out=tmp_path / "out")


def test_numbers_among_words_are_compared_as_numbers(tmp_path):
    pairs = [("Oslo", "Oslo"), ("Rome", "Bern"), (50, "It was $50.2 in 2020."), (7, "7 or 9")]
    rows = [{"question": f"Q{n}?", "answer": a, "reply": r} for n, (a, r) in enumerate(pairs)]
    results = holist.run(
        saved(tmp_path, rows), replies="reply", tolerance="1%", out=tmp_path, metrics="accuracy"
    )
    alone = results.to_dict()["results"][0]["metrics"]["number_match"]
    assert (accuracy(results)["value"], alone["value"], alone["n"]) == (0.5, 0.5, 2)


def test_a_decimal_comma_is_announced_and_replies_may_follow_it(tmp_path, capsys):
    file = tmp_path / "data.csv"
    file.write_text("question;answer;reply\na;7,25;7,25\nb;4.321;4.321\nc;9.000;9000\nd;2.500;2,5")
    results = holist.run(str(file), replies="reply", out=tmp_path / "out", metrics="accuracy")
    assert accuracy(results)["value"] == 0.75
    assert "decimal comma" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "most_credited"), [("gpt-4_oracle", 0), ("llama2_singleStore", 1)]
)
def test_financebench_is_graded_as_people_graded_it(tmp_path, name, most_credited):
    if not (files := list(MIRROR.glob(f"*/patronus-ai/financebench/*/results/{name}.jsonl"))):
        pytest.skip("FinanceBench's runs are not in the mirror")
    columns = {"target": "gold_answer", "replies": "model_answer", "grades": "label"}
    results = holist.run(str(files[0]), tolerance="1%", out=tmp_path, metrics="accuracy", **columns)
    others = accuracy(results)["agreement"]["others"]
    (found,) = (each for each in others if each["metric"] == "number_match")
    credited = sum(each["n"] for each in found["confusion"] if each["grader"] > each["people"])
    assert found["n"] >= 52
    assert found["same"] >= 0.9
    assert credited <= most_credited
