"""Prompts and settings, compared as models are."""

import json
import re
import shlex
from pathlib import Path

import pytest
import tomli_w

import holist
from holist.adapters.presets import multiple_choice
from holist.analysis.arena.stored import model_version
from holist.backends.registry import connect_all
from holist.core.adaptation import Method
from holist.core.instances import Instance, options_with_answer
from holist.core.models.requests import Generate, Prompt
from holist.scenarios.targets import resolve_targets
from holist.store.store import open_store
from support import scripted
from support.command import cli
from support.endpoint import Refusal, serving
from support.scripted import define, run
from support.wires import SERVICES

CHAT = "scripted/m,chat=true,label=small"
BOTH = ["terse.txt", "kind.txt"]
UNLIKE = "not measured alike"
ROWS = 6


@pytest.fixture(autouse=True)
def _files(model):
    rows = [f"Topic {n},Where does he live in case {n}?,Town {n}" for n in range(ROWS)]
    Path("q.csv").write_text("\n".join(["subject,question,answer", *rows]))
    Path("terse.txt").write_text("Be terse.\n")
    Path("kind.txt").write_text("Be kind.\n")
    Path("ask.txt").write_text("Q: {question}\nA:\n")
    Path("full.txt").write_text("On {subject}, tell me: {question}\nA:\n")

    def answer(request):
        number = request.prompt.input.rstrip("?")[-1]
        return f"Town {number}" if "terse" in request.prompt.system else "Hello"

    model.answer = answer


def accuracies(results):
    return {each.model: each.profile["accuracy"].value for each in results}


def stored():
    with open_store(Path("holist-results")) as store:
        return [each.evaluation for each in store.evaluations()]


def command(capsys, *words):
    return cli(capsys, "run", "q.csv", "--metrics", "accuracy", *words)


def test_each_model_is_tried_with_each_system_prompt(model):
    results = run("q.csv", [CHAT, "scripted/big,chat=true"], system_file=BOTH)
    assert accuracies(results) == {
        "small+terse": 1,
        "small+kind": 0,
        "scripted/big+terse": 1,
        "scripted/big+kind": 0,
    }
    assert {each.scenario for each in results} == {"q.csv"}
    assert results[0].signature == results[2].signature != results[1].signature
    assert {each.prompt.system for each in model.asked} == {"Be terse.", "Be kind."}
    assert {row["model"] for row in holist.export()} == set(accuracies(results))


def test_both_kinds_multiply_and_one_file_leaves_the_label_alone():
    results = run("q.csv", CHAT, system_file=BOTH, prompt_file=["ask.txt", "full.txt"])
    labels = ["small+terse+ask", "small+terse+full", "small+kind+ask", "small+kind+full"]
    assert [each.model for each in results] == labels
    assert len({each.signature for each in results}) == 4
    results = run("q.csv", CHAT, system_file=Path("terse.txt"), prompt_file=["ask.txt"] * 2)
    assert (accuracies(results), results.usage.requests) == ({"small": 1}, 0)


def test_equal_stems_are_told_apart():
    files = ["a/p.txt", "b/p.txt", "terse.txt", "terse.md", "kind.txt", "./kind.txt"]
    for name in files:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("The same.")
    results = run("q.csv", CHAT, system_file=files)
    names = [each.model.removeprefix("small+") for each in results]
    assert names == ["a/p", "b/p", "terse.txt", "terse.md", "kind"]
    assert results.usage.requests == ROWS
    forecasts = run("q.csv", CHAT, system_file=files, dry_run=True, out="other").forecasts
    assert [each.requests for each in forecasts] == [ROWS, 0, 0, 0, 0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_file_asks_what_its_text_would_however_it_was_saved(encoding, line_end):
    texts = {"system": "Sé terse.\n\n  Always.", "prompt": "On {subject}:\n{question}\nA:"}
    assert run("q.csv", CHAT, **texts).usage.requests == ROWS
    for kind, text in texts.items():
        Path(kind).write_bytes(f"{text}\n".replace("\n", line_end).encode(encoding))
    assert run("q.csv", CHAT, system_file="system", prompt_file="prompt").usage.requests == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"system_file": "none.txt"}, "--system-file: cannot read 'none.txt'"),
        ({"system_file": "."}, "cannot read '.'"),
        ({"prompt_file": "empty.txt"}, "'empty.txt' is empty"),
        ({"system_file": "blank.txt"}, "'blank.txt' is empty"),
        ({"system_file": "latin.txt"}, "Save it as UTF-8"),
        ({"system_file": "terse.txt", "system": "x"}, "Give --system or --system-file"),
        ({"prompt_file": ["ask.txt", "terse.txt"]}, "'Be terse.' names no column"),
        ({"prompt_file": "typo.txt"}, "no column 'questoin' for the template '{questoin}'"),
        ({"top_p": 0}, "--top-p must be above 0"),
        ({"top_p": 0.9}, "nothing is sampled without a temperature"),
        ({"model": f"{CHAT},temperature=warm"}, "temperature must be a number"),
        ({"model": [CHAT, f"{CHAT},temperature=1"]}, "Give each its own"),
        ({"candidates": [{"model": CHAT}]}, "in an evaluation file"),
    ],
)
def test_bad_input_is_refused_before_any_request(model, options, message):
    Path("empty.txt").touch()
    Path("blank.txt").write_bytes(b"\xef\xbb\xbf\r\n")
    Path("latin.txt").write_bytes("Un café très noir".encode("cp1252"))
    Path("typo.txt").write_text("{questoin}")
    with pytest.raises(holist.HolistError, match=message):
        run("q.csv", **{"model": CHAT} | options)
    assert model.asked == []


def test_candidates_pair_on_the_same_instances_and_copies():
    run("q.csv", CHAT, system_file=BOTH, metrics="accuracy,robustness,fairness", limit=4, seed=3)
    seen = {}
    for row in holist.export():
        place = row["instance_id"], row["perturbation"], row["input"]
        seen.setdefault(row["model"], []).append(place)
    assert seen["small+terse"] == seen["small+kind"]
    assert len(seen["small+kind"]) > 8


@pytest.mark.parametrize("options", [{}, {"limit": 4}, {"cluster": "subject"}])
def test_templates_that_show_other_columns_pair_row_by_row(options):
    # The seventh row repeats the first only for a template without the subject.
    more = ["Other,Where does he live in case 0?,Town 0"] * 2
    Path("q.csv").write_text("\n".join([Path("q.csv").read_text(), *more]))
    run("q.csv", CHAT, prompt_file=["ask.txt", "full.txt"], **options)
    (pair,) = holist.compare().comparisons
    assert pair.n == options.get("limit", ROWS + 1)


def test_runs_apart_pair_if_they_name_the_same_input():
    for file in ("ask.txt", "full.txt"):
        run("q.csv", f"scripted/m,label={file}", prompt_file=file, input="subject,question")
    found = holist.compare()
    assert ([each.n for each in found.comparisons], found.warnings) == ([ROWS], ())


@pytest.mark.parametrize("private", [False, True])
def test_only_unintended_differences_are_warned_of(capsys, private):
    files = ["--system-file=terse.txt", "--system-file=kind.txt"]
    files += ["--prompt-file=ask.txt", "--prompt-file=full.txt", *["--private"] * private]
    ended = command(capsys, "-m", CHAT, "-m", "scripted/m,chat=true,temperature=1", *files)
    assert ended.code == 0
    assert cli(capsys, "report", "holist-results", "--to", "site").code == 0
    site = "".join(each.read_text(errors="replace") for each in Path("site").rglob("*.js*"))
    shown = ended.out + ended.err + cli(capsys, "compare", "holist-results").out + site
    assert UNLIKE not in shown
    assert not (private and "Be terse" in shown + cli(capsys, "export", "holist-results").out)
    command(capsys, "-m", "scripted/other,chat=true", *files, "--max-tokens", 9)
    assert "signatures differ in adaptation." in cli(capsys, "compare", "holist-results").out


def test_a_changed_file_is_unlike_whatever_the_prompts(capsys):
    run("q.csv", CHAT, prompt_file="ask.txt")
    Path("q.csv").write_text(Path("q.csv").read_text().replace("Town 1", "Town 9"))
    run("q.csv", "scripted/m,chat=true", prompt_file="ask.txt")
    assert "signatures differ in data_checksum." in cli(capsys, "compare", "holist-results").out


@pytest.mark.parametrize(("kind", "files"), [("system", BOTH), ("prompt", ["ask.txt", "full.txt"])])
def test_runs_apart_and_together_share_their_replies(kind, files):
    def apart(out):
        labelled = {file: f"scripted/m,chat=true,label={file}" for file in files}
        return [run("q.csv", m, out=out, **{f"{kind}_file": f}) for f, m in labelled.items()]

    assert run("q.csv", CHAT, out="a", **{f"{kind}_file": files}).usage.requests == 2 * ROWS
    assert [each.usage.requests for each in apart("a")] == [0, 0]
    assert [each.usage.requests for each in apart("b")] == [ROWS, ROWS]
    assert run("q.csv", CHAT, out="b", **{f"{kind}_file": files}).usage.requests == 0


def test_measuring_one_candidate_afresh_costs_the_others_nothing():
    run("q.csv", CHAT, system_file=BOTH)
    assert run("q.csv", CHAT, system_file="kind.txt", fresh=True).usage.requests == ROWS
    assert run("q.csv", CHAT, system_file=BOTH).usage.requests == 0
    assert run("q.csv", CHAT, system_file=BOTH, fresh=True).usage.requests == 2 * ROWS


def test_the_stored_command_repeats_the_run(capsys):
    model = f"{CHAT},top_p=0.5"
    first = run("q.csv", model, system_file=BOTH, prompt_file="ask.txt", temperature=0.7)
    again = cli(capsys, *shlex.split(stored()[0].command)[1:], "--json").json
    assert [each["run_id"] for each in again["results"]] == [each.run_id for each in first]
    assert again["usage"]["requests"] == 0


def test_one_backend_answers_for_all_its_candidates(monkeypatch):
    runs, original = [], scripted.ScriptedBackend.run
    monkeypatch.setattr(
        scripted.ScriptedBackend, "run", lambda *given: runs.append(given[0]) or original(*given)
    )
    results = run("q.csv", [CHAT, "scripted/m,chat=true,temperature=1"], system_file=BOTH)
    assert (len(results), len(runs)) == (4, 1)


def test_an_endpoint_has_one_concurrency_limit_and_one_cap():
    with serving() as server:
        server.answer, server.delay = lambda call: "Town 1", lambda call: 0.01
        model = server.model(options="concurrency=2,input_price=1000,output_price=1000")
        assert not run("q.csv", model, system_file=BOTH, max_cost=0.4).complete
        assert 0 < len(server.calls) < 2 * ROWS
        first = len(server.calls)
        # The first request goes alone.
        server.held = lambda call: len(server.calls) == first + 2
        assert run("q.csv", model, system_file=BOTH).complete
    assert (len(server.calls), server.most_in_flight) == (2 * ROWS, 2)


def test_candidates_stop_early_together():
    rows = [f"Case {n} or {n % 10}?,Town {n % 10}" for n in range(300)]
    Path("big.csv").write_text("\n".join(["question,answer", *rows]))
    results = run("big.csv", CHAT, task="qa", system_file=BOTH, until_decided=True)
    assert accuracies(results) == {"small+terse": 1, "small+kind": 0}
    assert all(each.instances < 100 for each in results)


@pytest.mark.parametrize("pairwise", [False, True])
def test_a_judge_sees_no_candidates_own_system_prompt(model, pairwise):
    candidates_answer, judged = model.answer, []

    def answer(request):
        if "Criteria:" not in (text := request.prompt.input):
            return candidates_answer(request)
        judged.append(request.prompt.system + text)
        if pairwise:
            return "[[B]]" if "<reply_A>\nHello" in text else "[[A]]"
        return "Rating: [[1]]" if "Hello" in text else "Rating: [[5]]"

    model.answer = answer
    options = {"rubric": "Name the town.", "judges": "scripted/judge,chat=true"}
    results = run("q.csv", CHAT, system_file=BOTH, pairwise=pairwise, **options)
    assert accuracies(results) == {"small+terse": 1, "small+kind": 0}
    assert len(judged) == 2 * ROWS
    assert not any("Be terse" in each or "Be kind" in each for each in judged)


def test_a_pair_with_different_templates_is_judged_once_each_way(model):
    model.answer = lambda r: "[[A]]" if "Criteria:" in r.prompt.input else r.prompt.prefix
    options = {"rubric": "Name the town.", "judges": "scripted/judge,chat=true", "pairwise": True}
    options |= {"prompt_file": ["ask.txt", "full.txt"], "baseline": "small+ask"}
    assert run("q.csv", CHAT, **options).usage.requests == 4 * ROWS
    assert run("q.csv", CHAT, **options | {"baseline": None}).usage.requests == 0


def test_a_benchmark_takes_a_system_prompt_but_no_template(model):
    define([("Case 1?", "Town 1")])
    assert accuracies(run(model=CHAT, system_file=BOTH)) == {"small+terse": 1, "small+kind": 0}
    run(system_file="kind.txt")
    assert model.asked[-1].prompt.text().startswith("Be kind.\n")
    with pytest.raises(holist.HolistError, match="template is filled from a data file"):
        run(prompt_file="ask.txt")
    quiz, file = run(["quiz", "q.csv"], prompt_file="ask.txt")
    assert ["no effect here" in " ".join(each.notes) for each in (quiz, file)] == [True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"system_file": "terse.txt"}, "whole texts are scored"),
        ({"temperature": 0.5}, "the model scores the options"),
        ({"model": "scripted/m,temperature=0.5"}, "the model scores the options"),
    ],
)
def test_what_cannot_apply_to_scored_sentences_is_refused(options, message):
    pair = Instance("", options_with_answer(["He is.", "He are."], 0))
    define([pair], multiple_choice(Method.SEPARATE), ["choice_accuracy"])
    with pytest.raises(holist.HolistError, match=message):
        run(**options)


def test_a_models_own_settings_win_and_label_it(model):
    models = ["scripted/m", "scripted/m,temperature=0", "scripted/m,temperature=1,top_p=0.5"]
    results = run("q.csv", models, temperature=0.7, top_p=0.9)
    assert [each.model for each in results] == models
    asked = {(each.temperature, each.top_p) for each in model.asked}
    assert asked == {(0.7, 0.9), (0, None), (1, 0.5)}
    assert [each.recipe["adaptation"]["top_p"] for each in results] == [0.9, 0.9, 0.5]
    assert run("q.csv").usage.requests == 0
    assert run("q.csv", temperature=1, top_p=0.5).usage.requests == 0
    assert run("q.csv", temperature=1, top_p=0.6).usage.requests == ROWS


@pytest.mark.parametrize("name", ["open_prompts", "summarization_xsum"])
def test_an_entrys_temperature_wins_over_the_option(name):
    targets = resolve_targets([name, f"{name}:temperature=0.2"], {"temperature": "0.9"})
    assert [each.benchmark.adaptation.temperature for each in targets] == [0.9, 0.2]


def test_votes_are_for_one_version_of_a_prompt():
    for file in BOTH:
        run("q.csv", CHAT, system_file=file)
    with open_store(Path("holist-results")) as store:
        both = store.evaluations(superseded=True)
    assert len({model_version(each.evaluation) for each in both}) == 2


def test_a_function_gets_the_settings_that_it_has_parameters_for():
    seen = set()

    @holist.model
    def tuned(prompt, temperature, top_p="its own"):
        seen.add((temperature, top_p))
        return "Town 1"

    @holist.model
    def fixed(prompt):
        return "Town 1"

    run("q.csv", ["py/tuned", "py/tuned,temperature=1,top_p=0.5", "py/tuned,top_p=0.3"])
    assert seen == {(0, "its own"), (1, 0.5), (0, "0.3")}
    with pytest.raises(holist.HolistError, match="py/fixed has no parameter named temperature"):
        run("q.csv", [tuned, fixed], temperature=1)


def evaluation_file(*candidates, **top):
    Path("evals").mkdir(exist_ok=True)
    written = {"data": [{"file": "../q.csv"}], "candidate": list(candidates), **top}
    Path("evals/e.toml").write_text(tomli_w.dumps(written))
    return "evals/e.toml"


def test_an_evaluation_file_lists_candidates(model, capsys):
    file = evaluation_file(
        {"model": CHAT, "label": "inline", "system": "Be terse.", "prompt": "{question}"},
        {"model": CHAT, "system_file": "../kind.txt", "prompt_file": "../full.txt"},
        {"model": CHAT, "temperature": 1, "top_p": 0.5},
        models=[CHAT],
        system_file="../terse.txt",
    )
    assert accuracies(run(file, model=())) == {
        "small": 1,
        "inline": 1,
        "small+kind+full": 0,
        "small,temperature=1,top_p=0.5": 1,
    }
    assert sum(each.top_p == 0.5 for each in model.asked) == ROWS
    assert UNLIKE not in cli(capsys, "compare", "holist-results").out
    assert [each.model for each in run(file, "scripted/other")] == ["scripted/other"]


def test_listed_candidates_are_labelled_by_their_settings():
    models = ["scripted/m,temperature=0.2", "scripted/m,temperature=1"]
    file = evaluation_file(*({"model": each, "system": "Hi."} for each in models))
    assert [each.model for each in run(file, model=())] == models
    with pytest.raises(holist.HolistError, match="every candidate has its own"):
        run(file, model=(), system_file=BOTH)


def test_a_candidate_can_go_without_the_data_files_system_prompt():
    candidates = {"model": CHAT}, {"model": CHAT, "label": "bare", "system": ""}
    file = evaluation_file(*candidates, data=[{"file": "../q.csv", "system": "Be terse."}])
    assert accuracies(run(file, model=())) == {"small": 1, "bare": 0}


@pytest.mark.parametrize(
    ("candidates", "message"),
    [
        ([{"label": "a"}], "candidate 1 model"),
        ([{"model": ""}], "is not provider/name"),
        ([{"model": CHAT, "sytem": "x"}], "Did you mean 'system'"),
        ([{"model": CHAT, "system": "x", "system_file": "y"}], "has system and system_file"),
        ([{"model": CHAT, "system": "x"}, {"model": CHAT}], "have the label 'small'"),
        ([{"model": CHAT, "top_p": 2}], "above 0 and at most 1"),
    ],
)
def test_a_bad_candidate_is_refused(candidates, message):
    with pytest.raises(holist.HolistError, match=message):
        run(evaluation_file(*candidates), model=())


def test_likely_slips_still_run_and_say_how_to_compare(capsys, model):
    ended = command(capsys, "-m", CHAT, "--system", "Be terse.", "--system", "kind.txt")
    assert (ended.code, {each.prompt.system for each in model.asked}) == (0, {"kind.txt"})
    assert "--system was given 2 times, and only the last is used" in ended.err
    assert "no file is read. To read the file, use --system-file" in ended.err
    assert "supersedes" not in ended.err

    long = ("-m", CHAT, "--system", "Be terse. " * 40)
    ended = command(capsys, *long)
    assert "stored for small on q.csv, which differs in its system prompt." in ended.err
    assert "repeat --system-file" in ended.err
    assert "no file is read" not in ended.err
    assert "supersedes" not in command(capsys, *long).err + command(capsys, *long, "--fresh").err
    assert "its sample of instances." in command(capsys, *long, "--limit", 2).err
    assert "use --prompt-file" in command(capsys, "-m", CHAT, "--prompt", "ask.txt").err


@pytest.mark.parametrize("name", [f"{provider}/org/m" for provider in SERVICES])
def test_every_wire_format_carries_the_settings(name):
    (remote,) = connect_all([f"{name},base_url=http://127.0.0.1"])
    sampled = Generate(Prompt("Hi", chat=True), 5, temperature=0.7, top_p=0.4)
    body = json.dumps(remote.encode(sampled, None)[1])
    assert '"temperature": 0.7' in body
    spelt = "topP" if name.startswith("google") else "top_p"
    assert re.findall(r'"(top_?p)": ([\d.]+)', body, re.IGNORECASE) == [(spelt, "0.4")]


def test_a_server_that_refuses_top_p_ends_the_run():
    with serving() as server:
        server.answer = lambda call: Refusal(400, {"error": "top_p is not supported here"})
        with pytest.raises(holist.HolistError, match="top_p is not supported"):
            run("q.csv", server.model(), temperature=1, top_p=0.5)


@pytest.mark.parametrize("files", [{"system_file": BOTH}, {"prompt_file": ["ask.txt", "full.txt"]}])
def test_prompts_are_refused_for_a_function_that_they_would_not_reach(files):
    @holist.model
    def bare(input):
        return "Town 1"

    @holist.model
    def whole(input, messages):
        return "Town 1"

    with pytest.raises(holist.HolistError, match="takes only the input"):
        run("q.csv", bare, **files)
    assert len(run("q.csv", whole, **files)) == 2


def test_a_candidate_that_a_second_file_renames_does_not_compete_with_itself():
    run("q.csv", CHAT, system_file="terse.txt")
    run("q.csv", CHAT, system_file=BOTH)
    decision = holist.compare().decision
    assert [each.model for each in decision.candidates] == ["small+terse", "small+kind"]


@pytest.mark.parametrize(
    ("price", "each"), [("input_price=2,output_price=0", 7 * 2e-6), ("cost_per_1000=5", 0.005)]
)
def test_a_dry_run_prices_a_local_model(price, each):
    (forecast,) = run("q.csv", f"scripted/m,{price}", dry_run=True).forecasts
    assert forecast.cost_usd == pytest.approx(ROWS * each)


def test_the_first_prompt_has_its_system_prompt(capsys):
    files = ("--system-file", "terse.txt", "--system-file", "kind.txt")
    shown = command(capsys, "-m", CHAT, *files, "--dry-run").err
    assert "The first prompt of small+terse:\n  system:\n  | Be terse." in shown
