"""Which columns hold what, and which answers they name."""

import json
from pathlib import Path

import pytest

from holist import HolistError
from holist.scenarios.files.load import DataFile, as_data_file, load_file
from holist.scenarios.files.spec import Layout
from support.shared import MIRROR, needs_mirror


def load(content, keys="", **layout):
    if not isinstance(content, str):
        content = "\n".join(map(json.dumps, content))
    Path("data.csv").write_text(content, encoding="utf-8")
    file = as_data_file(f"data.csv:{keys}" if keys else "data.csv")
    found, benchmark = load_file(DataFile(file.path, file.keys, Layout(**layout)))
    return found, benchmark.parts[0].load(None), benchmark.adaptation


def answers(content, keys="", **layout):
    return [list(instance.answers) for instance in load(content, keys, **layout)[1]]


@pytest.mark.parametrize(
    ("content", "task", "inputs", "targets"),
    [
        ("id,Ticket Text,Category\n1,a,x\n2,b,y", "classify", ["Ticket Text"], ["Category"]),
        ("subject,body,label\na,b,x\nc,d,y", "classify", ["subject", "body"], ["label"]),
        ("Frage,Art\nWo ist es,x\nWie,y\nWas,x\nWer,y", "classify", ["Frage"], ["Art"]),
        ("question,answer\na,yes\nb,no\nc,yes\nd,no", "classify", ["question"], ["answer"]),
        ("question,answer,category\na,Oslo,x\nb,Lima,x", "qa", ["question"], ["answer"]),
        ("question,context,answer\na,b,Oslo", "qa", ["context", "question"], ["answer"]),
        ("question,answer1,answer2\na,UK,Britain", "qa", ["question"], ["answer1", "answer2"]),
        ("input,expected\na,3\nb,$4.50", "number", ["input"], ["expected"]),
        ("question,A,B,answer\nq,x,y,B", "choice", ["question"], ["answer"]),
        ("article,summary\na,b", "summary", ["article"], ["summary"]),
        ("text,label,output\na,x,p\nb,y,q", "classify", ["text"], ["label"]),
        ("What is the time?\nWrite a poem.", "open", ["1"], []),
        ("id,prompt\n1,Hello", "open", ["prompt"], []),
    ],
)
def test_what_is_obvious_is_guessed(content, task, inputs, targets):
    layout, _, _ = load(content)
    assert (layout.task, list(layout.input), list(layout.target)) == (task, inputs, targets)


@pytest.mark.parametrize(
    ("content", "layout", "message"),
    [
        (
            "foo,bar,baz\n1,2,3",
            {},
            "is the input. Its columns are: foo, bar, baz. Say so with --input",
        ),
        ("prompt,question,answer\na,b,c", {}, "is the input"),
        ("text,outcome\na,b", {}, "is the answer.*--task open"),
        ("text,intent,sentiment\na,b,c", {}, r"the answer \(intent or sentiment\)"),
        ("Where is it,x\nWhy,y\nWhat,x\nWho,y\nHow,x", {}, "no header"),
        ("text,label\na,x\nb,y", {"input": "txt"}, "Did you mean 'text'"),
        ("text,label\na,x\nb,y", {"prompt": "{text} {label}", "target": "label"}, "give away"),
        ("text,label\na,x\nb,y", {"prompt": "Classify it"}, "names no column"),
        ("text,label\na,x\nb,y", {"task": "clasify"}, "Did you mean 'classify'"),
        ("text,label\na,x\nb,y", {"task": "choice"}, "is the options"),
        ("text,label\na,x\nb,y", {"labels": "x,z"}, "line 3: 'y' is not one of --labels"),
        ("text,label\na,x\nb,x", {}, "1 distinct labels"),
        ("text,label\na,x\nb,\nc,y", {}, "data.csv, line 3: it has no label"),
        ("text,label\na,x\n ,y", {}, "line 3: it has no text"),
        ("text,label\na,x\nb,#N/A", {}, "line 3: the answer is the spreadsheet error"),
        (
            "question,A,B,C,answer\nq,x,y,z,A\nq,x,y,z,D",
            {},
            "line 3: the answer 'D' is none of its 3",
        ),
        ("question,A,B,C,answer\nq,x,y,,C", {}, "none of its 2 options"),
        ("question,choices,answer\nq,x,x", {}, "fewer than two options"),
        ("question,choices,answer\nq,x|y|z,1", {}, "index0 or index1.*answers_are="),
        ("question,choices,answer\nq,2|1|0,2", {}, "text or index0"),
        ("question,answer\na,1\nb,2\nc,3\nd,n/a", {}, "line 5: the answer 'n/a' is not one plain"),
        ("question,answer,ground_truth\na,b,c", {}, "answer or ground_truth"),
        *(
            (f"question,answer\na,{text}", {"task": "number"}, "not one plain number")
            for text in ("3 or 4", "<5", "Apollo 11", "8-")
        ),
        ("question,answer\na,(8)", {"task": "number"}, "not one plain number"),
        ("question;answer\na;1,250", {}, "line 2.*decimal=point or decimal=comma"),
        ("question;answer\na;1,5\nb;2.5", {}, "Write them all alike"),
    ],
)
def test_what_is_unclear_or_wrong_stops_with_the_fix(content, layout, message):
    with pytest.raises(HolistError, match=message):
        load(content, **layout)


def test_labels_differing_in_case_or_spacing_are_one():
    content = (
        "text,label\na,billing\nb, Billing \nc,billing.\nd,billing\ne,Tech  Help\nf,ｂｉｌｌｉｎｇ"
    )
    _, instances, adaptation = load(content)
    assert adaptation.labels == ("billing", "Tech Help")
    assert {instance.answers[0] for instance in instances} == set(adaptation.labels)


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ("question,choices,answer\nq,x|y|z|,z\nr,x|y|z,X", ""),
        ("question,options,answer\nq,x;y;z,(c)\nr,x;y;z,A", ""),
        ("question,choices,answer\nq,x|y|z,2\nr,x|y|z,0", ""),
        ("question,choices,answer\nq,x||z|y,C\nr,x|y|z,A", ""),
        ([{"question": "q", "choices": ["x", None, "z", "y"], "answer": n} for n in (2, 0)], ""),
        ("question,choices,answer\nq,\"['x' 'y'\n 'z']\",C\nr,['x' 'y' 'z'],A", ""),
        ("question,choices,answer\nq,x|y|z,3\nr,x|y|z,1", ""),
        ("question,choices,answer\nq,x|z|y,2\nr,x|y|z,1", "answers_are=index1"),
        ("""question,choices,answer\nq,"['x', 'y', 'z']",C\nr,"[""x"", ""y"", ""z""]",x""", ""),
        ("question,Option A,Option B,Option C,Option D,correct\nq,x,,y,z,D\nr,x,y,z,,A", ""),
        (
            [
                {"question": "q", "options": dict(zip("ABC", "xyz", strict=True)), "answer": a}
                for a in "CA"
            ],
            "",
        ),
        (
            [
                {"question": "q", "choices": {"text": [*"xyz"], "label": [*"ABC"]}, "answerKey": a}
                for a in "CA"
            ],
            "",
        ),
    ],
)
def test_options_and_their_answers_in_every_common_form(content, keys):
    _, instances, _ = load(content, keys)
    assert [(sorted(each.options), each.answers) for each in instances] == [
        (["x", "y", "z"], ("z",)),
        (["x", "y", "z"], ("x",)),
    ]


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ([{"question": "q", "answers": ["UK", "Britain"]}], ""),
        ([{"question": "q", "answers": {"text": ["UK", "Britain"], "answer_start": [1, 2]}}], ""),
        ('question,answer\nq,"[""UK"", ""Britain""]"', ""),
        ("question,answer\nq,['UK' 'Britain']", ""),
        ("question,answers\nq,\"{'text': array(['UK', 'Britain']), 'answer_start': [1]}\"", ""),
        ("question,answer\nq,UK | Britain|", "answer_separator=|"),
    ],
)
def test_several_accepted_answers(content, keys):
    assert answers(content, keys) == [["UK", "Britain"]]


@pytest.mark.parametrize("answer", ["[1, 2]", "[a]", "[]", "[", "a|b"])
def test_an_answer_that_only_looks_like_a_list_stays_whole(answer):
    assert answers(f'question,answer\nq,"{answer}"') == [[answer]]


@pytest.mark.parametrize(
    ("content", "keys", "expected"),
    [
        ('question,answer\na,"1,250"\nb,２０', "", ["1,250", "20"]),
        ("question;answer\na;1.250,5\nb;1.250", "", ["1250.5", "1250"]),
        ("question;answer\na;1,250\nb;1 000", "decimal=comma", ["1.250", "1000"]),
        ("question,answer\na,2+2=4 #### 4\nb,-8", "", ["4", "-8"]),
        (
            "question,answer\na,- 7\nb,1\nc,2\nd,5 m\ne,3\nf,4\ng,6\nh,8",
            "",
            ["-7", "1", "2", "5 m", *"3468"],
        ),
    ],
)
def test_numbers_follow_the_file_s_decimal_mark(content, keys, expected):
    assert answers(content, keys) == [[number] for number in expected]


def test_a_whole_number_is_one_label_with_or_without_its_point():
    assert load("text,label\na,1\nb,1.0\nc,0")[2].labels == ("0", "1")


def test_the_file_s_own_ids_are_kept_if_they_are_distinct():
    assert [each.id for each in load("id,prompt\nT1,a\nT2,b")[1]] == ["T1", "T2"]
    assert [each.id for each in load("id,prompt\nT1,a\nT1,b")[1]] == ["id0", "id1"]


@needs_mirror
@pytest.mark.parametrize(
    ("pattern", "task", "rows", "first_answer"),
    [
        ("PolyAI-LDN/*/*/banking_data/test.csv", "classify", 3080, "card_arrival"),
        ("openai/grade-school-math/*/*/data/test.jsonl", "number", 1319, "18"),
        ("d-eremeev/*/*/data/dev.jsonl", "classify", 3270, "false"),
        ("acmi-lab/*/*/sentiment/orig/test.tsv", "classify", 488, "Negative"),
        (
            "google-research-datasets/*/*/nq_open/NQ-open.dev.jsonl",
            "qa",
            3610,
            "14 December 1972 UTC",
        ),
        ("suzgunmirac/*/*/bbh/object_counting.json", "number", 250, "8"),
    ],
)
def test_published_files_are_understood_with_no_option(pattern, task, rows, first_answer):
    (path,) = MIRROR.glob(f"*/{pattern}")
    layout, benchmark = load_file(DataFile(str(path)))
    instances = benchmark.parts[0].load(None)
    assert (layout.task, len(instances), instances[0].answers[0]) == (task, rows, first_answer)
