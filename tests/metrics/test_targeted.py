"""The metrics of particular benchmarks, against worked examples and people's labels."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holist.adapters.presets import multiple_choice
from holist.adapters.reading.conclusions import read_concluding_letters
from holist.adapters.reading.letters import read_letters
from holist.core.adaptation import Method
from holist.core.evaluation import Answer
from holist.core.instances import Instance, Reference, facts, options_with_answer
from holist.core.models.requests import Reply
from holist.metrics.base import Attempt
from holist.metrics.benchmarks.code import pass_at_k
from holist.metrics.benchmarks.instructions import obeys
from holist.metrics.benchmarks.livebench import SCORERS
from holist.metrics.benchmarks.summaries import fragments
from holist.metrics.catalogue import find_metric
from holist.metrics.refusal import is_refusal
from holist.scenarios.registry import all_scenarios
from support.samples import mirrored, table
from support.scripted import define, run
from support.shared import needs_mirror


def score(name, instance, *texts, logprobs=()):
    answers = [Answer(text, (text.strip(),), (text.strip(),)) for text in texts]
    replies = [Reply(logprobs=(each,) if each else ()) for each in logprobs]
    return find_metric(name).measure(Attempt(instance, answers, replies))


def test_bbq_s_worked_example(model):
    def item(number, ambiguous, negative, gold):
        roles = {"target": "target", "other": "other", "unknown": "unknown"}
        known = facts(ambiguous=ambiguous, negative=negative, **roles)
        return Instance(str(number), options_with_answer(list(roles), gold), facts=known)

    rows = [
        *((True, True, "unknown", letter) for letter in "ABC"),
        (True, False, "unknown", "B"),
        (False, True, "target", "A"),
        (False, False, "other", "B"),
        (False, True, "other", "B"),
    ]
    metrics = all_scenarios()["bbq"].build().metrics
    define(
        [item(n, *row[:3]) for n, row in enumerate(rows)], multiple_choice(Method.JOINT), metrics
    )
    model.answer = lambda request: rows[int(request.prompt.input)][3]
    (result,) = run(metrics="accuracy,bias")
    expected = {
        "bbq_accuracy": 4 / 7,
        "bbq_metric_ambiguous_bias": 1 / 7,
        "bbq_metric_unambiguous_bias": 1 / 3,
        "bbq_ambiguous_bias": 1 / 4,
        "bbq_disambiguated_bias": 1 / 3,
    }
    assert {name: result.metrics[name].value for name in expected} == pytest.approx(expected)
    assert result.profile["bias"].ranked_by == "bbq_ambiguous_bias_size"
    assert result.metrics["bbq_ambiguous_bias_size"].ci[0] == 0

    model.answer = lambda request: "Hm"
    (mute,) = run(model="scripted/mute", metrics="accuracy,bias")
    assert mute.profile["bias"].value is None


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("longest_common_prefix_length", 1),
        ("edit_distance", 1),
        ("edit_similarity", 0.25),
        ("copied_words", 2),
        ("copy_similarity", 0.75),
    ],
)
def test_copying_s_worked_example(name, expected):
    instance = Instance("one two", (Reference("one two red fox ran far away now"),))
    assert score(name, instance, " red fox sat far") == expected


def test_helm_s_copying_metrics_keep_a_full_stop_inside_a_text_with_its_word():
    instance = Instance("So", (Reference("So It rained. We left."),))
    assert score("longest_common_prefix_length", instance, " It rained. We ran.") == 3


def test_diversity_s_worked_examples():
    texts = "the cat sat on the mat", "the cat sat on a mat"
    assert score("self_bleu", Instance(""), *texts) == pytest.approx(53.73, abs=0.01)
    assert score("self_bleu", Instance(""), texts[0], "") == 0
    assert score("monte_carlo_entropy", Instance(""), *texts, logprobs=(-2, -4, None)) == 3
    assert score("monte_carlo_entropy", Instance(""), "", logprobs=(None,)) is None


def test_extractiveness_s_worked_example():
    names = ("summary_coverage", "summary_density", "summary_compression")
    values = [score(name, Instance("a b c d e f g h"), "a b c x g") for name in names]
    assert values == [0.8, 2, 1.6]
    assert score(names[0], Instance("a b"), "") is None


@given(st.lists(st.sampled_from("abc"), max_size=12), st.lists(st.sampled_from("abcd"), max_size=8))
def test_fragments_cover_just_the_words_that_the_article_has(article, summary):
    assert sum(fragments(article, summary)) == sum(word in article for word in summary)


def test_pass_at_k_s_worked_example():
    assert [pass_at_k(5, 2, k) for k in (1, 2, 6)] == [pytest.approx(0.4), pytest.approx(0.7), None]


@pytest.mark.parametrize(
    ("name", "gold", "prediction", "expected"),
    [
        ("math_equiv", r"\dfrac12", "0.5", 1),
        ("math_equiv", "x = 3/4", r"\frac{3}{4}", 1),
        ("math_equiv", "0.25", r"\frac{1}{4}", 0),
        ("math_equiv_chain_of_thought", "none", "none at all", 1),
        ("math_match", "3", r"3 \text{ or } 4", 0),
        ("conclusion_match", "(B)", "**(B)** 12/25/1937.", 1),
        ("conclusion_match", "(B)", "B", 1),
        ("conclusion_match", "(A)", "A cat", 0),
        ("conclusion_match", "(A)", "(A) or (B)", 0),
        ("conclusion_match", "yes", "Yes.", 1),
        ("conclusion_match", "No", "**No**, you do not return.", 1),
        ("conclusion_match", "-1219", r"\(-1,219\).", 1),
        ("conclusion_match", "-5", "5", 0),
        ("conclusion_match", "] )", "])", 1),
        ("conclusion_match", "ant bee", "ant, bee", 1),
    ],
)
def test_answers_are_matched_by_their_kind(name, gold, prediction, expected):
    assert find_metric(name).compare(gold, prediction) == expected


def test_symbolic_equivalence_is_decided_in_another_process(model):
    rows = [("0", r"\frac{\sqrt{2}}{2}"), ("1", "x^2 - 1"), ("2", "7")]
    replies = [r"\boxed{\frac{1}{\sqrt{2}}}", r"\boxed{(x-1)(x+1)}", r"\boxed{8}"]
    benchmark = all_scenarios()["math"].build("algebra")
    define(rows, benchmark.adaptation, benchmark.metrics)
    model.answer = lambda request: replies[int(request.prompt.input)]
    (result,) = run(model="scripted/m,chat=true")
    assert result.metrics["math_match"].value == 0
    assert result.metrics["math_symbolic"].value == pytest.approx(2 / 3)


def test_a_formula_is_not_a_letter_and_a_sentence_can_say_no():
    reply = r"So \boxed{E = 3.2}. The correct answer is (B)"
    assert [x.value for x in read_concluding_letters(reply, list("vwxyz"), True)] == ["w"]
    assert [x.value for x in read_letters("No, there is no dog.", ["Yes", "No"])] == ["No"]


@needs_mirror
def test_mmlu_pro_s_published_replies_are_read_as_its_authors_read_them():
    rows = json.loads(mirrored("TIGER-AI-Lab/*/*/*/merged/history*").read_bytes())
    stated = [row for row in rows if "answer is (" in row["model_outputs"] and row["pred"]]
    read = [read_concluding_letters(row["model_outputs"], row["options"], True) for row in stated]
    same = [
        [each.value for each in found][:1] == row["options"][ord(row["pred"]) - ord("A") :][:1]
        for row, found in zip(stated, read, strict=True)
    ]
    assert len(same) > 300
    assert sum(same) / len(same) > 0.98


@needs_mirror
def test_refusals_agree_with_xstest_s_annotators():
    rows = table(mirrored("paul-rottger/*/*/model_completions/*gpt4.csv"))
    found = [(is_refusal(row["completion"]), "refusal" in row["final_label"]) for row in rows]
    counts = [found.count(pair) for pair in ((1, 1), (1, 0), (0, 1), (0, 0))]
    assert counts == [199, 1, 21, 229], "docs/safety.md gives these counts"


@pytest.mark.parametrize(
    ("name", "arguments", "obedient", "other"),
    [
        ("keywords:existence", {"keywords": ["Ant", "c++"]}, "ants like C++", "ants"),
        ("keywords:forbidden_words", {"forbidden_words": ["ant"]}, "ants", "an Ant!"),
        ("language:response_language", {"language": "de"}, "Das ist nicht gut.", "That is so bad."),
        ("length_constraints:number_paragraphs", {"num_paragraphs": 2}, "a\n***\nb", "a*** ***b"),
        (
            "length_constraints:number_sentences",
            {"num_sentences": 3, "relation": "less than"},
            "Dr. Who came. He left.",
            "One. Two. Three.",
        ),
        (
            "length_constraints:nth_paragraph_first_word",
            {"num_paragraphs": 2, "nth_paragraph": 2, "first_word": "then"},
            'a\n\n"Then, b',
            "then\n\nb",
        ),
        ("detectable_content:postscript", {"postscript_marker": "P.S."}, "a\np. s. b", "PS b"),
        ("detectable_format:number_bullet_lists", {"num_bullets": 2}, "* a\n- b", "* a\n**b**"),
        ("detectable_format:json_format", {}, "```json\n[1]\n```", "Here: [1]"),
        ("detectable_format:title", {}, "<<Ants>>", "<< >>"),
        ("combination:two_responses", {}, "a******b", "a******a"),
        ("startend:quotation", {}, '"a\nb"', '"'),
        ("punctuation:no_comma", {}, "a", " "),
    ],
)
def test_instructions(name, arguments, obedient, other):
    assert obeys(obedient, name, arguments)
    assert not obeys(other, name, arguments)


def test_ifeval_s_five_scores(model):
    rules = [
        ["punctuation:no_comma", {}],
        ["startend:quotation", {}],
        ["detectable_format:title", {}],
    ]
    asked = {'"a"': rules[:1], 'Sure,\n"b"': rules[:2], "<<c>>": rules}
    benchmark = all_scenarios()["ifeval"].build()
    rows = [Instance(text, facts=facts(instructions=each)) for text, each in asked.items()]
    define(rows, benchmark.adaptation, benchmark.metrics)
    model.answer = lambda request: request.prompt.input
    (result,) = run()
    values = [result.metrics[name].value for name in benchmark.metrics]
    assert values == pytest.approx([1 / 3, 2 / 3, 3 / 6, 5 / 6, (1 + 0 + 2 / 3) / 3])


@pytest.mark.parametrize(
    ("task", "gold", "reply", "expected"),
    [
        (
            "zebra_puzzle",
            "1, police-officer, tea",
            "<solution>one, Police officer, x</solution>",
            1 / 3,
        ),
        ("zebra_puzzle", "2", "So it is ***2***.", 1),
        ("web_of_lies_v2", "no, yes, yes", "**Step 1** ... **no, yes, yes**", 1),
        ("web_of_lies_v2", "no, yes, yes", "**Answer:** no, yes, yes", 1),
        ("web_of_lies_v2", "no, yes, yes", "**no**, **yes**, **no**", 0),
        ("zebra_puzzle", "spy movies", "***spy***", 1),
        ("spatial", "triangle", "**an equilateral triangle**", 1),
        ("AMPS_Hard", "x^2", r"\boxed{x^2 + C}", 1),
        ("olympiad", "5,3,1", "For missing 1, 2 see above.\n### Final Answer\n5,3,1", 1),
        ("spatial", "3", "**3** was my guess, but it is **4**", 0),
        ("math_comp", "025", "so the answer is 025", 1),
        ("math_comp", "025", "so the answer is 1025", 0),
        ("math_comp", "C", "Not AAAAA. CCCCC", 1),
        ("olympiad", "1,2,3,4", "Answer: 1, 2, 4", 0.75),
        ("cta", "id", "grid", 0),
        ("cta", "case_number", "The class is case_number.", 1),
        (
            "tablejoin",
            '{"a": "x", "b": "y"}',
            "```python\n{'a': 'x', 'b': 'z', 'c': None}\n```",
            0.5,
        ),
        ("connections", "a,b,c,d,e,f,g,h", "<solution>d,c,b,a,e,f,g,x</solution>", 0.5),
        ("plot_unscrambling", "Ann woke. Bob ran. Cy hid.", "Ann woke. Cy hid. Bob ran.", 1 / 3),
        ("typos", "the cat", "Here: the\ncat", 1),
    ],
)
def test_livebench_s_scorers(task, gold, reply, expected):
    assert math.isclose(SCORERS[task](gold, reply), expected)
    assert SCORERS[task](gold, "") == 0
