"""Real Ray clusters, on loopback alone."""

import json
import os
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

import holist
from holist.backends.registry import connect_all
from holist.core.models.requests import Generate, Preamble, Prompt, Score, Window
from holist.runner.ray.cluster import Placement, plan_workers
from holist.runner.ray.executor import RayModel, on_ray
from holist.runner.ray.shards import make_shards
from holist.runner.ray.worker import Blueprint

TARGETS = [
    "support_tickets:max_eval_instances=6",
    "dyck_language:num_parenthesis_pairs=2,max_eval_instances=100,max_train_instances=1",
]


@pytest.fixture(autouse=True)
def _no_cluster_of_the_user(monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)


def drive(*arguments):
    # pytest's folders have names too long for Ray's sockets. Ray keeps a token in HOME.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        done = subprocess.run(
            [sys.executable, Path(__file__).with_name("driver.py"), *map(str, arguments)],
            env=os.environ | {"RAY_TMPDIR": folder, "HOME": folder},
            capture_output=True,
            text=True,
            timeout=600,
        )
    assert done.returncode == 0, done.stderr
    assert "A Ray worker was lost" in done.stderr
    report = json.loads(done.stdout)
    assert (report["hosts"], report["api_server"]) == (["127.0.0.1"], False)
    return report


@pytest.mark.slow
def test_a_run_that_loses_a_node_and_a_worker_matches_a_single_process(tiny_model):
    report = drive("evaluate", tiny_model, "spread", *TARGETS)
    assert report["killed"][:2] == ["node", "worker"]
    metrics = "accuracy,robustness,efficiency"
    alone = holist.run(TARGETS, tiny_model, out="alone", metrics=metrics, progress=False)
    assert report["usage"]["requests"] == alone.usage.requests
    assert 0 < report["usage"]["computed_tokens"] < report["usage"]["prompt_tokens"]
    assert [each["run_id"] for each in report["results"]] == [each.run_id for each in alone]
    assert all(each["profile"]["efficiency"]["value"] > 0 for each in report["results"])

    def probabilities(row):
        return [row.pop("confidence"), *(p for o in row.pop("options") for p in o["logprobs"])]

    rows = list(zip(holist.export("spread"), holist.export("alone"), strict=True))
    assert len(rows) > 100
    for spread, single in rows:
        assert probabilities(spread) == pytest.approx(probabilities(single), abs=1e-3)
        assert (spread.pop("latency") is None) == (single.pop("latency") is None)
        assert spread == single


def test_a_private_cluster_survives_deaths_and_refuses_a_node_that_differs(tiny_model, tmp_path):
    report = drive("misbehave", tiny_model, tmp_path)
    calm, one_death, hopeless = report["replies"]
    assert calm == [[0, "A"], [1, "B"]]
    assert one_death == [[0, "C"], [1, "ONCE"], [2, "D"]]
    assert [("kept dying" in text, position) for position, text in hopeless] == [
        (True, 0),
        (True, 1),
    ]
    assert (tmp_path / "computed").read_text().split() == ["a", "b", "c", "once", "d"]
    assert len((tmp_path / "loads").read_text()) == 4, "once, then after each death but the last"
    assert report["kept_sigterm"]
    assert "holds another model" in report["refusal"]


def test_a_worker_finds_the_same_model_from_any_folder(tiny_model, monkeypatch):
    monkeypatch.chdir(Path(tiny_model.removeprefix("hf/")).parent)
    (local,) = connect_all([f"hf/./{Path(tiny_model).name},window=99"])
    blueprint = Blueprint.of(local)
    monkeypatch.chdir("/")
    assert blueprint.build().info.identity == local.info.identity
    with pytest.raises(holist.HolistError, match="Install 0 on every node"):
        replace(blueprint, holist_version="0").build()


def test_only_local_models_move(tiny_model, model):
    local, other = connect_all([tiny_model, "scripted/m"])
    moved, unchanged = on_ray([local, other], None)
    assert (type(moved), moved.info, unchanged) == (RayModel, local.info, other)
    assert list(moved.run([])) == []


def test_a_wrong_address_is_refused_at_once():
    for address in ("ray://127.0.0.1:10001", "127.0.0.1", "127.0.0.1:port", ":6379"):
        with pytest.raises(holist.HolistError, match="HOST:PORT"):
            on_ray([], address)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with pytest.raises(holist.HolistError, match="No Ray cluster answers"):
            on_ray([], f"127.0.0.1:{not_listening.getsockname()[1]}")


@pytest.mark.parametrize(
    ("nodes", "device", "layout"),
    [
        ([{"CPU": 8, "GPU": 2}, {"CPU": 4, "GPU": 1}, {"CPU": 64}], None, Placement(3, 0, 1)),
        ([{"CPU": 8, "GPU": 2}], "cpu", Placement(1, 8, 0)),
        ([{"CPU": 8}], "cuda", Placement(0, 0, 1)),
        ([{}, {"CPU": 4}, {"CPU": 9}], None, Placement(3, 4, 0)),
        ([{"CPU": 12}], None, Placement(2, 6, 0)),
        ([{"CPU": 64}], None, Placement(8, 8, 0)),
    ],
)
def test_workers_take_gpus_where_there_are_some(nodes, device, layout):
    assert plan_workers(nodes, device) == layout


prompts = st.builds(
    Prompt,
    st.text("ab", min_size=1, max_size=3),
    preamble=st.builds(Preamble, st.text("x", max_size=3)),
)
requests = (
    st.builds(Score, prompts, st.text("cd"))
    | st.builds(Generate, prompts, st.just(1))
    | st.just(Window((1, 2), 1, ""))
)


@given(st.lists(requests, min_size=40, max_size=90), st.integers(1, 5))
def test_shards_hold_each_request_once_and_never_part_a_prompt(asked, workers):
    shards = make_shards(asked, workers)
    assert sorted(position for shard in shards for position in shard) == list(range(len(asked)))
    held = [{getattr(asked[position], "prompt", position) for position in s} for s in shards]
    assert sum(map(len, held)) == len(set().union(*held))


def test_prompts_with_the_same_examples_share_a_shard():
    asked = [Generate(Prompt(str(n), preamble=Preamble(str(n % 8))), 1) for n in range(800)]
    shards = make_shards(asked, workers=2)
    assert [len({asked[each].prompt.preamble for each in shard}) for shard in shards] == [1] * 8
