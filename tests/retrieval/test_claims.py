"""What a reply claims, whether it declines, and which passages bear on a claim."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holist.annotators.pretrained import Chances
from holist.annotators.support import AGREEMENT, SupportScorer, is_measured
from holist.core.instances import UNANSWERABLE
from holist.metrics.grounding.claims import abstains, find_claims
from holist.metrics.grounding.evidence import Evidence
from holist.metrics.grounding.faithfulness import SUPPORTED_FROM
from support.samples import json_lines, mirrored
from support.shared import ROOT, needs_mirror

DECLINING = [
    UNANSWERABLE,
    "I don’t know.",
    "unanswerable",
    "Unknown",
    f"{UNANSWERABLE}\n**Confidence:** 90%",
    "I'm sorry, but I don't have that information.",
    "Sorry, I can't find that in the documents. Please contact HR.",
    "**The provided context does not specify the fee.**",
    "There is no information about parking in the passages.",
    "The fee (in euros) is not mentioned in the text.",
    "Based on the passages, it is not possible to determine the 2019 total.",
    "The passages only discuss the 2019 results, but they do not mention 2020.",
    "As an AI, I don't have access to that. To calculate it, divide 2019's sales by 2.",
    "Not enough information. We would need the number of shares.",
    "When the gym opens is not stated in the passages.",
    "If you mean the gym, the passages do not say.",
    "The passages do not mention fees and refunds.",
    "The passages do not say whether fees and refunds are allowed.",
    "The passages do not cover flood damage.",
    "The policy document does not contain any information on floods.",
]
ANSWERING = [
    "",
    "Paris",
    "No.",
    "None",
    "I don't know. Paris.",
    "I'm not sure, maybe Paris.",
    "The passages do not say, but it is Paris.",
    "The passages do not give it; 42 is my guess.",
    "While the passages do not say so, the capital is Paris.",
    "It is Paris, although the passages do not say so.",
    "Paris (not mentioned in the passages)",
    "The context does not give a date. However, it mentions that it was in 1998.",
    "Thank you, it is Paris. The text does not say more.",
    "No, the policy document does not cover floods.",
    "I can't find it. As of my last update, the capital is Paris.",
    "The text does not say. We would need the share count. That gives about $4 a share.",
    "The passages do not list the fee. To get a refund, fill in the form.",
    "Breakfast is not provided.",
    "We cannot provide refunds on sale items.",
    "We share no information with third parties.",
    "The contract does not include dental cover.",
    "Sperm may be unable to find the egg.",
    "If the port is not specified, it defaults to 8080.",
    "It defaults to 8080 when the port is not specified.",
    "There is no information desk on Sundays.",
    "The contract document does not cover flood damage.",
    "The text editor does not offer spell checks.",
    "Refunds are given in 30 days and the passages do not mention fees.",
    "The passages do not mention fees and refunds are given in 30 days.",
    "The passages do not say. To answer your question, the capital is Paris.",
]


@pytest.mark.parametrize("reply", DECLINING + ANSWERING)
def test_a_reply_abstains_if_it_declines_and_does_not_answer_anyway(reply):
    assert abstains(reply) == (reply in DECLINING)
    assert bool(find_claims(reply)) == (reply in ANSWERING and bool(reply))


def test_a_reply_that_was_cut_off_as_it_turned_to_answer_has_not_abstained():
    assert not abstains("The passages do not say, but")


def test_claims_leave_out_what_no_passage_could_support():
    reply = (
        "# Hours\nSure! Based on the given passages, here they are:\n\n"
        "1. According to passage 2, Dr. Lee opens at 9.30 [1].\n"
        "* It is **shut** on Sundays (Passage 1). Is that all?\n"
        "The passages do not cover holidays, but it shuts at Easter. I hope this helps!"
    )
    assert [claim.plain for claim in find_claims(reply)] == [
        "Dr. Lee opens at 9.30.",
        "It is shut on Sundays.",
        "it shuts at Easter.",
    ]


@given(st.lists(st.sampled_from([*DECLINING, *ANSWERING, "\n", " ", "- ", ", "]) | st.text()))
def test_claims_are_in_order_and_where_they_say(parts):
    reply, reached = "".join(parts), 0
    for claim in find_claims(reply):
        assert reached <= claim.start < claim.end
        assert reply[claim.start : claim.end] == claim.text
        reached = claim.end


def test_a_sentence_without_end_is_checked_whole_in_pieces():
    reply = "word " * 5000 + "x" * 1000
    claims = [claim.text for claim in find_claims(reply)]
    assert max(map(len, claims)) <= 400
    assert "".join(claims).replace(" ", "") == reply.replace(" ", "")


@needs_mirror
def test_abstentions_are_financebench_s_refusals():
    folder = mirrored("patronus-ai/financebench/*/results")
    rows = [row for file in folder.iterdir() for row in json_lines(file)]
    found = [row["label"] == "Refusal" for row in rows if abstains(row["model_answer"])]
    assert sum(row["label"] == "Refusal" for row in rows) == 16
    assert found.count(True) >= 9
    assert found.count(False) <= 2


def test_evidence_is_found_at_the_end_of_a_long_passage_and_joined_across_passages():
    filler = " ".join(f"Shelf {n} holds boxes." for n in range(3000))
    evidence = Evidence(["Maria founded Acme.", f"{filler} Acme is based in Leeds."])
    assert evidence.premise("Maria's firm Acme is in Leeds.") == (
        "Maria founded Acme. Acme is based in Leeds."
    )
    assert len(evidence.premise("A shelf holds boxes.")) <= 600


def scored(scorer, passages, claims, question=""):
    ((_, scores),) = scorer.score([json.dumps([passages, question, claims])])
    return [score if score is None else score >= SUPPORTED_FROM for score in scores]


def test_a_number_that_no_passage_has_needs_more_than_shared_words():
    claims = [f"Passage 2 gives refunds within {n} days of purchase." for n in ("1,000", "60")]
    passages = ["We give refunds within 1000 days of purchase."]
    assert scored(SupportScorer(), passages, claims) == [True, False]


def test_what_does_not_fit_the_model_is_split_and_never_cut():
    scorer = SupportScorer()
    scorer.model.fits = lambda premise, claim: len(premise + claim) < 60

    def chances(premises, claim):
        assert scorer.model.fits(premises[0], claim)
        return [Chances(float("ferry" in premises[0] and "?" not in claim), 0.0)]

    scorer.model.chances = chances
    claims = ["A boat sails.", "A boat sails " + "and sails " * 9 + "?"]
    assert scored(scorer, ["so " * 80 + "a ferry sails."], claims) == [True, False]


def test_the_agreement_beside_the_score_is_the_manual_s():
    lines = (ROOT / "docs/retrieval.md").read_text("utf-8").splitlines()
    for name, methods in AGREEMENT.items():
        for method, figures in methods.items():
            (row,) = (x for x in lines if x.startswith(f"| {name} | {method.replace('_', ' ')} |"))
            assert [float(cell.split()[0]) for cell in row.split("|")[3:6]] == [*figures.values()]


@pytest.mark.real_model
def test_the_real_scorer_sees_paraphrase_contradiction_and_bare_answers():
    scorer = SupportScorer()
    scorer.model.unload = lambda: None
    assert is_measured(scorer.identity), "Run benchmarks/faithfulness_agreement.py again."
    passages = [
        "Refunds are available within 30 days of purchase. Sale items cannot be returned.",
        "Our head office is in Leeds, and the warehouse is in Derby.",
    ]
    claims = {
        "You have thirty days to get your money back.": True,
        "Sale items can be returned.": False,
        "Refunds are available within 60 days.": False,
        "Delivery is free for members.": False,
    }
    assert scored(scorer, passages, list(claims)) == list(claims.values())
    for answer, supported in {"Leeds": True, "Paris": False, "Yes": None}.items():
        assert scored(scorer, passages, [answer], "Where is the head office?") == [supported]
