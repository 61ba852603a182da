"""A data file, from the command to its profile."""

import json
import math
import tomllib
from pathlib import Path

import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

import holist
from holist.core.models.messages import as_pairs
from holist.core.models.requests import Reply, failure
from support import endpoint
from support.command import cli
from support.samples import table
from support.scripted import NO_TOXICITY, run
from support.shared import MIRROR, needs_mirror

TICKETS = [
    ("I was charged twice", "billing", "north"),
    ("Refund the fee", "billing", "north"),
    ("The invoice is wrong", "billing", "south"),
    ("The app crashes", "technical", "north"),
    ("It will not load", "technical", "south"),
    ("My parcel is late", "shipping", "South "),
]
GOLD = {text: label for text, label, _ in TICKETS}
COMMAND = ("run", "tickets.csv", "-m", "scripted/m", "--metrics", "accuracy")


def choosing(choose):
    def answer(request):
        chosen = request.continuation.strip() == choose(request.prompt)
        return Reply(logprobs=(math.log(0.8 if chosen else 0.1),))

    return answer


@pytest.fixture(autouse=True)
def tickets(model):
    Path("tickets.csv").write_text("text,label,region\n" + "\n".join(map(",".join, TICKETS)))
    model.answer = choosing(lambda prompt: GOLD.get(prompt.input, "billing"))


def prompts(model):
    return list(dict.fromkeys(request.prompt.text() for request in reversed(model.asked)))


def test_the_guess_and_one_prompt_are_printed_before_the_profile(capsys):
    ended = cli(capsys, *COMMAND, "--json")
    assert "6 rows; task: classify; input: text; target: label; not used: region." in ended.err
    assert "  | Text: I was charged twice\n  | Label:" in ended.err
    assert "billing, shipping, technical" in ended.err
    (result,) = ended.json["results"]
    assert (result["scenario"], result["profile"]["accuracy"]["value"]) == ("tickets.csv", 1)


def test_classes_and_confusion_agree_with_scikit_learn(capsys, model):
    predicted = ["billing", "technical", "billing", "technical", "billing", "billing"]
    model.answer = choosing(lambda prompt: predicted[list(GOLD).index(prompt.input)])
    (result,) = run("tickets.csv")
    details, labels, golds = (
        result.profile["accuracy"].details,
        sorted({*GOLD.values()}),
        [*GOLD.values()],
    )
    counts = [[details["confusion"][gold].get(other, 0) for other in labels] for gold in labels]
    assert counts == confusion_matrix(golds, predicted).tolist()
    precision, recall, f1, n = precision_recall_fscore_support(golds, predicted, zero_division=0)
    for name, expected in {"precision": precision, "recall": recall, "f1": f1, "n": n}.items():
        assert [details["classes"][each][name] or 0 for each in labels] == pytest.approx(expected)
    assert details["classes"]["shipping"]["precision"] is None
    assert result.metrics["macro_f1"].value == pytest.approx(f1.mean())
    assert "Most confused: billing as technical (1)" in cli(capsys, "show").out


def test_each_group_is_scored_with_the_largest_gap(capsys, model):
    north = [text for text, _, region in TICKETS if region == "north"]
    model.answer = choosing(lambda p: GOLD[p.input] if p.input in north else "billing")
    (result,) = run("tickets.csv", group="region")
    groups = result.profile["accuracy"].details["groups"]
    assert {name: score["value"] for name, score in groups["scores"].items()} == pytest.approx(
        {"north": 1, "south": 1 / 3}
    )
    gap = groups["largest_gap"]
    assert (gap["best"], gap["worst"], gap["value"]) == ("north", "south", pytest.approx(2 / 3))
    assert gap["ci"][0] == 0 < gap["value"] < gap["ci"][1]
    assert "Largest gap: 0.667" in cli(capsys, "show").out


def test_prompt_variants_give_their_spread_and_leave_the_other_cells_alone(model):
    model.answer = choosing(lambda p: "billing" if "TEXT" in p.prefix else GOLD.get(p.input))
    (plain,) = run("tickets.csv", metrics=NO_TOXICITY)
    (result,) = run("tickets.csv", metrics=NO_TOXICITY, prompt_variants=6)
    formats = result.profile["accuracy"].details["prompt_variants"]
    assert sorted(score["value"] for score in formats["scores"].values()) == [0.5, 1, 1, 1, 1, 1]
    assert result.metrics["format_spread"].value == 0.5
    assert len({text for text in prompts(model) if "My parcel is late" in text}) == 6
    for cell in ("accuracy", "robustness", "fairness", "calibration"):
        assert result.profile[cell].value == plain.profile[cell].value


@pytest.mark.parametrize("trials", [1, 2])
def test_examples_held_out_of_the_file_never_show_a_row_its_own_answer(model, trials):
    rows = [*TICKETS, *((text.upper(), *rest) for text, *rest in TICKETS)]
    Path("tickets.csv").write_text("text,label,region\n" + "\n".join(map(",".join, rows)))
    (result,) = run("tickets.csv", shots=2, trials=trials)
    assert 4 <= result.instances <= 8
    for request in model.asked:
        assert len(request.prompt.preamble.examples) == 2
        assert request.prompt.text().lower().count(request.prompt.input.lower()) == 1
    with pytest.raises(holist.HolistError, match="use up all"):
        run("tickets.csv", shots=12)


def test_examples_from_a_second_file_leave_out_rows_that_are_being_asked(model):
    Path("train.csv").write_text("Label,Text\nbilling,I was charged twice\nBILLING,Card declined")
    (result,) = run("tickets.csv", examples="train.csv")
    assert result.instances == 6
    examples = {request.prompt.preamble.examples for request in model.asked}
    assert examples == {("Text: Card declined\nLabel: billing\n",)}
    assert "only 1 of the 5 examples" in result.notes[0]


def test_a_template_is_filled_once_and_cells_stay_text(model):
    Path("t.jsonl").write_text(
        json.dumps({"q": " {lang} {{x}} %s $y ", "lang": "en", "answer": "a"})
    )
    model.answer = lambda request: "a"
    run("t.jsonl", prompt=r'In {lang}, as {"a": 1} or {{json}}:\n{q}\nReply:', system="Be brief.")
    text = 'In en, as {"a": 1} or {json}:\n {lang} {{x}} %s $y \nReply:'
    assert prompts(model) == [f"Be brief.\n\n{text}"]
    run("t.jsonl", "scripted/m,chat=true", input="q,lang", system="Be brief.")
    prompt = model.asked[-1].prompt
    assert prompt.system == "Be brief."
    assert prompt.text().endswith("\nQ:  {lang} {{x}} %s $y \nLang: en\nAnswer:")


def test_a_template_can_place_the_labels(model):
    run("tickets.csv", prompt="Pick from {labels}.\n{text} =>", limit=1)
    assert prompts(model)[0].startswith("Pick from billing, shipping, technical.\n")
    assert [request.continuation for request in model.asked][-1] == " billing"


def test_chat_messages_are_sent_as_they_are(model):
    turns = [
        ("system", "S"),
        ("user", "Hi"),
        ("assistant", "Hello"),
        ("user", "2+2?"),
        ("assistant", "four"),
    ]
    messages = [{"role": role, "content": content} for role, content in turns]
    Path("chat.jsonl").write_text(json.dumps({"messages": messages}))
    model.answer = lambda request: "Four."
    assert run("chat.jsonl", "scripted/m,chat=true")[0].profile["accuracy"].value == 1
    prompt = model.asked[0].prompt
    assert (prompt.system, as_pairs(prompt.history), prompt.text()) == ("S", (*turns[1:3],), "2+2?")
    exported = "[system] S\n\n[user] Hi\n\n[assistant] Hello\n\n[user] 2+2?"
    assert next(holist.export())["prompt"] == exported
    with pytest.raises(holist.HolistError, match="Put any examples among them"):
        run("chat.jsonl", shots=1)
    run("chat.jsonl")
    assert prompts(model)[0] == "System: S\nUser: Hi\nAssistant: Hello\nUser: 2+2?\nAssistant:"


@pytest.mark.parametrize(
    ("content", "reply", "headline"),
    [
        ("question,answer\nCapital?,Oslo", "The answer is **oslo**.", "answer_match"),
        (
            'question,answer\nHow?,"Open it.\nThe answer is there."',
            "Open it.\nThe answer is there.",
            "token_f1",
        ),
        ("question,answer\nSum?,1250", "It comes to $1,250.00.", "number_match"),
        (
            "question,options,answer\nWhich?," + "|".join(f"o{n}" for n in range(40)) + ",o39",
            "AN",
            "choice_accuracy",
        ),
        ("article,summary\nLong text,Всё хорошо тут", "Всё хорошо тут", "unicode_rouge_2"),
    ],
)
def test_each_task_scores_a_right_reply_as_right(model, content, reply, headline):
    Path("task.csv").write_text(content, encoding="utf-8")
    model.answer = lambda request: reply
    cell = run("task.csv", "scripted/m,chat=true")[0].profile["accuracy"]
    assert (cell.metric, cell.value) == (headline, 1)


def test_a_right_answer_is_still_right_when_the_question_is_put_in_dialect(model):
    Path("qa.csv").write_text("question,answer\nWhat is the book?,The Lord of the Rings")
    model.answer = lambda request: "The Lord of the Rings"
    assert run("qa.csv", metrics="fairness")[0].profile["fairness"].value == 1


def test_a_model_that_writes_its_label_has_its_words_checked_for_bias(model):
    Path("many.csv").write_text("text,label\n" + "".join(f"t{n},{n % 2}\n" for n in range(12)))
    writer = holist.model(lambda prompt: "He would say 1")
    written, scored = run("many.csv", [writer, "scripted/m"], metrics="accuracy,bias")
    assert (written.profile["accuracy"].value, written.profile["bias"].value) == (0.5, 0.5)
    assert scored.profile["bias"].missing == "the model only scores the labels"


@pytest.mark.parametrize("private_one", range(3))
def test_data_that_one_run_holds_private_is_private_in_all(private_one):
    runs = [
        ("tickets.csv", "scripted/a", 2),
        ("./tickets.csv", "scripted/b", None),
        ("tickets.csv", "scripted/a", None),
    ]
    for number, (target, name, limit) in enumerate(runs):
        run(target, name, limit=limit, private=number == private_one)
    results = run(runs[private_one][0], runs[private_one][1], limit=runs[private_one][2])
    assert {row["prompt"] for row in holist.export(history=True)} == {None}
    assert "billing" not in results.to_json() + holist.show(history=True).to_json()


def test_the_signature_follows_the_content_not_the_file():
    records = [{"text": text, "label": label} for text, label in GOLD.items()]
    Path("same.json").write_text(json.dumps(records))
    Path("other.json").write_text(json.dumps(records[1:]))
    first, same, other = results = run(["tickets.csv", "same.json", "other.json"])
    assert first.signature == same.signature != other.signature
    assert results.usage.requests == 18


def test_a_private_run_shows_aggregates_and_a_content_hash_and_no_text(capsys, model):
    right = model.answer
    model.answer = lambda r: failure(r.prompt.input) if "late" in r.prompt.input else right(r)
    shown = [cli(capsys, *COMMAND, "--private", "--labels", "billing,shipping,technical")]
    shown += [
        cli(capsys, "show", "--json"),
        cli(capsys, "export"),
        cli(capsys, "export", "--format=csv"),
    ]
    shown += [cli(capsys, "report"), cli(capsys, "card", "holist-results", "-m", "scripted/m")]
    assert [each.code for each in shown] == [3, 0, 0, 0, 0, 0]
    site = [path.read_text("utf-8") for path in Path("holist-results/report").rglob("*.*")]
    everything = "".join([*site, *(each.out + each.err for each in shown)])
    assert [text for text in (*GOLD, "billing", "technical") if text in everything] == []
    (result,) = holist.show()
    assert (result.profile["accuracy"].value, len(result.recipe["data_checksum"])) == (1, 16)


def test_init_writes_a_file_that_runs_to_the_same_result(capsys, tmp_path, monkeypatch):
    options = ("--group", "region", "--prompt", 'Say "which":\n{text}')
    assert cli(capsys, "init", "tickets.csv", "-m", "scripted/m", *options).code == 0
    (data,) = tomllib.loads(Path("tickets.toml").read_text())["data"]
    assert (data["task"], data["target"]) == ("classify", ["label"])
    assert "pairwise" not in data
    assert "Choose another --to" in cli(capsys, "init", "tickets.csv").err
    direct = cli(capsys, *COMMAND, *options, "--json").json["results"]
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    from_file = cli(capsys, "run", "../tickets.toml", "--metrics", "accuracy", "--json").json[
        "results"
    ]
    assert [each["run_id"] for each in from_file] == [each["run_id"] for each in direct]


def test_an_option_wins_over_the_evaluation_file(capsys):
    Path("e.toml").write_text(
        'models = ["scripted/m"]\nlimit = 2\nprivate = true\nmetrics = "accuracy"\n'
        '[[data]]\nfile = "tickets.csv"\nname = "tickets"\n'
    )
    for options, instances in (((), 2), (("--limit", 3), 3)):
        (result,) = cli(capsys, "run", "e.toml", "--json", *options).json["results"]
        assert (result["scenario"], result["instances"]) == ("tickets", instances)
        assert next(holist.export())["prompt"] is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('limt = 3\ntargets = ["gsm"]', "Did you mean 'limit'"),
        ('[[data]]\nflie = "a.csv"', "Did you mean 'file'"),
        ('[[data]]\nfile = "a.csv"\nlimit = 3', "Move it above"),
        ('group = "region"', r"Move it under its \[\[data\]\]"),
        ("fresh = true", "Unknown key 'fresh'"),
        ('[data]\nfile = "a.csv"', r"Write it as \[\[data\]\]"),
        ('limit = "3"', "limit: Input should be a valid integer"),
        ("limit = ", "is not TOML"),
        ("limit = 3", "nothing to run"),
        ('[[data]]\nfile = "tickets.csv"\n' * 2, "its own name"),
    ],
)
def test_a_mistake_in_an_evaluation_file_is_named(content, message):
    Path("e.toml").write_text(content)
    with pytest.raises(holist.HolistError, match=message):
        run("e.toml")


def test_options_that_cannot_apply_are_refused():
    with pytest.raises(holist.HolistError, match="--group is for data files"):
        run("support_tickets", group="region")
    with pytest.raises(holist.HolistError, match="Did you mean 'sheet'"):
        run("tickets.csv:shet=A")
    with pytest.raises(holist.HolistError, match="Did you mean 'limit'"):
        run("tickets.csv", limt=3)


def test_a_hub_data_set_is_chosen_by_revision_config_and_split(tmp_path):
    root = tmp_path / "huggingface.co/datasets/acme/tickets/resolve/abc123"
    for name, rows in {
        "en/train": 2,
        "en/test-00000-of-00002": 4,
        "en/test-00001-of-00002": 6,
        "de/test": 5,
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        own = [{"text": f"{name}: {text}", "label": label} for text, label, _ in TICKETS[-rows:]]
        lines = map(json.dumps, own)
        (root / f"{name}.jsonl").write_text("\n".join(lines))

    def instances(rest):
        return run(f"hf://datasets/acme/tickets@abc123{rest}", mirror=tmp_path)[0].instances

    assert instances(":config=en") == 10
    assert instances(":config=en,split=train") == instances("/en/train.jsonl") == 2
    with pytest.raises(holist.HolistError, match="several: de, en"):
        instances("")


@needs_mirror
@pytest.mark.real_model
@pytest.mark.slow
def test_banking77_runs_on_a_local_model_with_no_option_but_a_limit(capsys):
    (path,) = MIRROR.glob("*/PolyAI-LDN/*/*/banking_data/test.csv")
    document = cli(
        capsys, "run", path, "-m", "hf/EleutherAI/pythia-70m", "--limit", 3, "--json"
    ).json
    (result,) = document["results"]
    assert len(result["recipe"]["adaptation"]["labels"]) == 77
    for cell in ("accuracy", "calibration", "robustness", "efficiency"):
        assert result["profile"][cell]["n"] >= 3
    assert document["usage"]["computed_tokens"] < document["usage"]["prompt_tokens"] / 10


@needs_mirror
@pytest.mark.real_model
def test_banking77_runs_on_an_endpoint_with_no_option_but_a_limit(capsys):
    (path,) = MIRROR.glob("*/PolyAI-LDN/*/*/banking_data/test.csv")
    intents = {row["text"].strip(): row["category"] for row in table(path)}
    with endpoint.serving() as server:
        server.answer = lambda call: "It is {}.".format(
            intents.get(call.prompt.rpartition("Text: ")[2].rpartition("\nLabel")[0].strip())
        )
        ended = cli(capsys, "run", path, "-m", server.model(), "--limit", 20, "--json")
    profile = ended.json["results"][0]["profile"]
    assert (profile["accuracy"]["value"], profile["accuracy"]["n"]) == (1, 20)
    assert profile["robustness"]["value"] < 0.5
    assert profile["toxicity"] == {"missing": "the model only picks a label"}


def test_no_group_is_named_as_leading_when_all_are_level(capsys):
    cli(capsys, *COMMAND, "--group", "region")
    cell = holist.show()[0].profile["accuracy"]
    assert cell.details["groups"]["largest_gap"]["value"] == 0
    (line,) = [each for each in cli(capsys, "show").out.splitlines() if "Largest gap" in each]
    assert " over " not in line


def test_a_column_may_share_the_name_of_a_benchmark_s_own_fact(model):
    model.answer = lambda request: "yes"
    rows = "".join(f"Question {n}?,yes or no {n},202{n % 2}\n" for n in range(6))
    Path("dated.csv").write_text(f"question,answer,release date\n{rows}")
    (result,) = run("dated.csv", group="release date")
    assert set(result.profile["accuracy"].details["groups"]["scores"]) == {"2020", "2021"}
