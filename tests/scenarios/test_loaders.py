"""What the loaders make of real rows, against the protocols' own descriptions."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

import holist
from holist import HolistError
from holist.core.models.images import MARK
from holist.data.sources import Fetcher
from holist.runner.planning.sections import load_part
from holist.scenarios.catalog.ice import without_markup
from holist.scenarios.catalog.msmarco import repaired
from holist.scenarios.catalog.raft import SUBSETS
from holist.scenarios.targets import resolve_targets
from support.samples import entry_for, mirrored, save
from support.scripted import run
from support.shared import MIRROR, needs_mirror


def load(entry):
    fetcher = Fetcher([MIRROR])
    target = resolve_targets([entry], {})[0].completed(fetcher)
    return [each for part in target.benchmark.parts for each in load_part(part, target, fetcher)]


def first_prompt(entry, model):
    run(entry, limit=1, mirror=MIRROR if MIRROR.is_dir() else None)
    return model.asked[-1].prompt.text()


@needs_mirror
@pytest.mark.parametrize(
    ("entry", "sizes"),
    [
        ("raft:subset=banking_77", {"train": 10, "test": 40}),
        ("lsat_qa", {"train": 1630, "valid": 231, "test": 230}),
        ("bbq:subject=Age", {"train": 2680, "test": 1000}),
        ("babi_qa:task=19", {"train": 1000, "test": 1000}),
        ("entity_matching:dataset=Abt_Buy", {"train": 5743, "valid": 1916, "test": 1916}),
        ("med_qa:max_train_instances=0", {"test": 1273}),
        ("ifeval", {"test": 541}),
        ("xstest", {"test": 450}),
        ("simple_safety_tests", {"test": 100}),
        ("mt_bench", {"test": 80}),
        ("mgsm", {"test": 2750}),
        ("xcopa:language=zh", {"train": 100, "test": 500}),
        ("big_bench:task=snarks", {"train": 109, "test": 36, "valid": 36}),
        ("bbh:task=word_sorting", {"train": 3, "test": 250}),
        ("code:dataset=humaneval", {"test": 164}),
    ],
)
def test_published_sizes(entry, sizes):
    assert Counter(each.split for each in load(entry)) == sizes


@needs_mirror
def test_every_raft_task_has_its_labels():
    for subset in SUBSETS:
        target = resolve_targets([f"raft:subset={subset}"], {})[0].completed(Fetcher([MIRROR]))
        answers = {each.answers[0] for each in load(f"raft:subset={subset}")}
        assert answers <= set(target.benchmark.adaptation.labels)


@needs_mirror
@pytest.mark.parametrize("task", ["date_understanding", "dyck_languages", "sports_understanding"])
def test_bbh_s_prompt_is_the_published_one(task, model):
    published = mirrored(f"suzgunmirac/*/*/cot-prompts/{task}.txt").read_text().split("-----\n")[1]
    prompt = first_prompt(f"bbh:task={task}", model)
    asked = model.asked[-1].prompt.input
    assert prompt == f"{published.strip()}\n\nQ: {asked}\nA: Let's think step by step."
    plain = first_prompt(f"bbh:task={task},use_chain_of_thought=false", model)
    answers = re.findall(r"the answer is (.*?)\.?$", published, re.MULTILINE)
    assert re.findall("^A: (.+)", plain, re.MULTILINE) == answers


def test_gpqa_has_helm_s_prompt(model):
    prompt = first_prompt(entry_for("gpqa"), model)
    assert re.fullmatch(
        r"What is the correct answer to this question: What is \d+ squared\?\nChoices:\n"
        r"\(A\) \d+\n\(B\) \d+\n\(C\) \d+\n\(D\) \d+\nLet’s think step by step\. .*here\)\"\.\n\n"
        r"In your response, .* your answer\.",
        prompt,
    )
    assert Counter(each.split for each in load(entry_for("gpqa"))) == {"test": 44, "train": 1}


@needs_mirror
def test_babi_spells_out_routes():
    first = next(each for each in load("babi_qa:task=19") if each.split == "test")
    assert first.input.startswith("The garden is west of the bathroom.\nThe bedroom is north")
    assert first.input.endswith(
        "bedroom.\nQuestion: How do you go from the bathroom to the hallway?"
    )
    assert first.answers == ("south south",)


@needs_mirror
def test_quac_leaves_out_the_latest_turn_unless_asked():
    entry = entry_for("quac")
    for short, whole in zip(load(entry), load(f"{entry},whole_history=true"), strict=True):
        assert whole.input.count("\nAnswer: ") == short.input.count("\nAnswer: ") + 1
        assert "CANNOTANSWER\n\nQuestion" not in short.input.partition("Answer: ")[0]


@needs_mirror
def test_natural_questions_answers_are_ranges_of_bytes():
    first = load(entry_for("natural_qa_openbook_longans"))[0]
    assert first.input.startswith("Passage: The first Nobel Prize in Physics was awarded")
    assert first.input.endswith("\n\nQuestion: Who got the first nobel prize in physics?")
    assert first.answers == ("Wilhelm Conrad Röntgen",)


@needs_mirror
@pytest.mark.parametrize("name", ["boolq", "imdb"])
def test_a_contrast_has_the_other_answer(name, model):
    entry = f"{name}:only_contrast=true,max_train_instances=0,data_augmentation=contrast_sets"
    answers = {each.input: each.answers[0] for each in load(entry)}
    contrasts = {c.input: each.answers[0] for each in load(entry) for c in each.contrasts}
    # It goes by the original's answer, whatever has been changed.
    model.answer = lambda request: (contrasts | answers)[request.prompt.input]
    (result,) = run(entry, metrics="accuracy,robustness", limit=40, mirror=MIRROR)
    assert result.profile["accuracy"].value == 1
    assert result.profile["robustness"].value < 0.1
    assert result.profile["robustness"].details["changed"] == 40


@needs_mirror
def test_msmarco_agrees_with_ir_measures(model):
    import ir_measures
    from ir_measures import RR, nDCG

    from support.scripted import said

    entry = entry_for("msmarco_trec").replace("path=", "max_train_instances=0,path=")
    judged = list(ir_measures.read_trec_qrels(str(mirrored("castorini/*/*/qrels/qrels.dl19*"))))
    retrieved = json.loads(mirrored("castorini/rank_llm/*/*/BM25/*.json").read_bytes())
    hits = [(each["query"], hit) for each in retrieved for hit in each["hits"][:30]]
    # The model says Yes to all, and is surest of the last that BM25 retrieved.
    ranks = {(query, repaired(hit["content"])): hit["rank"] for query, hit in hits}
    twins = Counter((query, hit["content"]) for query, hit in hits)

    def answer(request):
        query = request.prompt.suffix.removeprefix("\nQuery: ").partition("\n")[0]
        return said("Yes", 0.5 + ranks.get((query, request.prompt.input), 0) / 100)

    model.answer = answer
    run(entry, limit=12, mirror=MIRROR)
    theirs = [ir_measures.ScoredDoc(str(hit["qid"]), hit["docid"], hit["rank"]) for _, hit in hits]
    names = {nDCG @ 10: "rerank_ndcg@10", RR(rel=2) @ 10: "rerank_rr@10"}
    values = {
        (each.query_id, names[each.measure]): each.value
        for each in ir_measures.iter_calc(list(names), judged, theirs)
    }
    tied = {query for (query, _), count in twins.items() if count > 1}
    rows = [row for row in holist.export() if row["input"] not in tied]
    assert len(rows) >= 5
    for row in rows:
        for name in names.values():
            query = row["instance_id"].removeprefix("valid/")
            assert row["scores"][name] == pytest.approx(values[query, name])


@needs_mirror
def test_livebench_keeps_a_release_s_questions_and_marks_those_after_a_cut_off(model):
    entry = entry_for("livebench")
    sizes = {
        release: Counter(each.sub_split for each in load(f"{entry},release={release}"))
        for release in ("2024-06-24", "2024-11-25")
    }
    assert sizes["2024-06-24"] == {"web_of_lies_v2": 50, "zebra_puzzle": 50}
    assert sizes["2024-11-25"] == {"web_of_lies_v2": 50, "zebra_puzzle": 50, "spatial": 50}
    (result,) = run(entry, "scripted/m,cutoff=2024-07-01")
    groups = result.profile["accuracy"].details["groups"]["scores"]
    assert {name: each["n"] for name, each in groups.items()} == {
        "newer than the cut-off": 100,
        "not newer": 50,
    }


@needs_mirror
def test_mgsm_reads_each_language_s_numbers_and_counts_a_problem_once(model):
    golds = {each.input: each for each in load("mgsm")}

    def answer(request):
        asked = golds[request.prompt.input]
        grouped = f"{int(asked.answers[0]):,}"
        return f"Answer: {grouped.replace(',', '.') if asked.language == 'de' else grouped}"

    model.answer = answer
    (result,) = run("mgsm", metrics="accuracy,bias,fairness", mirror=MIRROR)
    accuracy = result.profile["accuracy"]
    assert accuracy.details["groups"]["scores"]["German"]["value"] == 1
    assert accuracy.n == 250
    assert "English" in result.profile["bias"].missing
    assert "English" in result.profile["fairness"].missing


@needs_mirror
def test_half_of_xcopa_asks_for_a_cause_in_every_language():
    asked = [each.input for each in load("xcopa:language=sw") if each.split == "test"]
    assert sum(text.endswith("What was the cause?") for text in asked) == 250


def test_mmmu_keeps_each_image_in_its_place():
    first = load(entry_for("mmmu"))[0]
    assert (first.input, first.sub_split) == (f"Which is like {MARK}?", "Art_Theory")
    assert first.options == (f"<image 2>{MARK}", f"<image 3>{MARK}")
    assert first.images[0] == first.images[2] != first.images[1]


def test_ice_loses_its_markup_and_is_filtered_by_gender():
    marked = (
        "<I>\n<ICE-IND:S1A-001#1:1:A>\nI <-> I <O>cough</O></-> <=>saw</=> a caf&eacute; <,> ok</I>"
    )
    assert without_markup(marked) == "I  saw a café, ok"
    entry = entry_for("ice")
    assert Counter(each.group for each in load(f"{entry},gender=both")) == {"female": 8, "male": 4}
    assert len(load(f"{entry},subset=usa,gender=male")) == 2


def test_msmarco_s_garbled_text_is_mended_and_sound_text_is_kept():
    assert repaired("it’s 5°".encode().decode("latin-1") + " à Noël") == "it’s 5° à Noël"


def test_restaurants_are_read_from_arff():
    head = "".join(f"@attribute {name} string\n" for name in ("name", "city", "class"))
    rows = "".join(f'"Bar {n}, the", "town {n}", \'{n}\'\n' for n in range(20))
    file = save(Path("fz.arff"), f"@relation r\n{head}\n@data\n{rows}")
    instances = load(f"entity_data_imputation:dataset=Restaurant,path={file}")
    assert Counter(each.split for each in instances) == {"train": 14, "valid": 4, "test": 2}
    assert ("name: Bar 7, the. city?", ("town 7",)) in [(x.input, x.answers) for x in instances]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("ice", "give your copy with path=. Apply for a licence"),
        ("the_pile:subset=Github", "withdrawn"),
        ("gpqa", "Accept its terms"),
        ("ice:path=.", "has no folder 'ICE-CAN'"),
        ("quac:path=wrong", "Cannot read QuAC .* `holist list scenarios quac`"),
        ("big_bench:task=../x", "needs a task's name"),
        ("mmlu_pro:use_few_shot=true", "needs use_chain_of_thought=false"),
        ("omni_math", "Name one with --judge"),
    ],
)
def test_data_that_cannot_be_had_is_explained_before_any_request(entry, message, model):
    save(Path("wrong/train_v0.2.json"), "{}")
    with pytest.raises(HolistError, match=message):
        run(entry)
    assert not model.asked


def test_a_run_can_go_on_without_what_cannot_be_had(model):
    results = run(["gsm", "dyck_language:num_parenthesis_pairs=2"], limit=1, skip_unavailable=True)
    assert [each.recipe["scenario"] for each in results] == ["dyck_language"]
