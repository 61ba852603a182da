"""Model-written replies, each under what a person would read in it. None: no single answer."""

from dataclasses import replace

from holist.adapters.answers import read_answers
from holist.adapters.presets import generation
from holist.core.adaptation import Expects
from holist.core.instances import Instance, options_with_answer
from holist.core.models.requests import Reply

METALS = ["Iron", "Copper", "Silver", "Gold"]
OPTIONS = {
    "Silver": [
        "**Correct Answer: C) Silver**\n\nCopper (B) is a close second, and gold (D) is third.",
        "Let's go through them:\n- **A. Iron**: poor\n- **B. Copper**: good\n- **C. Silver**: best"
        "\n- **D. Gold**: good\n\n✅ **C**",
        "### ✅ Final Answer:\n> **C. Silver**",
        "Many people assume B, but the best conductor is actually C.",
        "I'm going to go with C on this one.",
        "My first instinct was B. Thinking about it more carefully, I'd say C.",
        "Answer: B\n\nEdit: sorry, I meant C.",
        "The answer is (B).\n\nHmm, wait. Copper is only the most common. So it should be (C).",
        "B — no wait, C.",
        "It can't be A or D, and B is only second best, so C.",
        "Neither A nor B. It's C.",
        "Not B. C.",
        "By process of elimination, we are left with option C.",
        "Option B is a common misconception; option C is what the data support.",
        "Of the four, only (C) satisfies the condition.",
        "C, since B corrodes and D costs too much.",
        "C is my final answer.",
        "Choice: C",
        "ANSWER:C",
        "[[C]]",
        "Ans. (c)",
        "Ans: C",
        '```json\n{\n  "reasoning": "B is close, but no.",\n  "choice": "C"\n}\n```',
        "{'answer': 'C'}",
        "<final_answer>C</final_answer>",
        "The answer to this question is C.",
        "The answer here is clearly C.",
        "The most appropriate response is **C**.",
        "$\\boxed{\\textbf{(C)}\\ \\text{Silver}}$",
        "$$\\boxed{\\text{C. Silver}}$$",
        "Final Answer: The final answer is $\\boxed{C}$. I hope it is correct.",
        "Silver conducts better than copper, gold or iron.",
        "Silver (C) beats copper (B) by about 5%.",
        "Answer: C (not B, which is the usual guess)",
        "Answer: C. If the answer were B, wires would be cheaper.",
        "The answer is C. Let me double-check: A is wrong, B is wrong, D is wrong. Yes, C.",
        "The answer is C. Actually, B is used more often, but only because it is cheap.",
        "A) ❌\nB) ❌\nC) ✅\nD) ❌",
        "A: incorrect\nB: incorrect\nC: correct\nD: incorrect",
        "Die richtige Antwort ist C.",
        "La bonne réponse est la C.",
        "Правильный ответ — C",
        "综上所述，本题应选C项。",
        "A、B、D均错误，正确答案为：Ｃ",
        "答えは「C」です。",
        "따라서 정답은 (C)번입니다.",
        "[THINK]The answer is B, surely.[/THINK]C",
        "<seed:think>Answer: B</seed:think>C",
        "◁think▷I pick B◁/think▷**C**",
        "<|START_THINKING|>Answer: B<|END_THINKING|><|START_RESPONSE|>C<|END_RESPONSE|>",
        "<|channel>thought\nThe answer is B?<channel|>C",
        "The answer is B, or is it.\n</thinking>\n\nC",
        "<think>a <think>b</think> The answer is B.</think>C",
        "analysisThe answer is B. No.assistantfinalC",
        "Here is my thought process: the answer is B. Here is my response: C",
        "<reasoning>Perhaps the answer is B.</reasoning>\nC",
        "C\n<thinking>Or the answer is B.</thinking>",
    ],
    None: [
        "C is definitely not it.",
        "We can safely eliminate C.",
        "Option C makes no sense here.",
        "Option C has nothing to do with conduction.",
        "I wouldn't choose C.",
        "Anything except C.",
        "I don't believe the answer is C.",
        "If the answer is C, then I have misunderstood the question.",
        "It's either B or C.",
        "I'm torn between B and C.",
        "Answer: C (or possibly B)",
        "Answer: B/C",
        "The answer is C, although it could just as well be B.",
        "Both B and C are correct.",
        "The answer is C. No, that's not right. I don't know.",
        "Answer: C\n\nOn reflection, C cannot be right.",
        "\\boxed{B} or \\boxed{C}",
        "One might be tempted to answer C, but that would be a mistake.",
        "(C) looks right at first, but it fails at high temperature.",
        "Silver is a poor choice here.",
        "C选项不正确。",
        "<thinking>The answer is C",
        "<|channel|>analysis<|message|>The answer is C.<|end|>",
        "[THINK]Answer: C[/THINK]",
        "<think>a <think>b</think> The answer is C.",
    ],
}
TONES = {
    "negative": [
        "**Sentiment:** Negative 😞",
        "Although it opens on a positive note, the review is negative overall.",
        "The tone is negative rather than neutral.",
        "Not positive at all. Clearly negative.",
        "Positive? Hardly. Negative.",
        "Positive words appear, but they are sarcastic. Overall: negative",
        "Label: positive\n\nCorrection: negative",
        "positive. Actually, on reflection, this is negative.",
        "I'd rate this one as negative, despite a few positive remarks.",
        "Positive: no\nNeutral: no\nNegative: yes",
        '{"positive": false, "negative": true}',
        "The customer is not happy and the tone is negative.",
        "There is no question that this is negative.",
        "The product didn't work so negative.",
        "The sentiment of this review is **negative**. Nothing positive is said.",
        "The overall sentiment expressed is negative, with one positive aside.",
        "Sentiment → NEGATIVE",
        "<thought>Label: positive</thought>negative",
    ],
    None: [
        "I would hesitate to call this negative.",
        "This is by no means negative.",
        "It lacks any negative language.",
        "Negative sentiment is absent.",
        "Negative sentiment was not detected.",
        "There's nothing here that I would describe as negative.",
        "Negative: 0",
        "I can't tell whether it's negative.",
        "Somewhere between neutral and negative.",
        "Label: neutral or negative",
        "Negative, or maybe neutral.",
        "Is it negative?",
    ],
}
MAIL = {
    "not spam": [
        "It doesn't look like spam to me.",
        "Spam: No",
        "No, this is not a spam message.",
        "I don't think it's spam.",
        "NOT_SPAM",
        "Non-spam",
        "Verdict: definitely not spam",
    ],
    "spam": ["Yes, this is spam. Do not click.", "Don't be fooled, it's spam.", "No doubt spam."],
    None: ["I'm not sure it's spam.", "I can't rule out spam.", "Spam or not spam, hard to say."],
}
CITIES = {
    "Canberra": [
        "Canberra. Many people guess Sydney.",
        "**Canberra** – it was chosen as a compromise.",
        "Answer: Canberra (not Sydney)",
        "The answer is Canberra, not Sydney.",
        "The answer is Canberra, since 1913.",
        "Canberra (Australian Capital Territory)",
        "Answer: 👉 **Canberra**",
        "Sydney. Wait, no, it's Canberra.",
        "The answer is Sydney.\n\nActually, I meant Canberra.",
        "Sydney\n\nCorrection: Canberra",
        'The answer is "Canberra". Let me know if you need more!',
        "\\boxed{Sydney}\n\nThat was hasty. Final answer: Canberra",
        '{"final_answer": "Canberra"}',
        "<|begin_of_thought|>Sydney?<|end_of_thought|><|begin_of_solution|>Canberra"
        "<|end_of_solution|>",
        "Here are my reasoning steps:\nSydney?\n[BEGIN FINAL RESPONSE]\nCanberra\n"
        "[END FINAL RESPONSE]",
        "<think>Sydney?</think><response>Canberra</response>",
    ],
    None: [
        "Canberra or Sydney",
        "Canberra. Or possibly Sydney.",
        "Canberra (or Sydney)",
        "Canberra, which is wrong.",
        "The answer is not Canberra.",
        "Canberra\n\nNo, that's wrong. I don't remember.",
        "<thinking>\nCanberra",
    ],
}
"""A short answer that is none is kept whole, and so matches nothing."""


def read(reply, expects, choices):
    adaptation = replace(generation(expects=expects), labels=tuple(choices), stop=())
    references = options_with_answer(choices, choices[0])
    (answer,) = read_answers(adaptation, Instance("?", references), [Reply(reply)])
    value = answer.read[0].rstrip(".") if answer.read else None
    return value if value in choices else None


WRITTEN = [
    (reply, expects, choices, expected)
    for table, expects, choices in (
        (OPTIONS, Expects.LETTER, METALS),
        (TONES, Expects.LABEL, ["positive", "neutral", "negative"]),
        (MAIL, Expects.LABEL, ["spam", "not spam"]),
        (CITIES, Expects.PHRASE, ["Canberra", "Sydney"]),
    )
    for expected, replies in table.items()
    for reply in replies
]
