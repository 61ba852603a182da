import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

import holist
from holist.core.evaluation import Item
from holist.core.hashing import digest
from holist.core.instances import Instance, Reference
from holist.core.models.requests import (
    Finish,
    Fit,
    Generate,
    Preamble,
    Prompt,
    Reply,
    Score,
    Window,
    failure,
    fingerprint,
)
from holist.store import codec, schema
from holist.store.store import FILE_NAME, open_store
from support.scripted import define, run

any_text = st.text(st.characters(exclude_categories=["Cs"]), max_size=9).map(lambda t: t + "\ud800")
texts = st.lists(any_text, max_size=3).map(tuple)
floats = st.lists(st.floats(-99, 0), max_size=3).map(tuple)
prompts = st.builds(Prompt, any_text, any_text, any_text, st.builds(Preamble, any_text, texts))
requests = (
    st.builds(Generate, prompts, st.integers(1, 9), st.floats(0, 2), texts, st.integers(0, 2))
    | st.builds(Score, prompts, any_text, st.booleans(), st.booleans(), st.integers(0, 2))
    | st.builds(Window, st.just((1, 2, 3)), st.integers(1, 2), any_text)
)


@given(
    st.builds(
        Reply,
        any_text,
        st.sampled_from(Finish),
        tokens=texts,
        logprobs=st.none() | floats,
        output_tokens=st.none() | st.integers(0, 1),
        fit=st.none() | st.builds(Fit, st.integers(0, 2)),
    )
)
def test_any_reply_comes_back_as_it_was_saved(reply):
    assert codec.decode_reply(codec.encode_reply(reply).encode("ascii").decode()) == reply


@given(any_text, st.lists(requests, max_size=3).map(tuple), st.none() | any_text)
def test_any_item_comes_back_as_it_was_saved(text, asked, perturbation):
    item = Item(Instance(text, (Reference(text, False),), id="id0"), asked, 1, perturbation)
    keys = [digest(fingerprint(request)) for request in asked]
    preambles = {r.prompt.preamble.digest: r.prompt.preamble for r in asked if hasattr(r, "prompt")}

    def stored(key):
        return codec.decode_preamble(codec.encode_preamble(preambles[key]))

    assert codec.decode_item(codec.encode_item(item, keys), stored, bytes) == (item, keys)


def test_a_failure_is_not_an_answer_and_never_replaces_one(tmp_path):
    with open_store(tmp_path, create=True) as store:
        store.save_reply("key", failure("HTTP 500"))
        assert store.answered(["key"]) == set()
        store.save_reply("key", Reply("Oslo"))
        store.save_reply("key", failure("HTTP 500"))
        assert (store.answered(["key"]), store.replies(["key"])) == (
            {"key"},
            {"key": Reply("Oslo")},
        )


def test_replies_saved_together_are_all_kept_or_none(tmp_path):
    with open_store(tmp_path, create=True) as store:
        with pytest.raises(sqlite3.ProgrammingError):
            store.save_replies([("a", Reply("x")), (object(), Reply("y"))])
        store.save_replies([("b", Reply("x")), ("c", Reply("y"))])
        assert store.answered("abc") == {"b", "c"}


def test_state_outlives_the_run_until_it_is_deleted(tmp_path):
    with open_store(tmp_path, create=True) as store:
        store.save_state("jobs", {"batch-1": ["key"]})
    with open_store(tmp_path, create=True) as store:
        assert store.state("jobs") == {"batch-1": ["key"]}
        store.save_state("jobs", None)
        assert store.state("jobs") is None


def test_a_folder_may_have_any_name(tmp_path):
    folder = tmp_path / "é 100%?mode=ro#1"
    with open_store(folder, create=True) as store:
        store.save_reply("key", Reply("Oslo"))
    with open_store(folder / FILE_NAME) as store:
        assert store.answered(["key"]) == {"key"}


@pytest.fixture
def path(model, tmp_path):
    define([("Sky?", "yes")])
    run(out=tmp_path / "out")
    assert {each.name for each in (tmp_path / "out").iterdir()} <= {FILE_NAME, f"{FILE_NAME}.lock"}
    return tmp_path / "out" / FILE_NAME


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(statement).fetchall()


def test_a_migration_keeps_the_results_and_is_all_or_nothing(path, monkeypatch):
    before, version = holist.show(path.parent), len(schema.MIGRATIONS)
    step = ("ALTER TABLE evaluations ADD COLUMN added TEXT",)
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, (*step, "NOT SQL")])
    with pytest.raises(holist.HolistError):
        holist.show(path.parent)
    assert execute(path, "PRAGMA user_version") == [(version,)]
    schema.MIGRATIONS[-1] = step
    assert holist.show(path.parent) == before
    assert execute(path, "PRAGMA user_version") == [(version + 1,)]
