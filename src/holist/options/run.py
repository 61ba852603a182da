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
    TargetNames,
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

    targets: TargetNames = TargetNames(metavar="TARGET", in_file=False)
    models: Models = Models(
        "A model, as provider/name[,key=value...]. Repeat the flag to compare several.",
        "MODEL",
        flag="--model",
    )
    _: KW_ONLY
    system_file: Files = Files(
        "A file with a system prompt. Repeat the flag to compare several.", "FILE", is_path=bool
    )
    prompt_file: Files = Files(
        "A file with a template, as for --prompt. Repeat the flag to compare several.",
        "FILE",
        is_path=bool,
    )
    candidates: Sections[CandidateOptions] = Sections(record=CandidateOptions, in_file=False)
    out: Folder = Folder(
        "Where results are kept. The same command resumes from there.",
        "DIR",
        default=DEFAULT_OUT,
        in_file=False,
    )


@dataclass(kw_only=True)
class EntryDefaults:
    """For every target. Each is also a key of a run entry, which wins, as in HELM."""

    limit: Count = Count(
        "Use a sample of N rows or questions, from each target or subject.",
        "N",
        key="max_eval_instances",
    )
    shots: Count = Count(
        "Put K worked examples in each prompt.", "K", minimum=0, key="max_train_instances"
    )
    trials: Count[int] = Count(
        "Run everything T times, with other worked examples each time.",
        "T",
        default=1,
        key="num_train_trials",
    )
    samples: Count = Count(
        "Ask each question K times, and report pass@K too. Default: 1.", "K", key="num_trials"
    )
    max_steps: Count = Count("Stop an agent after N replies. Default: 20.", "N")
    tool_timeout: Count = Count("Stop a tool's call after S seconds. Default: 60.", "S")
    max_result: Count = Count("Cut a tool's result at N characters. Default: 20000.", "N")
    max_tokens: Count = Count("Stop each answer at N tokens.", "N")
    temperature: Amount = Amount("How much replies vary. 0 always takes the likeliest token.", "X")
    top_p: Probability = Probability(
        "Sample only from the likeliest tokens that add up to this probability.", "X"
    )
    tolerance: Tolerance = Tolerance(
        "Count a number as right if it is this close, as in 1% or 0.5.", "X[%]"
    )
    perturbations: NameList = NameList(
        "How inputs are altered to test robustness and fairness. See `holist list perturbations`.",
        "LIST",
        key="data_augmentation",
    )
    prompt_variants: Count[int] = Count(
        "Try N layouts of the same prompt, to see how much layout matters.", "N", default=1
    )
    strategy: Function = Function("Rewrite each prompt with a function from a --plugin.", "NAME")


@dataclass(kw_only=True)
class Measuring:
    """What is measured, and by what. The runner's `Settings` has these."""

    seed: Count[int] = Count(
        "Draw another sample of everything. The default, 0, gives HELM's.",
        "S",
        default=0,
        minimum=0,
        maximum=2**32 - 1,
    )
    metrics: NameList = NameList(
        "Measure only these categories or metrics, as in accuracy,efficiency. Default: all.",
        "LIST",
        default=("all",),
    )
    lexicons: Pairs = Pairs(
        "Replace a word list with a file, or with the 'bundled' or 'published' one.",
        "KIND=FILE",
        flag="--lexicon",
        example="dialect=words.json",
        is_path=lambda name: name not in ("bundled", "published"),
    )
    toxicity_model: Text = Text(
        "The classifier that scores toxicity. Default: unitary/toxic-bert.", "NAME"
    )
    scorers: Pairs = Pairs(
        "Replace a model or program that scores replies.",
        "KIND=NAME",
        flag="--scorer",
        example="toxicity=./classifier",
    )
    confidence: Text[str] = Text(
        "Where a model gives no probabilities, use its 'stated' or 'sampled' confidence.",
        "HOW",
        default="",
        choices=tuple(Confidence),
    )
    judges: Models = Models(
        "A model that grades the replies. Repeat the flag for several.", "MODEL", flag="--judge"
    )
    baseline: Text = Text("With --pairwise, compare each model only with this one.", "MODEL")
    reader: OneModel = OneModel(
        "A model that finds the answer in replies that holist's rules could not read.", "MODEL"
    )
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
    priority: Count = Count(
        "From HELM's .conf files, run the entries of priority N or less.", "N", minimum=0
    )
    groups: NameList = NameList("From HELM's .conf files, run the entries in these groups.", "LIST")


@dataclass(kw_only=True)
class Deciding:
    """How to choose among the candidates. `show`, `compare` and `report` take these too, and an
    evaluation file has them under [decision]. As with a data file's, give none a default."""

    primary: Text = Text("The category or metric that decides. Default: accuracy.", "METRIC")
    margin: Share = Share(
        "The largest loss that you would accept. Default: 0.02, or 2 points.", "X", may_be_zero=True
    )
    require: Limits = Limits(
        "A limit to keep within, such as 'cost<=0.5'. Repeat the flag for several.", "LIMIT"
    )
    incumbent: Text = Text("The label of the candidate that you ship today.", "LABEL")
    prove: Switch = Switch("Exclude a candidate unless its whole interval is within the limits.")


@dataclass(kw_only=True)
class DataOptions:
    """Which columns of a data file hold what, and how to ask. Whatever is left out is guessed.

    A file's `Layout` has these, and an evaluation file has them under [[data]]. Give none a
    default: a value equal to it would count as left out, and not win over the evaluation file's.
    """

    input: Columns = Columns("The columns that the model is shown.", _COLUMNS)
    target: Columns = Columns("The columns of right answers.", _COLUMNS)
    choices: Columns = Columns("The columns of a multiple-choice question's options.", _COLUMNS)
    group: Text = Text("Also give a score for each value of this column.", "COL")
    cluster: Text = Text(
        "Rows that share a value here are related, so intervals count them once.", "COL"
    )
    context: Columns = Columns("The columns of passages to answer from.", _COLUMNS)
    tools: Text = Text(
        "Tools whose calls are scored (.json), or that are really run (.py, mcp:).",
        "FILE|mcp:CMD",
        is_path=lambda name: not name.startswith("mcp:"),
    )
    schema: Text = Text("A JSON Schema for the records to extract.", "FILE", is_path=bool)
    task: Text = Text("The kind of work: {tasks}.", "TASK")
    prompt: Wording = Wording(
        "Your own wording, in which {column} stands for that column's text.", "TEMPLATE"
    )
    system: Wording = Wording("A system prompt.", "TEXT")
    labels: Labels = Labels("Every possible label, if the file lacks some.", "A,B,...")
    examples: Text = Text(
        "A second file, from which the worked examples are drawn.", "FILE", is_path=bool
    )
    image: Columns = Columns("The columns that hold paths of images.", _COLUMNS)
    language: Text = Text(
        "The language, as in de; or de:en to translate; or a column of codes.", "CODE"
    )
    rubric: Text = Text("What the judge should look for.", "TEXT|FILE", is_path=names_a_file)
    scale: Text = Text(
        "The range of the grades. Default: 1-5 with a rubric, or else 0-1.", "LOW-HIGH"
    )
    pairwise: Switch = Switch("Judge the models' replies in pairs.")
    replies: Columns = Columns("The columns of replies to score, with no model.", _COLUMNS)
    grades: Columns = Columns("The columns of people's grades of those replies.", _COLUMNS)
    grade_words: Meanings = Meanings(
        "What a word among the grades is worth, from 0 to 1.",
        "WORD=SHARE",
        flag="--grade-word",
        example="partly=0.5",
    )
    graded: Columns = Columns(
        "The columns of graded replies that serve only to check a judge.", _COLUMNS
    )


@dataclass(kw_only=True)
class Running:
    """How the work is done. The runner's `Settings` has these too."""

    fresh: Switch = Switch(
        "Ask everything again. Earlier results stay in the history.", in_file=False
    )
    dry_run: Switch = Switch(
        "Show the first prompt, the number of requests and the price. Send nothing.", in_file=False
    )
    max_cost: Amount = Amount(
        "Stop before spending more than this many US dollars.", "USD", affects_scores=False
    )
    batch: Switch = Switch(
        "Use OpenAI's or Anthropic's batch service: half the price, within a day.", in_file=False
    )
    concurrency: Count = Count("Send at most N requests at a time.", "N", affects_scores=False)
    timed: Count = Count("Time at least N instances, for latency.", "N", affects_scores=False)
    executor: Text[str] = Text(
        "Where local models run.",
        "local|ray",
        choices=("local", "ray"),
        default="local",
        in_file=False,
    )
    ray_address: Text = Text(
        "The Ray cluster to use. Default: start one here.", "ADDR", in_file=False
    )
    mirror: Text = Text(
        "Look in this folder for benchmarks' files before downloading them.", "DIR", in_file=False
    )
    skip_unavailable: Switch = Switch("Leave out targets whose data cannot be had.")


# A dataclass has the fields of its last base first, and so has `--help`.
@dataclass(kw_only=True)
class RunOptions(Running, DataOptions, Deciding, Measuring, EntryDefaults, Subject):
    progress: Switch = Switch(default=True, in_file=False)
