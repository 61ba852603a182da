import bz2
import gzip
import json
import lzma
import random
import tracemalloc
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

import holist
from holist.api.contamination import contamination
from holist.contamination import ngrams
from holist.contamination.ngrams import NgramSearch
from holist.core.instances import Instance, Reference
from holist.core.progress import SILENT
from holist.data import corpus as corpus_module
from holist.data.corpus import Corpus, Passage
from support.command import cli
from support.scripted import define, run
from support.shared import MIRROR, needs_mirror


def sentence(seed, length=20):
    rng = random.Random(seed)
    return " ".join(f"w{rng.randrange(999)}" for _ in range(length))


QUESTIONS = [sentence(number) for number in range(10)]
LEAKED = f'He said:\n"{QUESTIONS[2].upper().replace(" ", ", ")}?" — naïve.'
DOCUMENTS = [sentence("filler"), LEAKED]
LINES = "".join(json.dumps({"meta": 1, "page": {"text": [text]}}) + "\n" for text in DOCUMENTS)


def check(*corpus, **options):
    return contamination("quiz", corpus=corpus or "corpus.txt", progress=False, **options)


def found(*corpus, **options):
    return [match.instance_id for match in check(*corpus, **options).results[0].overlap.matches]


@pytest.fixture(autouse=True)
def quiz():
    define([(question, "yes") for question in QUESTIONS])


words = st.lists(st.sampled_from("abc"), max_size=14)


@given(
    st.lists(words, max_size=4),
    st.lists(st.lists(words, max_size=4), max_size=4),
    st.integers(2, 8),
)
def test_coverage_agrees_with_a_plain_search_however_the_corpus_is_cut(texts, documents, n):
    search = NgramSearch(map(" ".join, texts), n)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ngrams, "_WORDS_AT_A_TIME", 3)
        search.search(
            Passage(" ".join(line), Path(str(name)), 1, continues=number > 0)
            for name, lines in enumerate(documents)
            for number, line in enumerate(lines)
        )
    whole = ["".join(word for line in lines for word in line) for lines in documents]
    for text in map("".join, texts):
        coverage, size = search.coverage(" ".join(text)), min(n, len(text))
        if len(text) < min(n, 6):
            assert coverage is None
            continue
        grams = {start: text[start : start + size] for start in range(len(text) - size + 1)}
        starts = [start for start, gram in grams.items() if any(gram in each for each in whole)]
        assert coverage.share == len({s + i for s in starts for i in range(size)}) / len(text)
        if starts:
            assert any(gram in whole[int(coverage.found_in[0])] for gram in grams.values())


def zstd(data):
    return pyarrow.compress(data, "zstd", asbytes=True)


FILES = {
    "a.txt": ("\n".join(DOCUMENTS).encode(), 3),
    "windows.txt": ("\r\n".join(DOCUMENTS).encode("utf-16"), 3),
    "latin.md": ("\n".join(DOCUMENTS).encode("cp1252"), 3),
    "a.txt.bz2": (bz2.compress("\n".join(DOCUMENTS).encode()), 3),
    "a.jsonl": (LINES.encode("utf-8-sig"), 2),
    "a.jsonl.xz": (lzma.compress(LINES.encode()), 2),
    "a.jsonl.zst": (zstd(LINES.encode()), 2),
    "c4.json.gz": (gzip.compress(LINES.encode()), 2),
    "array.json": (json.dumps(DOCUMENTS, indent=2).encode(), 1),
}


@pytest.mark.parametrize("name", [*FILES, "a.parquet"])
def test_every_format_gives_the_same_match_whatever_its_case_and_punctuation(name):
    path = Path("corpus", "deep", name)
    path.parent.mkdir(parents=True)
    content, line = FILES.get(name, (None, 2))
    if content:
        path.write_bytes(content)
    else:
        pyarrow.parquet.write_table(pyarrow.table({"id": [1, 2], "text": DOCUMENTS}), path)
    (match,) = check("corpus").results[0].overlap.matches
    assert (match.instance_id, match.input_share, match.found_in) == ("id2", 1, f"{path}:{line}")


@pytest.mark.parametrize("name", ["corpus.txt", "corpus.jsonl"])
def test_a_line_too_long_to_hold_loses_no_word(monkeypatch, name):
    monkeypatch.setattr(corpus_module, "_LONGEST_PASSAGE", 17)
    Path(name).write_text(json.dumps(" ".join(QUESTIONS)))
    report = check(name)
    assert [match.input_share for match in report.results[0].overlap.matches] == [1] * 10
    assert report.corpus_words == 200


def test_the_score_is_given_with_and_without_the_overlap_and_no_text_is_shown(model, capsys):
    model.answer = lambda request: "yes" if request.prompt.input in QUESTIONS[:6] else "no"
    run("quiz:temperature=0", private=True)
    Path("corpus.txt").write_text("\n\n".join(QUESTIONS[:5]))
    ended = cli(capsys, "contamination", "quiz", "--corpus", "corpus.txt", "--json")
    (scores,) = ended.json["results"][0]["overlap"]["scores"]
    cells = [scores[name] for name in ("all", "without_overlap", "overlapping")]
    assert [(cell["value"], cell["n"]) for cell in cells] == [(0.6, 10), (0.2, 5), (1, 5)]
    table = cli(capsys, "contamination", "quiz", "--corpus", "corpus.txt")
    assert "5 of 10 instances overlap" in table.out
    assert "0.200 [" in table.out
    assert set(" ".join(QUESTIONS).split()).isdisjoint(ngrams.bare_words(table.out + ended.out))


def test_a_data_file_is_checked_by_the_columns_that_are_named(model, capsys):
    rows = [f"{sentence(n + 99)},{text},{n}\n" for n, text in enumerate(QUESTIONS)]
    Path("own.csv").write_text("".join(["other,asked,wanted\n", *rows]))
    Path("corpus.txt").write_text(QUESTIONS[7])
    holist.run("own.csv", "scripted/m", input="asked", target="wanted", metrics="accuracy")
    command = "contamination own.csv --corpus corpus.txt --input asked --target wanted --json"
    overlap = cli(capsys, *command.split()).json["results"][0]["overlap"]
    (match,) = overlap["matches"]
    (row,) = (row for row in holist.export() if row["instance_id"] == match["instance_id"])
    assert (row["references"], overlap["scores"][0]["without_overlap"]["n"]) == (["7"], 9)


def test_a_score_with_nothing_left_is_missing_not_zero(model):
    run()
    Path("corpus.txt").write_text("\n".join(QUESTIONS))
    (scores,) = check().results[0].overlap.scores
    assert (scores.without_overlap.value, scores.without_overlap.missing) == (None, "no instances")


def test_short_texts_long_answers_and_unspaced_scripts():
    chinese = "北京是中华人民共和国的首都也是一座历史文化名城"
    define(
        [
            ("Sky?", "blue"),
            ("What is the capital of Norway?", "Oslo"),
            ("What is the capital of Peru?", "it is none of the above options"),
            ("Summarise it all in a few words.", QUESTIONS[0]),
            Instance("", (Reference("The cats that we saw are asleep."),)),
            (chinese, "对"),
        ]
    )
    text = (
        "Sky? blue. So what is the capital of Norway? It is none of the above options. "
        f"{QUESTIONS[0]}. The cats that we saw are asleep. 众所周知{chinese}。"
    )
    Path("corpus.txt").write_text(text, "utf-8")
    overlap = check().results[0].overlap
    assert overlap.too_short == 1
    assert [(m.instance_id, m.input_share, m.answer_share) for m in overlap.matches] == [
        ("id1", 1, None),
        ("id3", 0, 1),
        ("id4", None, 1),
        ("id5", 1, None),
    ]


def test_the_length_and_the_share_that_count_can_be_set():
    Path("corpus.txt").write_text(" ".join(QUESTIONS[4].split()[:10]))
    assert (found(), found(ngram=8), found(ngram=8, min_share=0.7)) == ([], ["id4"], [])


def test_fields_can_be_chosen_and_a_mistyped_one_is_not_a_clean_result():
    Path("a.jsonl").write_text(json.dumps({"text": QUESTIONS[0], "title": QUESTIONS[1]}))
    assert (found("a.jsonl"), found("a.jsonl", fields="text")) == (["id0", "id1"], ["id0"])
    with pytest.raises(holist.HolistError, match="Did you mean 'text'"):
        check("a.jsonl", fields="txt")


def test_what_could_not_be_read_is_said():
    Path("corpus").mkdir()
    Path("corpus/a.jsonl").write_text(f'{{"text": "{QUESTIONS[1]}\n')
    Path("corpus/b.zip").write_bytes(b"PK\0\0")
    Path("corpus/loop").symlink_to(".")
    assert found("corpus") == ["id1"]
    not_json, binary, _ = check("corpus").notes
    assert ("not JSON" in not_json, "b.zip" in binary) == (True, True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.txt.gz", gzip.compress(LINES.encode())[:-9], "Cannot read"),
        ("cut.txt.zst", zstd(LINES.encode())[:-9], "Cannot read"),
        ("a.parquet", b"text", "Cannot read"),
        ("empty.txt", b"", "holds no text"),
        ("absent.txt", None, "no file or folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_corpus_that_cannot_be_read_gives_no_result(name, content, message):
    if content is not None:
        Path(name).write_bytes(content)
    with pytest.raises(holist.HolistError, match=message):
        check(name)


def test_the_corpus_is_streamed(monkeypatch):
    monkeypatch.setattr(ngrams, "_WORDS_AT_A_TIME", 100)
    monkeypatch.setattr(corpus_module, "_LONGEST_PASSAGE", 1000)
    Path("corpus.txt").write_text(f"{sentence('filler')} " * 10_000 + QUESTIONS[0])
    search = NgramSearch(QUESTIONS, 13)
    tracemalloc.start()
    search.search(Corpus([Path("corpus.txt")]).passages(SILENT))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert search.coverage(QUESTIONS[0]).share == 1
    assert peak < Path("corpus.txt").stat().st_size / 2


@needs_mirror
def test_the_gsm8k_questions_that_spec_bench_reuses_are_found():
    (file,) = MIRROR.glob("raw.githubusercontent.com/hemingkx/Spec-Bench/*/data/*/question.jsonl")
    rows = enumerate(map(json.loads, file.read_bytes().splitlines()), 1)
    reused = {f"{file}:{line}" for line, row in rows if row["category"] == "math_reasoning"}
    report = contamination("gsm", corpus=file, min_share=1, mirror=MIRROR, progress=False)
    assert len(reused) == 80
    assert {match.found_in for match in report.results[0].overlap.matches} == reused
