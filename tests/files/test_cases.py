"""Files that were once misread, and what is past a limit."""

import subprocess
import sys
from pathlib import Path

import pytest

import holist
from holist.episodes.limits import LONGEST_REPLY
from holist.metrics.catalogue import find_metric
from holist.scenarios.files.load import DataFile, load_file
from holist.scenarios.files.spec import Layout
from support.shared import SHARED

CASES = SHARED / "cases" / "files"
FULL = Path("/dev/full")


def understood(path, **layout):
    try:
        _, benchmark = load_file(DataFile(str(path), layout=Layout(**layout)))
    except holist.HolistError as error:
        return str(error)
    rows = [f"{each.input} = {each.answers[0]};" for each in benchmark.parts[0].load(None)]
    return " ".join([*benchmark.explanation, *rows])


@pytest.mark.skipif(not CASES.is_dir(), reason="The cases are absent.")
@pytest.mark.parametrize(
    ("name", "layout", "expected"),
    [
        ("backslash.csv", {}, "line 2: a quoted cell"),
        ("polish_cp1250.csv", {}, "Faktura jest błędna. = b;"),
        ("f32.parquet", {}, "= 0.1;"),
        ("ragged.csv", {}, "line 2: 'Frankreich' lies beyond"),
        ("header_in_data.csv", {"target": ["type"]}, "7 rows"),
        ("swallow.csv", {}, "Quotes join lines 2 to 4"),
        ("crlf.csv", {}, "Once upon\na time = a;"),
        ("stray_cell_XFD1048576.xlsx", {}, "cell XFD1048576 is not empty"),
        ("stray_cell_Z1048576.xlsx", {}, "cell Z1048576 is not empty"),
    ],
)
def test_a_file_is_read_as_written_or_refused_with_its_line(name, layout, expected):
    assert expected in understood(CASES / name, **layout)


@pytest.mark.parametrize("day", ["04/03/2024", "3/4/24", "04.03.2024", "4. 3. 2024", "2024/03/04"])
def test_dates_are_not_taken_for_numbers(day):
    Path("a.csv").write_text(f"question,answer\nWhen?,{day}\n")
    assert f"task: qa; input: question; target: answer. When? = {day};" in understood("a.csv")


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        *((each, 1) for each in ("March 4, 2024", "On the 4th of Mar. 2024.", "2024/3/4")),
        *((each, 0) for each in ("April 3, 2024", "04/03/2024", "March 2024", "not 4 March 2024")),
    ],
)
def test_a_date_matches_however_it_is_spelt_unless_that_is_ambiguous(reply, right):
    assert find_metric("answer_match").compare("2024-03-04", reply) == right


def test_a_reply_past_the_limit_is_neither_wrong_nor_paid_for_again():
    Path("a.csv").write_text("question,answer\nloop,yes\nlong,yes\nshort,yes\n")
    asked = []

    @holist.model
    def looping(prompt):
        asked.append(prompt)
        return "yes" + "!" * LONGEST_REPLY * ("loop" in prompt)

    for _ in range(2):
        results = holist.run("a.csv", looping, metrics="accuracy", progress=False)
        (result,) = results
        accuracy = result.profile["accuracy"]
        assert (accuracy.value, accuracy.n, result.failed, len(asked)) == (1, 2, 1, 3)
        assert results.complete
    assert "over 4,000,000 characters" in " ".join(result.notes)


@pytest.mark.skipif(not FULL.exists(), reason="There is no full device.")
def test_a_full_standard_output_is_the_user_s_to_mend():
    with FULL.open("w") as full:
        command = [sys.executable, "-m", "holist", "--version"]
        ended = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    (message,) = ended.stderr.splitlines()
    assert ended.returncode == 2
    assert "Cannot write the output: No space left" in message
