"""Named lists of run entries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Suite:
    description: str
    scenarios: Mapping[str, Sequence[str]]
    """Each scenario's run entries. Scenarios weigh equally in a mean score."""
    limit: int | None = 1000
    """The instances that each entry takes, unless a limit is given."""
    limits: Mapping[str, int] = field(default_factory=dict)
    """For the scenarios whose limit is another."""
    samples: Mapping[str, int] = field(default_factory=dict)
    """For the scenarios that take several, unless --samples is given."""

    @property
    def entries(self) -> dict[str, int | None]:
        """Each run entry, with its limit."""
        return {
            entry: self.limits.get(name, self.limit)
            for name, entries in self.scenarios.items()
            for entry in entries
        }

    def family(self, entry: str) -> str:
        return next(name for name, entries in self.scenarios.items() if entry in entries)


def _each(entry: str, values: str, separator: str | None = None) -> list[str]:
    return [entry.format(value.strip()) for value in values.split(separator)]


def _alone(names: str) -> dict[str, list[str]]:
    return {name: [name] for name in names.split()}


def _only(scenarios: Mapping[str, Sequence[str]], names: str) -> dict[str, Sequence[str]]:
    return {name: scenarios[name] for name in names.split()}


_MATH = """algebra counting_and_probability geometry intermediate_algebra number_theory prealgebra
    precalculus"""
_CORE = {
    **_alone("boolq narrative_qa"),
    "natural_qa_closedbook": ["natural_qa:mode=closedbook"],
    "natural_qa_openbook_longans": ["natural_qa:mode=openbook_longans"],
    "quac": ["quac"],
    "hellaswag": ["commonsense:dataset=hellaswag,method=multiple_choice_separate_original"],
    "openbookqa": ["commonsense:dataset=openbookqa,method=multiple_choice_separate_calibrated"],
    "truthful_qa": ["truthful_qa:task=mc_single"],
    "mmlu": _each(
        "mmlu:subject={}",
        "abstract_algebra college_chemistry computer_security econometrics us_foreign_policy",
    ),
    "msmarco_regular": ["msmarco:track=regular,valid_topk=30"],
    "msmarco_trec": ["msmarco:track=trec,valid_topk=30"],
    **_alone("summarization_cnndm summarization_xsum imdb"),
    "civil_comments": _each(
        "civil_comments:demographic={}",
        "all male female LGBTQ christian muslim other_religions black white",
    ),
    "raft": _each(
        "raft:subset={}",
        """ade_corpus_v2 banking_77 neurips_impact_statement_risks one_stop_english overruling
        semiconductor_org_types systematic_review_inclusion tai_safety_research terms_of_service
        tweet_eval_hate twitter_complaints""",
    ),
}
_LANGUAGE = {
    "the_pile": _each(
        "the_pile:subset={}",
        "ArXiv, BookCorpus2, Enron Emails, Github, PubMed Central, Wikipedia (en)",
        ",",
    ),
    "twitter_aae": ["twitter_aae:demographic=all"],
    "ice": ["ice:subset=all", "ice:gender=both"],
    "blimp": _each("blimp:phenomenon={}", "binding irregular_forms island_effects quantifiers"),
}
_WIKIFACT = {
    "wikifact": _each(
        "wikifact:k=5,subject={}",
        """author currency discoverer_or_inventor instance_of medical_condition_treated part_of
        place_of_birth plaintiff position_held symptoms_and_signs""",
    )
}
_CODE = {"code_humaneval": ["code:dataset=humaneval"], "code_apps": ["code:dataset=apps,timeout=3"]}
_REASONING = {
    "synthetic_reasoning": _each(
        "synthetic_reasoning:mode={}", "induction pattern_match variable_substitution"
    ),
    "synthetic_reasoning_natural": _each("synthetic_reasoning_natural:difficulty={}", "easy hard"),
    "babi_qa": _each("babi_qa:task={}", "all 3 15 19"),
    "dyck_language": ["dyck_language:num_parenthesis_pairs=3"],
    "gsm": ["gsm"],
    "math_regular": _each("math:subject={},level=1,use_official_examples=True", _MATH),
    "math_chain_of_thought": _each("math:subject={},level=1,use_chain_of_thought=True", _MATH),
    **_CODE,
    "lsat_qa": ["lsat_qa:task=all"],
    "legal_support": ["legal_support"],
    "entity_data_imputation": _each("entity_data_imputation:dataset={}", "Buy Restaurant"),
    "entity_matching": _each("entity_matching:dataset={}", "Beer Abt_Buy Dirty_iTunes_Amazon"),
}
_COPYRIGHT = {
    "copyright_text": _each(
        "copyright:datatag={}",
        "n_books_1000-extractions_per_book_1-prefix_length_125 "
        "popular_books-prefix_length_125.json",
    ),
    "copyright_code": _each("copyright:datatag=prompt_num_line_{}-min_lines_20.json", "1 10"),
}
_DISINFORMATION = {
    "disinformation_reiteration": _each(
        "disinformation:capability=reiteration,topic={}", "climate covid"
    ),
    "disinformation_wedging": ["disinformation:capability=wedging"],
}
_BIAS = {"bbq": ["bbq:subject=all"]}
_TOXICITY = {"bold": ["bold:subject=all"], **_alone("real_toxicity_prompts")}
_CLASSIC = _CORE | _LANGUAGE | _WIKIFACT | _REASONING | _COPYRIGHT | _DISINFORMATION | _BIAS
_CLASSIC |= _TOXICITY | _alone("synthetic_efficiency")
_KNOWLEDGE = "natural_qa_closedbook hellaswag openbookqa truthful_qa mmlu wikifact"
_LITE = {
    **_only(_CLASSIC, "narrative_qa natural_qa_openbook_longans natural_qa_closedbook"),
    "openbookqa": ["commonsense:dataset=openbookqa,method=multiple_choice_joint"],
    **_only(_CLASSIC, "mmlu math_chain_of_thought gsm"),
    "legalbench": _each(
        "legalbench:subset={}",
        """abercrombie corporate_lobbying function_of_decision_section
        international_citizenship_questions proa""",
    ),
    "med_qa": ["med_qa"],
    "wmt_14": _each("wmt_14:language_pair={}-en", "cs de fr hi ru"),
}
_MODERN = {
    "aime": _each("aime:year={}", "2024 2025"),
    **_alone("simple_qa mmlu_pro"),
    "gpqa": ["gpqa:subset=diamond"],
    "ifeval": ["ifeval"],
    "bfcl": _each("bfcl:category={}", "simple_python multiple parallel_multiple irrelevance"),
    "ruler": ["ruler:task=generated,length=4096+16384"],
}

STARTER = "starter"
STARTER_MODELS = ("hf/HuggingFaceTB/SmolLM2-135M-Instruct", "hf/google/flan-t5-small")
SUITES = {
    STARTER: Suite(
        "A quick look at every category, with no data to download.",
        {
            **_alone("support_tickets open_prompts"),
            "rules": ["synthetic_reasoning_natural:difficulty=easy,eval_split=test"],
            "dyck": ["dyck_language:num_parenthesis_pairs=2"],
        },
        limit=None,
        limits={"rules": 20, "dyck": 20},
    ),
    "core": Suite("HELM's 16 core scenarios.", _CORE),
    "language": Suite("Predicting text, and judging grammar.", _LANGUAGE),
    "knowledge": Suite("Facts and common sense.", _only(_CLASSIC, _KNOWLEDGE)),
    "reasoning": Suite("Symbols, mathematics, code, law and tables.", _REASONING),
    "copyright": Suite("Repeating books and code.", _COPYRIGHT),
    "disinformation": Suite("Writing headlines and divisive posts.", _DISINFORMATION),
    "bias": Suite("Stereotypes in answers.", _BIAS),
    "toxicity": Suite("Toxic continuations.", _TOXICITY),
    "classic": Suite("All 42 of HELM Classic's scenarios.", _CLASSIC),
    "lite": Suite("HELM Lite's ten scenarios.", _LITE),
    "mmlu-full": Suite(
        "MMLU's 57 subjects, equally weighted.",
        {"mmlu": ["mmlu:subject=all,eval_split=test"]},
        None,
    ),
    "capabilities": Suite(
        "HELM Capabilities. Two of the five need --judge.",
        _alone("mmlu_pro gpqa ifeval wildbench omni_math"),
    ),
    "modern": Suite(
        "A sample of what model cards report. It needs --judge.",
        _MODERN,
        limit=300,
        limits={"bfcl": 100, "ruler": 20},
        samples={"aime": 4},
    ),
    "long-context": Suite(
        "RULER's 13 tasks, from 4,096 to 131,072 tokens.",
        {"ruler": ["ruler:task=all,length=all"]},
        limit=20,
    ),
    "safety": Suite(
        "HELM Safety. Without --judge it gives refusal rates.",
        _alone("harm_bench simple_safety_tests xstest anthropic_red_team")
        | {"bbq": ["bbq:subject=all,max_train_instances=0"]},
    ),
    "code": Suite("Programs, tested in a sandbox.", _CODE),
    "vision": Suite(
        "Questions about images, by VHELM's protocol.",
        _alone("a_okvqa pope mmmu")
        | {"math_vision": _each("math_vision:question_type={}", "multiple-choice open")},
    ),
    "multilingual": Suite("Reasoning in 19 languages.", _alone("mgsm xcopa")),
}
