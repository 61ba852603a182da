"""Each option of a run, declared once. The record that it stands in says where it goes.

The flags, the keywords of `holist.run`, the evaluation file and the stored command follow from it.
"""

# ruff: noqa: RUF009 (each default is a descriptor, which holds no record's value)

from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from holist.core.adaptation import Confidence
from holist.options.kinds import (
    Amount,
    Columns,
    Count,
    Files,
    Folder,
    Function,
    Labels,
    Meanings,
    Models,
    NameList,
    OneModel,
    Pairs,
    Probability,
    Repeated,
    Sections,
    Share,
    Switch,
    Text,
    Tolerance,
    Wording,
)
from holist.options.limits import Limits
from holist.options.names import names_a_file

DEFAULT_OUT = Path("holist-results")
_COLUMNS = "COL[,COL...]"


@dataclass(kw_only=True)
class CandidateOptions:
    """A [[candidate]] of an evaluation file. All but the model may be left out."""

    model: Text = Text()
    label: Text = Text()
    system: Text = Text()
    system_file: Text = Text()
    prompt: Text = Text()
    prompt_file: Text = Text()
    temperature: Amount = Amount()
    top_p: Probability = Probability()


@dataclass
class Subject:
    """What is run, and where its results go."""

    targets: Repeated = Repeated(metavar="TARGET", in_file=False)
    models: Models = Models(
        "provider/name[,key=value...]; repeat to compare.", "MODEL", flag="--model"
    )
    _: KW_ONLY
    system_file: Files = Files("A system prompt; repeat to compare.", "FILE", is_path=bool)
    prompt_file: Files = Files("A template, as for --prompt; repeat too.", "FILE", is_path=bool)
    candidates: Sections[CandidateOptions] = Sections(record=CandidateOptions, in_file=False)
    out: Folder = Folder(
        "The store. Running again resumes.", "DIR", default=DEFAULT_OUT, in_file=False
    )


@dataclass(kw_only=True)
class EntryDefaults:
    """For every target. Each is also a key of a run entry, which wins, as in HELM."""

    limit: Count = Count("Instances from each scenario or subject.", "N", key="max_eval_instances")
    shots: Count = Count("Examples in each prompt.", "K", minimum=0, key="max_train_instances")
    trials: Count[int] = Count(
        "Repeats, each with other examples.", "T", default=1, key="num_train_trials"
    )
    samples: Count = Count(
        "Replies, or episodes, for each instance. Default: 1.", "K", key="num_trials"
    )
    max_steps: Count = Count("An agent's most replies. Default: 20.", "N")
    tool_timeout: Count = Count("A call's most seconds. Default: 60.", "S")
    max_result: Count = Count("A result's most characters. Default: 20000.", "N")
    max_tokens: Count = Count("The most tokens in an answer.", "N")
    temperature: Amount = Amount("Sample the replies. 0 is greedy.", "X")
    top_p: Probability = Probability("Sample from this share of probability.", "X")
    tolerance: Tolerance = Tolerance("Credit numbers this close: 1% or 0.5.", "X[%]")
    perturbations: NameList = NameList(
        "See `holist list perturbations`.", "LIST", key="data_augmentation"
    )
    prompt_variants: Count[int] = Count("Try N equivalent formats.", "N", default=1)
    strategy: Function = Function("Your own prompting strategy.", "NAME")


@dataclass(kw_only=True)
class Measuring:
    """What is measured, and by what. The runner's `Settings` has these."""

    seed: Count[int] = Count(
        "The default, 0, gives HELM's sample.", "S", default=0, minimum=0, maximum=2**32 - 1
    )
    metrics: NameList = NameList("Categories or metrics. Default: all.", "LIST", default=("all",))
    lexicons: Pairs = Pairs(
        "Replace a word list; FILE may be bundled or published.",
        "KIND=FILE",
        flag="--lexicon",
        example="dialect=words.json",
        is_path=lambda name: name not in ("bundled", "published"),
    )
    toxicity_model: Text = Text("Default: unitary/toxic-bert.", "NAME")
    scorers: Pairs = Pairs(
        "Replace a model or program that scores replies.",
        "KIND=NAME",
        flag="--scorer",
        example="toxicity=./classifier",
    )
    confidence: Text[str] = Text(
        "For calibration: stated or sampled.", "HOW", default="", choices=tuple(Confidence)
    )
    judges: Models = Models(
        "A model that grades the replies; repeat for several.", "MODEL", flag="--judge"
    )
    baseline: Text = Text("Judge pairs only against this one.", "MODEL")
    reader: OneModel = OneModel("A model that reads unread replies.", "MODEL")
    user: OneModel = OneModel("A model that plays an agent's user.", "MODEL")
    until_decided: Switch = Switch("Stop once it is known what to ship.")
    precision: Share = Share("Stop once accuracy is known to ±X.", "X")
    plugins: Repeated = Repeated(
        "A .py file of your own metrics, strategies and more.",
        "FILE",
        flag="--plugin",
        is_path=bool,
    )
    private: Switch = Switch("Keep all text out of exports and reports.")
    priority: Count = Count("Keep .conf entries of priority N or less.", "N", minimum=0)
    groups: NameList = NameList("Keep .conf entries in these groups.", "LIST")


@dataclass(kw_only=True)
class Deciding:
    """How to choose among the candidates. `show`, `compare` and `report` take these too, and an
    evaluation file has them under [decision]. As with a data file's, give none a default."""

    primary: Text = Text("What decides. Default: accuracy.", "METRIC")
    margin: Share = Share("A loss small enough to accept. Default: 0.02.", "X", may_be_zero=True)
    require: Limits = Limits("A limit, such as 'cost<=0.5'; repeat for several.", "LIMIT")
    incumbent: Text = Text("The candidate that ships today.", "LABEL")
    prove: Switch = Switch("Exclude what is not proved to keep within the limits.")


@dataclass(kw_only=True)
class DataOptions:
    """Which columns of a data file hold what, and how to ask. Whatever is left out is guessed.

    A file's `Layout` has these, and an evaluation file has them under [[data]]. Give none a
    default: a value equal to it would count as left out, and not win over the evaluation file's.
    """

    input: Columns = Columns("Data files: the input.", _COLUMNS)
    target: Columns = Columns("Data files: the accepted answers.", _COLUMNS)
    choices: Columns = Columns("Data files: a question's options.", _COLUMNS)
    group: Text = Text("Data files: score each of its groups.", "COL")
    cluster: Text = Text("Data files: rows that are not independent.", "COL")
    context: Columns = Columns("Data files: the passages to answer from.", _COLUMNS)
    tools: Text = Text(
        "Tools to offer (.json), or to run too (.py, mcp:).",
        "FILE|mcp:CMD",
        is_path=lambda name: not name.startswith("mcp:"),
    )
    schema: Text = Text("A JSON Schema for --task extract.", "FILE", is_path=bool)
    task: Text = Text("{tasks}.", "TASK")
    prompt: Wording = Wording("Your wording, with {column} for a cell.", "TEMPLATE")
    system: Wording = Wording("A system prompt.", "TEXT")
    labels: Labels = Labels("All labels, if the file lacks some.", "A,B,...")
    examples: Text = Text("A second file to draw examples from.", "FILE", is_path=bool)
    image: Columns = Columns("Data files: the paths of images.", _COLUMNS)
    language: Text = Text("Data files: de, de:en or a column.", "CODE")
    rubric: Text = Text("What the judge should look for.", "TEXT|FILE", is_path=names_a_file)
    scale: Text = Text("Of grades. A rubric's default: 1-5.", "LOW-HIGH")
    pairwise: Switch = Switch("Judge the models' replies in pairs.")
    replies: Columns = Columns("Score replies that are in the file.", _COLUMNS)
    grades: Columns = Columns("People's grades of those replies.", _COLUMNS)
    grade_words: Meanings = Meanings(
        "What a grade is worth.", "WORD=SHARE", flag="--grade-word", example="partly=0.5"
    )
    graded: Columns = Columns("Graded replies, only to check a judge.", _COLUMNS)


@dataclass(kw_only=True)
class Running:
    """How the work is done. The runner's `Settings` has these too."""

    fresh: Switch = Switch("Measure again, keeping earlier results.", in_file=False)
    dry_run: Switch = Switch("Count requests, tokens and price only.", in_file=False)
    max_cost: Amount = Amount("Stop before spending more.", "USD", affects_scores=False)
    batch: Switch = Switch("Use OpenAI's or Anthropic's batches.", in_file=False)
    concurrency: Count = Count("The most requests in flight.", "N", affects_scores=False)
    timed: Count = Count("Time at least N instances, for latency.", "N", affects_scores=False)
    executor: Text[str] = Text(
        "Where local models run.",
        "local|ray",
        choices=("local", "ray"),
        default="local",
        in_file=False,
    )
    ray_address: Text = Text("Default: start Ray here.", "ADDR", in_file=False)
    mirror: Text = Text("Look for DIR/HOST/PATH first.", "DIR", in_file=False)
    skip_unavailable: Switch = Switch("Leave out targets whose data cannot be had.")


# A dataclass has the fields of its last base first, and so has `--help`.
@dataclass(kw_only=True)
class RunOptions(Running, DataOptions, Deciding, Measuring, EntryDefaults, Subject):
    progress: Switch = Switch(default=True, in_file=False)
