"""What someone meets first: the help, the likely slips, the preview and the table's words."""

import json
import re
import shlex
from pathlib import Path

import pytest

import holist
from holist.annotators.base import annotator_makers
from holist.core.evaluation import Category
from holist.runner.planning.coverage import unmeasured_categories
from holist.scenarios.targets import resolve_targets
from support.command import cli
from support.endpoint import serving
from support.scripted import run
from support.shared import ROOT

ACCURACY = ("--metrics", "accuracy")


@pytest.fixture(autouse=True)
def _files(model):
    rows = [f"Ticket {n} says that he cannot pay,{('insult', 'female')[n % 2]}" for n in range(12)]
    Path("tickets.csv").write_text("\n".join(["ticket,label", *rows]))
    Path("terse.txt").write_text("Be terse.")
    Path("chats.jsonl").write_text(
        '{"messages": [{"role": "system", "content": "Be kind."}, {"role": "user", "content": '
        '"Hi"}, {"role": "assistant", "content": "Hello"}, {"role": "user", "content": "Who?"}], '
        '"answer": "Ann"}'
    )


@pytest.mark.parametrize("command", ["run", "init"])
def test_a_long_help_gives_every_flag_a_purpose(capsys, command):
    shown = cli(capsys, command, "--help").out
    assert re.findall(r"--[\w-]+", shown.partition("\nOther:")[2]) == ["--help"]
    assert re.search(r"\nReading your data file.*:\n  --task TASK +The kind of work: class", shown)


def test_the_helps_examples_are_taken_as_they_stand(capsys):
    shown = cli(capsys, "run", "--help").out.replace("\\\n", "")
    examples = re.findall(r"^ +holist (run .*)", shown, re.MULTILINE)
    Path("detailed.txt").write_text("Be thorough.")
    Path("log.csv").write_text("question,answer,old,new\nWho?,Ann,Bob,Ann")
    endings = [cli(capsys, *shlex.split(each), "--dry-run", *ACCURACY) for each in examples]
    assert [each.code for each in endings] == [0, 0, 0, 2]
    assert "HOLIST_OFFLINE" in endings[-1].err


def test_the_list_of_commands_cuts_no_sentence_short(capsys):
    assert "..." not in cli(capsys, "--help").out.partition("Commands:")[2]


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("run tickets.csv -m scripted/a scripted/b", "-m FIRST -m scripted/b"),
        ("run -m scripted/a ollama/qwen3:8b,request=x.json", "-m ollama/qwen3:8b,request=x.json"),
        ("run tickets.csv -m scripted/a openai/b,api_key=SECRET", "-m FIRST -m openai/b\n"),
        ("compare -m scripted/a scripted/b", "taken as the folder of results. Each model needs"),
        ("run tickets.csv -m scripted/b,openai/c", "-m FIRST -m openai/c"),
        ("run tickets.csv -m 'scripted/b openai/c'", "-m FIRST -m openai/c"),
        ("run tickets.csv -m ,label=router", "shell variable"),
        ("run tickets.csv --metrics accuracy fairness", "--metrics accuracy,calibration"),
        ("run tickets.csv --metrics accuracy cost", "--metrics accuracy,calibration"),
        ("run tickets.csv --metrics cost", "use --metrics accuracy,efficiency"),
        ("run tickets.csv --metrics accuracy,latency", "--require 'latency<=X'"),
        ("run openai/absent.csv -m scripted/a", "absent.csv"),
    ],
)
def test_a_slip_is_refused_with_what_was_meant(capsys, model, words, advice):
    ended = cli(capsys, *shlex.split(words))
    assert (ended.code, model.asked, "SECRET" in ended.err) == (2, [], False)
    assert advice in ended.err
    assert ("looks like a model" in ended.err) == (" scripted/a " in words)


@pytest.mark.parametrize("suite", ["bias", "toxicity"])
def test_a_suite_with_the_name_of_a_category_is_still_a_target(capsys, suite):
    for before in ((), ("tickets.csv",)):
        shown = cli(capsys, "run", *before, *ACCURACY, suite, "-m", "scripted/a").err
        assert "HOLIST_OFFLINE" in shown
        assert (f"'{suite}' is run as a suite" in shown) == bool(before)


def test_a_second_prompt_file_with_no_flag_of_its_own_is_pointed_out(capsys):
    Path("kind.txt").write_text("Be kind.")
    words = "run tickets.csv -m scripted/a --dry-run --system-file terse.txt kind.txt".split()
    assert "'kind.txt' is read as data. If it is a prompt" in cli(capsys, *words, *ACCURACY).err


def previewed(err):
    """Each message's role and text."""
    blocks = re.findall(r"^(?:  (\w+):\n)?((?:  \| .*\n)+)", err, re.MULTILINE)
    return [(role, re.sub(r"(?m)^  \| ", "", text)[:-1]) for role, text in blocks]


@pytest.mark.parametrize("own", ["system=You work here.", "chat=false"])
@pytest.mark.parametrize(
    "options",
    [
        "tickets.csv --limit 1 --shots 2",
        "tickets.csv --limit 1 --system-file terse.txt",
        "examples/extraction/receipts.jsonl --limit 1 --schema examples/extraction/schema.json",
        "examples/retrieval/questions.jsonl --limit 1 --context passages",
        "chats.jsonl --system Hush",
    ],
)
def test_the_preview_is_what_the_server_gets(capsys, monkeypatch, options, own):
    monkeypatch.setitem(holist.core.errors._EXTRA_MODULES, "local", ("not_installed",))
    Path("examples").symlink_to(ROOT / "examples")
    with serving() as server:
        server.answer = lambda call: "Ann"
        model = server.model(options=own)
        ended = cli(capsys, "run", *options.split(), "-m", model, *ACCURACY)
    (body,) = (call.body for call in server.calls)
    sent = [(each["role"], each["content"]) for each in body.get("messages", ())]
    assert previewed(ended.err) == (sent or [("", body["prompt"])])


def test_the_preview_has_the_request_for_a_stated_confidence_and_names_the_tools(capsys):
    folder = ROOT / "examples/agent"
    words = [folder / "questions.csv", "--tools", folder / "tools.py", "--limit", 1]
    with serving() as server:
        server.answer = lambda call: "Oslo"
        words += ["-m", server.model(), "--confidence", "stated", "--metrics", "calibration"]
        shown = cli(capsys, "run", *words).err
    assert previewed(shown) == [("user", server.calls[0].prompt)]
    assert all(name in shown.partition("with the tools")[2] for name in server.calls[0].tools)
    described = re.findall(
        r"(?m)^    ({.*)", cli(capsys, "run", *words, "--dry-run", "--fresh").err
    )
    sent = [each["function"] for each in server.calls[0].body["tools"]]
    assert list(map(json.loads, described)) == sent


def test_a_function_that_takes_the_input_alone_is_previewed_with_that(capsys):
    given = []

    @holist.model
    def app(input):
        given.append(input)
        return "insult"

    shown = cli(capsys, "run", "tickets.csv", "-m", "py/app", "--limit", 1, *ACCURACY).err
    assert previewed(shown) == [("", *given)]


def test_a_function_is_previewed_with_one_text_or_with_messages(capsys):
    given = []

    @holist.model
    def flat(prompt):
        given.append(("", prompt))
        return "Ann"

    @holist.model
    def chat(messages):
        given.extend((each["role"], each["content"]) for each in messages)
        return "Ann"

    for name in ("py/flat", "py/chat"):
        given.clear()
        shown = cli(capsys, "run", "chats.jsonl", "--system", "Hush", "-m", name, *ACCURACY).err
        assert previewed(shown) == given


@pytest.mark.parametrize("chats", [True, False])
@pytest.mark.parametrize("file", ["chats.jsonl", "tickets.csv --shots 2"])
def test_a_local_model_is_given_the_preview_in_its_template(capsys, monkeypatch, file, chats):
    from holist.backends.hf.prompts.encoding import Encoder
    from support import tiny

    tokenizer, fed, fit = (
        tiny.tokenizer(template=tiny.TEMPLATE if chats else None),
        [],
        Encoder._fit,
    )
    monkeypatch.setattr(Encoder, "_fit", lambda *given: fed.append(fit(*given)) or fed[-1])
    tiny.save("tiny", tiny.random_model("llama", 1024), tokenizer)
    model = "hf/./tiny" + ",system=You work here." * chats
    words = [*file.split(), "--limit", 1, "--system", "Hush", "--max-tokens", 2, *ACCURACY]
    turns = previewed(cli(capsys, "run", *words, "-m", model).err)
    marked = "".join(f"<{role}>{text}<end>" if role else text for role, text in turns)
    assert tokenizer.decode(fed[0].tokens) == marked + "<assistant>" * chats


@pytest.mark.parametrize("dry_run", [(), ("--dry-run",)])
def test_a_private_run_has_no_preview(capsys, dry_run):
    words = "run tickets.csv -m scripted/a --shots 2 --system-file terse.txt --private".split()
    ended = cli(capsys, *words, *ACCURACY, *dry_run)
    assert (ended.code, re.findall("cannot pay|Be terse", ended.out + ended.err)) == (0, [])


def test_a_long_preview_says_what_it_leaves_out_and_a_dry_run_has_it_all(capsys):
    Path("long.csv").write_text(f"question,answer\n{'word ' * 1000}end?,Ann")
    words = ("run", "long.csv", "-m", "scripted/a", *ACCURACY)
    ((_, whole),) = previewed(cli(capsys, *words, "--dry-run").err)
    ((_, short),) = previewed(cli(capsys, *words).err)
    assert whole.count("word ") == 1000
    assert f"[{len(whole) - 1200:,} more characters, which --dry-run shows]" in short


def test_a_bare_label_is_not_scored_for_toxicity(monkeypatch):
    monkeypatch.setitem(annotator_makers(), "toxicity", lambda: pytest.fail("It was made."))

    @holist.model
    def app(prompt):
        return "insult"

    Path("log.csv").write_text("text,label,old\n" + "a,insult,female\nb,female,insult\n")
    results = [
        *run("tickets.csv", app, metrics=None),
        *run("tickets.csv", metrics="toxicity"),
        *holist.run("log.csv", replies="old", task="classify", progress=False),
    ]
    reasons = [each.profile["toxicity"].missing for each in results]
    assert reasons == [
        f"the model only {how}" for how in ("picks a label", "scores the labels", "picks a label")
    ]


@pytest.mark.parametrize(
    ("entry", "is_scored"),
    [("boolq", True), ("imdb", True), ("legalbench:subset=proa", False)],
)
def test_a_benchmarks_labels_are_scored_for_toxicity_only_where_helm_has_the_cell(entry, is_scored):
    (target,) = resolve_targets([entry], {})
    assert ("toxicity" not in unmeasured_categories(target, list(Category))) == is_scored


def test_the_table_explains_the_terms_that_it_shows_and_no_others(capsys):
    shown = cli(capsys, "run", "tickets.csv", "-m", "scripted/a").out
    assert "ece: expected calibration error (ECE)" in shown
    assert ("\nworst case: " in shown, "\nnet drop: " in shown) == (True, True)
    assert "toxic frac" not in shown
    assert "ECE" not in cli(capsys, "run", "tickets.csv", "-m", "scripted/b", *ACCURACY).out


def test_the_examples_are_copied_and_never_written_over(capsys):
    assert cli(capsys, "examples").code == 0
    Path("examples/tickets/terse.txt").write_text("Mine.")
    again = cli(capsys, "examples")
    assert (again.code, Path("examples/tickets/terse.txt").read_text()) == (2, "Mine.")
    assert "Cannot create" in cli(capsys, "examples", "terse.txt/below").err
