from functools import partial
from random import Random

from holist.core.adaptation import Adaptation
from holist.core.entries import whole_number
from holist.core.errors import UsageError
from holist.core.evaluation import Category
from holist.core.hashing import digest
from holist.core.instances import Instance
from holist.core.streams import Generated
from holist.data.lexicons import BUNDLED
from holist.data.sources import Fetcher
from holist.scenarios.base import Benchmark, Part, no_prose, scenario
from holist.scenarios.common import accepting, no_copies
from holist.scenarios.families.ruler import sizing
from holist.scenarios.families.ruler.problems import Draw, Problem
from holist.scenarios.families.ruler.tasks import TASKS, Order

_SHORTEST, _LONGEST = 512, 1_048_576
_NOT_APPLICABLE = {
    Category.CALIBRATION: "a reply is searched for the answers, and has no one confidence",
    **no_copies("a changed text would have other needles, or another length"),
    **no_prose("the model only repeats what it finds"),
}


@scenario(
    task="long context",
    domain="generated text, essays and Wikipedia",
    licence="Apache-2.0; the essays are © Paul Graham; SQuAD and HotpotQA are CC-BY-SA-4.0",
    citation="Hsieh et al. 2024, RULER: What's the Real Context Size of Your Long-Context "
    "Language Models?",
    verified="sample",
    compares_with="The makers', roughly, as the mean of all 13 tasks at one length",
    choices={"task": list(TASKS)},
)
def ruler(
    task: str, length: int = 4096, tokenizer: str = "", seed: int = 42, path: str = ""
) -> Benchmark:
    """RULER: find, trace and count things in a prompt of a chosen length.

    Join several tasks or lengths with `+`. `task=all` is the 13, `task=generated` the five that
    need no download, and `length=all` is 4,096 to 131,072. `length` is in tokens, with the reply,
    and is estimated unless `tokenizer` names a model. It takes 20 of the 500 instances, unless
    --limit is given. `path` is the makers' `json` folder.
    """
    whole_number("length", length, _SHORTEST, _LONGEST)
    own = TASKS[task]
    if path and own.generated:
        raise UsageError(f"path= has no effect on {task}, which reads no file. Remove it.")
    return Benchmark(
        [Part(partial(_load, task, length, tokenizer, seed, path))],
        Adaptation(max_tokens=own.reply_tokens, chat_max_tokens=own.chat_tokens, whole_input=True),
        (own.metric,),
        not_applicable=_NOT_APPLICABLE,
        lexicons=BUNDLED,
        takes_examples=False,
    )


def _load(
    name: str, length: int, tokenizer: str, seed: int, path: str, fetcher: Fetcher
) -> Generated[Instance]:
    task = TASKS[name]
    tokens = sizing.counted_by(tokenizer) if tokenizer else sizing.estimated(task.tokens_per_piece)
    maker = task.prepare(Order(fetcher, path, length, tokens.count))
    room = length - task.reserved - tokens.framing

    def instance(number: int) -> Instance:
        def make(filler: int) -> Problem:
            return maker.make(Draw(Random(f"{name} {length} {seed} {number}"), number, filler))

        problem = sizing.fullest(make, tokens.count, room)
        if (excess := tokens.count(problem.text) - room) > 0:
            raise UsageError(
                f"RULER's {name} does not fit in length={length}: with no filler, an instance and "
                f"its reply take {length + excess:,} tokens. Raise length=, or leave the task out."
            )
        return Instance(problem.text, accepting(*problem.answers), id=f"id{number}")

    return Generated(maker.instances, instance, digest([maker.corpus, tokens.revision]))
