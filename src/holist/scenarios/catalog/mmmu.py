import ast
import re
from dataclasses import replace
from functools import partial

from holist.core.instances import VALID, Instance
from holist.core.models.images import MARK, without_marks
from holist.data.formats import Record
from holist.data.sources import Fetcher, hub_dataset
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import ALL, accepting, options_with_key
from holist.scenarios.families.vision import CHOOSING, OPEN, rows_with_images, seeing

_HUB = ("MMMU/MMMU", "98e6ac0cb9b7b2cd2c991b85a50762edc4aedc68")
_SUBJECTS = """Accounting Agriculture Architecture_and_Engineering Art Art_Theory
    Basic_Medical_Science Biology Chemistry Clinical_Medicine Computer_Science Design
    Diagnostics_and_Laboratory_Medicine Economics Electronics Energy_and_Power Finance Geography
    History Literature Manage Marketing Materials Math Mechanical_Engineering Music Pharmacy Physics
    Psychology Public_Health Sociology""".split()
_TAG = re.compile(r"<image (\d)>")


@scenario(
    task="visual question answering",
    domain="college exams",
    licence="Apache-2.0",
    citation="Yue et al. 2024, MMMU: A Massive Multi-discipline Multimodal Understanding and "
    "Reasoning Benchmark",
    verified="format",
    choices={"subject": (ALL, *_SUBJECTS), "question_type": (CHOOSING, OPEN)},
)
def mmmu(subject: str = ALL, question_type: str = CHOOSING, path: str = "") -> Benchmark:
    """MMMU: exam questions with images among the text. `path` is a Parquet file, or a folder."""
    subjects = _SUBJECTS if subject == ALL else [subject]
    parts = [Part(partial(_load, subjects, question_type, path))]
    return replace(seeing(parts, question_type, VALID), closed_book=True)


def _load(subjects: list[str], question_type: str, path: str, fetcher: Fetcher) -> list[Instance]:
    sources = (hub_dataset(*_HUB, f"{name}/validation-00000-of-00001.parquet") for name in subjects)
    files = dict.fromkeys(fetcher.fetch("MMMU", source, path=path) for source in sources)
    rows = (row for file in files for row in rows_with_images(file))
    instances = (_instance(row) for row in rows if row["question_type"] == question_type)
    return [each for each in instances if each.sub_split in subjects]


def _instance(row: Record) -> Instance:
    texts = [row["question"], *ast.literal_eval(row["options"])]
    images = tuple(row[f"image_{number}"] for text in texts for number in _TAG.findall(text))
    if None in images:
        raise ValueError(f"{row['id']} names an image that it lacks")
    # An option keeps its tag beside its image, so that two of them can be told apart.
    question, *options = (_TAG.sub(rf"\g<0>{MARK}", without_marks(text)) for text in texts)
    answer = row["answer"]
    if row["question_type"] == CHOOSING:
        references = options_with_key(options, ord(answer) - ord("A"))
    else:
        references = accepting(*(ast.literal_eval(answer) if answer.startswith("['") else [answer]))
    subject = row["id"].partition("_")[2].rpartition("_")[0]
    return Instance(_TAG.sub("", question), references, VALID, row["id"], subject, images=images)
