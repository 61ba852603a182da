"""Each option of `holist contamination`, declared once."""

# ruff: noqa: RUF009 (each default is a descriptor, which holds no record's value)

from dataclasses import KW_ONLY, dataclass

from holist.options.kinds import Amount, Count, Folder, Repeated, Switch, Text
from holist.options.run import DEFAULT_OUT, DataOptions


@dataclass
class Checking:
    targets: Repeated = Repeated(metavar="TARGET")
    models: Repeated = Repeated("A model to test for memorisation.", "MODEL", flag="--model")
    _: KW_ONLY
    corpus: Repeated = Repeated(
        "Text, JSON Lines or Parquet, or a folder of them; repeatable.", "PATH"
    )
    fields: Repeated = Repeated(
        "Search only this field of the corpus's records.", "NAME", flag="--field"
    )
    ngram: Count[int] = Count(
        "Words in a row that make a match. Default: 13.", "N", default=13, minimum=2, maximum=200
    )
    min_share: Amount[float] = Amount(
        "Count an instance only if this share of it matches.", "X", default=0.0
    )
    control: Text = Text("Similar data that no model has seen.", "TARGET")
    limit: Count[int] = Count("Instances to put to each model. Default: 200.", "N", default=200)
    shuffles: Count[int] = Count(
        "Shuffled orders of each shard. Default: 10.", "N", default=10, minimum=4, maximum=1000
    )
    seed: Count[int] = Count(
        "Draws other instances and orders.", "S", default=0, minimum=0, maximum=2**32 - 1
    )
    out: Folder = Folder(
        "The store that holds the scores, and keeps replies.", "DIR", default=DEFAULT_OUT
    )
    mirror: Text = Text("Look for DIR/HOST/PATH before downloading.", "DIR")
    progress: Switch = Switch(default=True)


@dataclass(kw_only=True)
class ContaminationOptions(DataOptions, Checking):
    """The keywords of `holist.contamination`."""
