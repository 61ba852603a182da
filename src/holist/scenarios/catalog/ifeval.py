from holist.core.adaptation import Adaptation
from holist.core.evaluation import Category
from holist.core.instances import Instance, facts
from holist.data.formats import stream_records
from holist.data.sources import Fetcher, github_files, hub_dataset
from holist.metrics.benchmarks.instructions import IFEVAL_METRICS, listed_instructions
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import no_copies

_MAKERS = hub_dataset(
    "google/IFEval",
    "966cd89545d6b6acfd7638bc708b98261ca58e84",
    "ifeval_input_data.jsonl",
    "6a85310ca8ce15eff755aa08a3a4ff931c7e273e7515ebb3c492ea85fd8288f2",
)
_copy = github_files(
    __file__, "josejg/instruction_following_eval", "0c495b2f95155e8b10acb919ae283bfb4d5be6e2"
)
_NOT_APPLICABLE = {
    Category.CALIBRATION: "a whole reply has no probability of being right",
    **no_copies("changing words or their case would change the instructions"),
}


@scenario(
    task="instruction following",
    domain="writing requests",
    licence="Apache-2.0",
    citation="Zhou et al. 2023, Instruction-Following Evaluation for Large Language Models",
    verified="full",
    compares_with="HELM Capabilities, lm-eval and model cards, each by the metric that it names",
)
def ifeval() -> Benchmark:
    """IFEval: instructions on a reply's form, which a program can check."""
    adaptation = Adaptation(input_suffix="\n", max_tokens=4096)
    return Benchmark(
        [Part(_load)],
        adaptation,
        IFEVAL_METRICS,
        not_applicable=_NOT_APPLICABLE,
        takes_examples=False,
    )


def _load(fetcher: Fetcher) -> list[Instance]:
    copy = _copy(
        "instruction_following_eval/data/input_data.jsonl",
        "Read from a copy of IFEval, which can differ slightly from Google's latest.",
    )
    return [
        Instance(
            row["prompt"].strip(),
            id=f"id{row['key']}",
            facts=facts(
                instructions=listed_instructions(row["instruction_id_list"], row["kwargs"])
            ),
        )
        for row in stream_records(fetcher.fetch("IFEval", _MAKERS, copy))
    ]
