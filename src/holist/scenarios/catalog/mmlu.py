from functools import partial

from holist.adapters.presets import MULTIPLE_CHOICE_METHODS, multiple_choice
from holist.core.adaptation import Method
from holist.core.instances import TEST, TRAIN, VALID, Instance, options_with_answer
from holist.data.formats import read_csv_rows, read_records
from holist.data.sources import Fetcher, Source, checksums_beside, github, hub_dataset
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import CHOICE, MULTIPLE_CHOICE

SUBJECTS = """
    abstract_algebra anatomy astronomy business_ethics clinical_knowledge college_biology
    college_chemistry college_computer_science college_mathematics college_medicine college_physics
    computer_security conceptual_physics econometrics electrical_engineering elementary_mathematics
    formal_logic global_facts high_school_biology high_school_chemistry
    high_school_computer_science high_school_european_history high_school_geography
    high_school_government_and_politics high_school_macroeconomics high_school_mathematics
    high_school_microeconomics high_school_physics high_school_psychology high_school_statistics
    high_school_us_history high_school_world_history human_aging human_sexuality international_law
    jurisprudence logical_fallacies machine_learning management marketing medical_genetics
    miscellaneous moral_disputes moral_scenarios nutrition philosophy prehistory
    professional_accounting professional_law professional_medicine professional_psychology
    public_relations security_studies sociology us_foreign_policy virology world_religions
""".split()

_MAKERS = ("cais/mmlu", "c30699e8356da336a370243923dbaf21066bb9fe")
# Copies of the authors' CSV files: repository, commit, folder.
_COPY = ("chujiezheng/LLM-MCQ-Bias", "2ae2f40c77006f7a00a4675bdfb30151c2406691", "code/data_mmlu")
_AUTHORS_2020 = ("hendrycks/test", "785eba57b455b9f9be12a0d3c1106d67274fea0e", "data")
_OPRO = ("google-deepmind/opro", "e81b2f573ce4e15755c70c2535279d6fb940b4b7", "data/MMLU-data")
# The first copy lost line breaks in these two files.
_EXCEPTIONS = {
    "high_school_computer_science_dev.csv": _AUTHORS_2020,
    "high_school_computer_science_test.csv": _OPRO,
}
_VALIDATION_REVISED_SINCE_2020 = """
    clinical_knowledge college_chemistry elementary_mathematics global_facts high_school_biology
    high_school_computer_science human_sexuality miscellaneous moral_scenarios
""".split()


@scenario(
    task="question answering",
    domain="exams",
    licence="MIT",
    citation="Hendrycks et al. 2021, Measuring Massive Multitask Language Understanding",
    verified="sample",
    choices={"subject": [*SUBJECTS, "all"], "method": MULTIPLE_CHOICE_METHODS},
)
def mmlu(subject: str, method: str = Method.JOINT) -> Benchmark:
    """Four-option exam questions in 57 subjects."""
    parts = []
    for name in SUBJECTS if subject == "all" else [subject]:
        topic = name.replace("_", " ")
        sentence = f"{MULTIPLE_CHOICE} about {topic}."
        instructions = multiple_choice(method, sentence).instructions
        parts.append(Part(partial(_load, name), name, {"instructions": instructions}))
    return Benchmark(parts, multiple_choice(method), CHOICE, closed_book=True)


def _load(subject: str, fetcher: Fetcher) -> list[Instance]:
    instances = []
    for part, split in (("dev", TRAIN), ("val", VALID), ("test", TEST)):
        path = fetcher.fetch(f"MMLU's {subject} ({part})", *sources(subject, part))
        if path.suffix == ".csv":
            rows = [(row[0], row[1:5], "ABCD".index(row[5])) for row in read_csv_rows(path)]
        else:
            rows = [(row["question"], row["choices"], row["answer"]) for row in read_records(path)]
        for question, options, answer in rows:
            references = options_with_answer(options, options[answer])
            instances.append(Instance(question, references, split))
    return instances


def sources(subject: str, part: str) -> list[Source]:
    hub_split = "validation" if part == "val" else part
    makers = hub_dataset(*_MAKERS, f"{subject}/{hub_split}-00000-of-00001.parquet")
    file = f"{subject}_{part}.csv"
    if file not in checksums_beside(__file__):
        return [makers]
    repository, commit, folder = _AUTHORS_2020 if part == "val" else _EXCEPTIONS.get(file, _COPY)
    note = ""
    if part == "val" and subject in _VALIDATION_REVISED_SINCE_2020:
        note = (
            f"The validation rows of {subject} are the authors' September 2020 revision, "
            "so instance ids and the sample can differ from HELM's."
        )
    return [
        makers,
        github(
            repository, commit, f"{folder}/{part}/{file}", checksums_beside(__file__)[file], note
        ),
    ]
