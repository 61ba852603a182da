import pytest
from hypothesis import given
from hypothesis import strategies as st

from holist.adapters.presets import classification, generation, multiple_choice
from holist.adapters.prompts import Prompter, option_letter
from holist.adapters.window import PromptTooLongError, document_windows, fit_prompt
from holist.core.adaptation import Method
from holist.core.instances import Instance, Reference, options_with_answer
from holist.core.models.requests import Fit, Preamble, Prompt

SKY = Instance("Sky colour?", options_with_answer(["blue", "red", "green", "pink"], "blue"))
SUM = Instance("Two plus two?", options_with_answer(["three", "four", "five", "six"], "four"))
INSTRUCTIONS = "The following are multiple choice questions (with answers)."


def test_the_joint_prompt_is_helm_s():
    (request,) = Prompter(multiple_choice(Method.JOINT, INSTRUCTIONS), [SKY], False).requests(SUM)
    assert request.prompt.text() == (
        f"{INSTRUCTIONS}\n\nQuestion: Sky colour?\nA. blue\nB. red\nC. green\nD. pink\nAnswer: A\n"
        "\nQuestion: Two plus two?\nA. three\nB. four\nC. five\nD. six\nAnswer:"
    )
    assert (request.max_tokens, request.stop) == (1, ())


def test_the_calibrated_prompts_are_helm_s():
    requests = Prompter(multiple_choice(Method.CALIBRATED), [], False).requests(SUM)
    texts = [request.prompt.text() + request.continuation for request in requests]
    assert (len(texts), texts[0], texts[4]) == (8, "Two plus two? three", "Answer: three")


def test_an_input_that_ends_in_a_space_gets_no_second_one():
    instance = Instance("He picks up ", SUM.references)
    request, *_ = Prompter(multiple_choice(Method.SEPARATE), [], False).requests(instance)
    assert request.prompt.text() + request.continuation == "He picks up three"


def test_a_chat_model_gets_a_format_sentence_and_room_to_answer():
    (request,) = Prompter(multiple_choice(Method.JOINT, INSTRUCTIONS), [], True).requests(SUM)
    assert request.prompt.text().startswith(f"Answer with only a single letter.\n\n{INSTRUCTIONS}")
    assert request.prompt.chat
    assert request.max_tokens > 1
    (request,) = Prompter(generation(stop=("\n\n", "###")), [], True).requests(SUM)
    assert request.stop == ("###",)


def test_an_example_shows_one_of_its_answers():
    example = Instance("Country?", (Reference("UK"), Reference("Britain")))
    (request,) = Prompter(generation("Q", "A"), [example], False).requests(Instance("City?"))
    assert request.prompt.text() == "Q: Country?\nA: UK\n\nQ: City?\nA:"


def test_classification_shows_and_scores_every_label():
    requests = Prompter(classification(["spam", "ham"]), [], False).requests(Instance("Buy now"))
    assert "spam, ham" in requests[0].prompt.text()
    assert [(each.continuation, each.complete) for each in requests] == [
        (" spam", True),
        (" ham", True),
    ]


def test_letters_go_on_past_z():
    assert [option_letter(i) for i in (0, 25, 26, 39, 52)] == ["A", "Z", "AA", "AN", "BA"]


def words(text):
    return text.split()


def test_whole_examples_go_first_and_from_the_last():
    examples = tuple(f"{name} " * 20 for name in "abcde")
    prompt = Prompt("q " * 9, suffix="Answer:", preamble=Preamble(examples=examples))
    fitted = fit_prompt(prompt, words, limit=64, max_tokens=5)
    assert fitted.fit == Fit(examples=2)
    assert fitted.tokens == ["a"] * 20 + ["b"] * 20 + ["q"] * 9 + ["Answer:"]


def test_a_long_passage_loses_its_start_and_never_the_question():
    passage = " ".join(f"w{number}" for number in range(100))
    prompt = Prompt(f"{passage}\nQuestion: Is it so?", "Passage: ", "\nA. yes\nB. no\nAnswer:")
    fitted = fit_prompt(prompt, words, limit=14, max_tokens=1)
    assert prompt.text(fitted.fit) == (
        "Passage: w97 w98 w99\nQuestion: Is it so?\nA. yes\nB. no\nAnswer:"
    )


@given(st.integers(0, 6), st.integers(0, 40), st.integers(4, 70), st.integers(1, 90))
def test_a_fitted_prompt_fits_and_keeps_its_question(examples, passage, limit, max_tokens):
    question = "Is it a question?"
    prompt = Prompt(f"{'w ' * passage}\n{question}", preamble=Preamble("", ("e e e",) * examples))
    if limit <= len(words(question)):
        with pytest.raises(PromptTooLongError):
            fit_prompt(prompt, words, limit, max_tokens)
        return
    fitted = fit_prompt(prompt, words, limit, max_tokens)
    lowered = fitted.fit and fitted.fit.max_tokens
    allowed = max_tokens if lowered is None else lowered
    assert allowed >= 1
    assert len(fitted.tokens) + allowed <= limit
    assert prompt.text(fitted.fit).endswith(question)
    assert words(prompt.text(fitted.fit)) == fitted.tokens
    assert (fitted.fit is None) == (len(words(prompt.text())) + max_tokens <= limit)


def test_document_windows_are_helm_s():
    # Position 0 is the start token, so the text's 2,500 tokens are 1 to 2,500.
    windows = list(document_windows(2501, 1025))
    assert windows == [(0, 1, 1025), (1024, 1025, 2049), (2049 - 573, 2049, 2501)]
