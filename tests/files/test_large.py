"""A file whose rows go to disk gives what it would in memory, and holds little of itself."""

import errno
import json
import random
import tempfile
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import holist
from holist.core import streams
from holist.core.streams import are_first, fingerprint, joined, mapped, picked, selected, stored

ANSWERS = {
    "classify": lambda n: {"label": ["bug", "Bug", "billing"][n % 3]},
    "number": lambda n: {"id": f"q{n}", "answer": f"{n},5" if n == 37 else f"{n + 1}.000"},
    "choice": lambda n: {"choices": ["x", "y", f"z{n}"], "answer": n % 3},
    "qa": lambda n: {"answer": f"word {n}"},
}


def write(records):
    Path("rows.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))


def run(**options):
    return holist.run("rows.jsonl", "scripted/a", metrics="accuracy", progress=False, **options)


@settings(max_examples=30)
@given(st.lists(st.tuples(st.text(max_size=2), st.booleans()), min_size=1), st.randoms())
def test_a_stream_behaves_as_a_list(items, rng):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "MOST_BYTES_IN_MEMORY", 0)
        on_disk = stored(items)
    assert isinstance(on_disk, streams.Stream)
    texts = mapped(lambda item: item[0], on_disk)
    found = joined(selected(texts, (wanted for _, wanted in items)), ["end"])
    expected = [text for text, wanted in items if wanted] + ["end"]
    positions = rng.choices(range(len(expected)), k=3)
    assert (list(found), found[-1], found[1:3]) == (expected, "end", expected[1:3])
    assert picked(found, positions) == [expected[n] for n in positions]
    first = [items.index(item) == n for n, item in enumerate(items)]
    assert list(are_first(map(fingerprint, items))) == first


@pytest.mark.parametrize("task", ANSWERS)
def test_the_sample_and_signature_do_not_depend_on_where_the_rows_are(task, model, monkeypatch):
    numbers = random.Random(0).choices(range(40), k=60)
    write(
        {"question": f"Is it {n}?", "team": "xy"[place % 2]} | ANSWERS[task](n)
        for place, n in enumerate([*numbers, 37])
    )
    seen = []
    for out, most in (("memory", 1 << 30), ("disk", 0)):
        monkeypatch.setattr(streams, "MOST_BYTES_IN_MEMORY", most)
        (result,) = run(out=out, limit=7, shots=2, group="team")
        rows = [(row["instance_id"], row["prompt"]) for row in holist.export(out)]
        seen.append((result.signature, result.recipe, result.notes, rows))
    assert seen[0] == seen[1]
    assert seen[0][1]["tags"]["task"] == task


def test_a_fault_in_a_row_that_is_not_sampled_is_still_found(model, monkeypatch):
    monkeypatch.setattr(streams, "MOST_BYTES_IN_MEMORY", 0)
    write({"text": "a" * (50 - n), "label": "xy"[n % 2]} for n in range(51))
    with pytest.raises(holist.HolistError, match="line 51: it has no text"):
        run(limit=1)


def test_a_sampled_run_holds_a_small_part_of_the_file(model, monkeypatch):
    monkeypatch.setattr(streams, "MOST_BYTES_IN_MEMORY", 1 << 16)
    write({"text": f"{n}", "label": "xy"[n % 2]} for n in range(4))
    run(out="imports")
    write({"text": f"{n} " + "word " * 2000, "label": "xy"[n % 2]} for n in range(1000))
    tracemalloc.start()
    try:
        run(limit=2)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < Path("rows.jsonl").stat().st_size / 3


def test_no_room_for_the_rows_is_said(monkeypatch):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(streams, "MOST_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    with pytest.raises(holist.HolistError, match=r"No space left on device.*TMPDIR"):
        stored(["row"])
