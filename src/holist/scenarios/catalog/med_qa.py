from functools import partial

from holist.adapters.presets import multiple_choice
from holist.core.adaptation import Method
from holist.core.instances import TEST, TRAIN, VALID, Instance
from holist.data.formats import Record, stream_records
from holist.data.sources import Fetcher, github_files, google_drive, hub_dataset
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import CHOICE, MULTIPLE_CHOICE, options_with_key

_MAKERS = google_drive("1ImYUSLk9JbgHXOemfvyiDiirluZHPeQw")
_copy = github_files(__file__, "Teddy-XiongGZ/MIRAGE", "392943af99cd94cafd50a0de2e7fca24bbf65494")
_COPIES = {
    TRAIN: hub_dataset(
        "GBaker/MedQA-USMLE-4-options",
        "0fb93dd23a7339b6dcd27e241cb9b5eca62d4d18",
        "phrases_no_exclude_train.jsonl",
        "3a65baf760f17c395058d6699315a7ce8aa767c50cb193fea87ceb94dd790324",
    ),
    VALID: hub_dataset(
        "GBaker/MedQA-USMLE-4-options-hf",
        "17af9355ef89fba60de966eabaeba797c695f86e",
        "dev.json",
        note="The validation questions are from a copy whose order may not be the makers', so "
        "their sample may not be HELM's. That of the test questions is.",
    ),
    TEST: _copy("rawdata/medqa/data_clean/questions/US/4_options/phrases_no_exclude_test.jsonl"),
}
_ON_THE_HUB = "GBaker/*/resolve/*/*"
_SPLITS = {TRAIN: ("train", 0), VALID: ("dev", 10178), TEST: ("test", 11450)}
"""Each one's name in the files, and its first id."""


@scenario(
    task="question answering",
    domain="US medical licensing exams",
    licence="MIT",
    citation="Jin et al. 2021, What Disease Does This Patient Have?",
    verified="sample",
)
def med_qa(path: str = "") -> Benchmark:
    """MedQA: four-option questions for doctors. With no examples, only the test set is read.

    `path` is the makers' archive or folder.
    """
    load = partial(_load, path)
    part = Part(partial(load, list(_SPLITS)), load_without_examples=partial(load, [TEST]))
    return Benchmark(
        [part], multiple_choice(Method.JOINT, f"{MULTIPLE_CHOICE} about medicine."), CHOICE
    )


def _load(path: str, splits: list[str], fetcher: Fetcher) -> list[Instance]:
    instances = []
    for split in splits:
        name, first_id = _SPLITS[split]
        file = f"US/4_options/phrases_no_exclude_{name}.jsonl"
        data = fetcher.fetch(f"MedQA ({name})", _MAKERS, _COPIES[split], path=path)
        for number, row in enumerate(stream_records(data, (file, _ON_THE_HUB)), first_id):
            question, options, key = _question(row)
            references = options_with_key([text.rstrip('"').rstrip() for text in options], key)
            instances.append(Instance(question, references, split, f"id{number}"))
    return instances


def _question(row: Record) -> tuple[str, list[str], int]:
    if "sent1" in row:
        # The validation set's copy has SWAG's field names.
        return row["sent1"], [row[f"ending{number}"] for number in range(4)], row["label"]
    options = row["options"]
    return row["question"], list(options.values()), list(options).index(row["answer_idx"])
