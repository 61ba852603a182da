"""RULER's prompts, against a reader that knows only their text."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

import holist
from holist.core.errors import HolistError
from holist.data.sources import Fetcher
from holist.scenarios.families.ruler import problems
from holist.scenarios.families.ruler.tasks import TASKS
from holist.scenarios.targets import resolve_targets
from support.endpoint import Refusal, serving
from support.ruler import solve, write_corpora
from support.scripted import run
from support.wires import openai_error

NOISE = "The grass is green. The sky is blue. The sun is yellow. Here we go. There and back again."
SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def load(task, length, more=""):
    path = "" if TASKS[task].generated else f",path={write_corpora()}"
    (target,) = resolve_targets([f"ruler:task={task},length={length}{path}{more}"], {})
    return target.benchmark.parts[0].load(Fetcher())


@pytest.mark.parametrize("task", TASKS)
def test_each_answer_follows_from_its_prompt(task):
    for length in (1024, 4096):
        instances = load(task, length)[:3]
        assert len({each.input for each in instances}) == 3
        for each in instances:
            assert sorted(solve(each.input)) == sorted(each.answers)


@pytest.mark.parametrize(
    ("task", "keys", "needles", "answers"),
    [
        ("niah_single_1", 1, 1, 1),
        ("niah_single_3", 1, 1, 1),
        ("niah_multikey_1", 4, 4, 1),
        ("niah_multivalue", 1, 4, 4),
        ("niah_multiquery", 4, 4, 4),
    ],
)
def test_needles_are_as_many_as_the_makers_have(task, keys, needles, answers):
    instance = load(task, 1024)[0]
    found = re.findall(r"One of the special magic \w+ for (.+?) is: ", instance.input)
    assert (len(set(found)), len(found), len(instance.answers)) == (keys, needles, answers)


def test_the_wording_is_the_makers():
    first, *middle, last = load("niah_single_1", 512)[0].input.split("\n")
    (needle,) = set(middle) - {NOISE}
    key = re.fullmatch(r"One of the special magic numbers for (.+-.+) is: \d{7}\.", needle)[1]
    assert first == (
        "A special magic number is hidden within the following text. Make sure to memorize it. "
        "I will quiz you about the number afterwards."
    )
    assert last == (
        f"What is the special magic number for {key} mentioned in the provided text? "
        f"The special magic number for {key} mentioned in the provided text is"
    )


def test_words_are_as_frequent_as_the_makers_have_them():
    listing = load("cwe", 4096)[0].input.split("\n")[-2]
    counts = Counter(Counter(re.split(r" ?\d+\. ", listing)[1:]).values())
    assert (counts.keys(), counts[30]) == ({30, 3}, 10)
    coded = load("fwe", 4096)[0].input.split("\n")[0].split("coded words. ")[1].split()
    (dots, most), *others = Counter(coded).most_common(4)
    assert dots == "..."
    assert [count for _, count in others] == pytest.approx([most / 4, most / 9, most / 16], abs=1)


def test_needles_lie_at_every_depth_and_between_sentences():
    texts = [each.input for each in load("niah_single_2", 2048)[:40]]
    assert {4 * text.index("One of the") // len(text) for text in texts} == {0, 1, 2, 3}
    assert sum(bool(re.search(r"[.\n] ?One of the", text)) for text in texts) >= 38


def test_instances_depend_on_the_seed_alone():
    assert load("vt", 1024)[7] == load("vt", 1024)[7] != load("vt", 1024, ",seed=1")[7]


def test_a_long_list_of_words_draws_on_the_large_vocabulary(monkeypatch):
    monkeypatch.setattr("holist.scenarios.families.ruler.tasks.words_of", lambda kind: [kind])
    instance = load("cwe", 1024)[0]
    assert {each[:4] for each in instance.answers} == {"rare"}


def test_only_the_instances_that_are_asked_are_made(model, monkeypatch):
    made, make = set(), problems.frequent_words
    monkeypatch.setattr(problems, "frequent_words", lambda n, d: made.add(d.number) or make(n, d))
    assert run("ruler:task=fwe,length=1024", limit=3)[0].instances == 3
    # The first one gives the data's checksum.
    assert len(made - {0}) == 3
    more = run("ruler:task=fwe,length=1024")
    assert (more[0].instances, more.usage.cached) == (20, 3)


def test_one_entry_can_name_several_tasks_and_lengths():
    def names(entry):
        return [each.name for each in resolve_targets([entry], {})]

    assert len(names("ruler:task=all,length=all")) == 13 * 6
    assert len(names("ruler:task=generated")) == 5
    assert names("ruler:task=vt+qa_1,length=512+1024,path=json") == [
        *(f"ruler:task=vt,length={length}" for length in (512, 1024)),
        *(f"ruler:task=qa_1,length={length},path=json" for length in (512, 1024)),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("length=4096", "ruler needs task="),
        ("task=vt+fwx", "Did you mean 'fwe'"),
        ("task=vt,length=4k", "length must be a whole number"),
        ("task=vt,length=2000000", "from 512 to 1048576"),
        ("task=cwe,length=512", "cwe does not fit in length=512"),
        ("task=vt,path=json", "path= has no effect"),
        ("task=vt,max_train_instances=2", "takes no examples"),
    ],
)
def test_what_cannot_be_made_is_refused_before_any_request(arguments, message, model):
    with pytest.raises(HolistError, match=message):
        run(f"ruler:{arguments}")
    assert model.asked == []


def test_scores_are_the_makers_and_every_category_is_accounted_for(model):
    def two_of_five(request):
        right = solve(request.prompt.text())
        return f"<think>{right[2]}</think>{right[0].lower()}, {right[1]} or perhaps QQQQQ"

    model.answer = two_of_five
    (result,) = holist.run("ruler:task=vt,length=512", "scripted/m", limit=2, progress=False)
    assert result.profile["accuracy"].value == pytest.approx(0.4)
    measured = [name for name, cell in result.profile.items() if not cell.missing]
    assert measured == ["accuracy", "efficiency"]
    assert len({request.prompt.input for request in model.asked}) == 2

    file = Path(write_corpora(), "squad.json")
    file.write_text(file.read_text().replace('[{"text"', '[{"text": "other"}, {"text"'))
    model.answer = lambda request: f"It is {solve(request.prompt.text())[0]}."
    assert run(f"ruler:task=qa_1,length=512,path={file}")[0].profile["accuracy"].value == 1


def test_a_change_anywhere_in_a_corpus_changes_the_signature(model):
    file = Path(write_corpora(), "PaulGrahamEssays.json")
    entry = f"ruler:task=niah_single_2,length=512,path={file}"
    before = run(entry, limit=1)[0].signature
    file.write_text(json.dumps({"text": json.loads(file.read_text())["text"] + " The end."}))
    assert run(entry, limit=1)[0].signature != before


def assert_not_scored(results):
    assert results.complete
    (result,) = results
    assert (result.failed, result.shortened) == (2, 0)
    assert result.profile["accuracy"].missing == "the prompts do not fit the model's window"


def test_a_local_model_is_never_given_part_of_a_prompt(tiny_model):
    assert_not_scored(run("ruler:task=niah_single_1,length=1024", tiny_model, limit=2))


def test_a_server_is_never_sent_part_of_a_prompt():
    with serving() as server:
        error = openai_error("Too long.", "context_length_exceeded")
        server.answer = lambda call: Refusal(400, error) if len(call.prompt) > 2000 else "1"
        assert_not_scored(run("ruler:task=niah_single_1,length=1024", server.model(), limit=2))
        assert len({call.prompt for call in server.calls}) == 2


def run_with_windows(names, lengths="512+1024+2048", **options):
    """A model's name has the characters that it can take, and those up to which it is right."""

    def answer(call):
        window, reach = map(int, call.body["model"].split("-"))
        if (size := len(call.prompt)) > window:
            return Refusal(400, openai_error(f"{size} is too long.", "context_length_exceeded"))
        return solve(call.prompt)[0] if size < reach else "no"

    kinds = {"good": "9999-9999", "big": "9999-5000", "bad": "9999-0", "small": "2000-2000"}
    with serving() as server:
        server.answer = answer
        models = [server.model(f"openai/{kinds[name]}", f"label={name}") for name in names.split()]
        return run(f"ruler:task=niah_single_1,length={lengths}", models, limit=8, **options)


@pytest.mark.parametrize("names", ["big good small", "bad small"])
def test_a_length_that_only_a_rival_can_take_counts_as_nothing_solved(names):
    results = run_with_windows(names)
    thirds = {"good": 3, "big": 2, "small": 1, "bad": 0}
    ranked = sorted(names.split(), key=thirds.get, reverse=True)
    for decision in (results.decision, holist.show().decision):
        scores = {each.model: 3 * each.score.value for each in decision.candidates}
        assert scores == pytest.approx({name: thirds[name] for name in ranked})
        assert (decision.answer, decision.excluded) == (f"Ship {ranked[0]}.", ())
        assert re.search("window of small is too small for .* as nothing solved", decision.summary)
    (curve,) = (each for each in results.long_context if each.model == "small")
    assert [each.score and each.score.value for each in curve.lengths] == [1, None, None]


def test_a_limit_on_accuracy_holds_at_the_lengths_that_do_not_fit():
    decision = run_with_windows("good small", require="accuracy>=0.5").decision
    assert [each.model for each in decision.excluded] == ["small"]


def test_where_nothing_fits_the_advice_is_a_lower_length_and_errors_are_told_once():
    results = run_with_windows("big small", lengths="4096")
    assert results.decision.answer.endswith("give a lower length=.")
    (note,) = (each for each in results[0].notes if "failed" in each)
    assert note.startswith("8 failed, such as: The prompt does not fit.")


@pytest.mark.real_model
@pytest.mark.slow
def test_a_real_model_runs_at_three_lengths_in_its_own_tokens():
    entry = f"ruler:task=niah_single_1,length=512+640+768,tokenizer={SMALL},max_tokens=40"
    (curve,) = run(entry, f"hf/{SMALL}", limit=1).long_context
    assert [each.length for each in curve.lengths] == [512, 640, 768]
    for each in curve.lengths:
        # The reply has 128 tokens, and a line of filler 25.
        assert 0 <= each.length - 128 - each.prompt_tokens < 30
    assert max(each.score.value for each in curve.lengths) == 1
