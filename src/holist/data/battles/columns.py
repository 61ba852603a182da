"""Which of a table's columns hold what."""

from dataclasses import dataclass

from holist.core.errors import UsageError
from holist.data.tables.table import Table, name_key

_SIDES = (
    ("model_a", "model_b"),
    ("left", "right"),
    ("model_1", "model_2"),
    ("a", "b"),
    ("winner", "loser"),
)
_WINS = (
    ("wins_a", "wins_b"),
    ("a_wins", "b_wins"),
    ("wins", "losses"),
    ("winner_model_a", "winner_model_b"),
)
_TIES = ("ties", "tie", "draws", "winner_tie", "both_bad", "tie_(bothbad)", "ties_both_bad")
_COUNTS = ("count", "counts", "battles")
MAYBE_COUNTS = ("n", "votes", "weight", "freq", "frequency", "size", "num_battles", "total")
_OTHERS = ("winner", "anony", *_TIES, *_COUNTS)


@dataclass(frozen=True)
class Naming:
    """The columns that the user named."""

    model_a: str | None = None
    model_b: str | None = None
    winner: str | None = None
    count: str | None = None
    cluster: str | None = None

    @property
    def expected(self) -> set[str]:
        usual = {name for pair in (*_SIDES, *_WINS) for name in pair if len(name) > 1}
        return {*usual, *_OTHERS, *(name_key(name) for name in vars(self).values() if name)}

    def may_need(self, column: str) -> bool:
        return _key(column) in map(_key, [*self.expected, "a", "b"])


@dataclass(frozen=True)
class Columns:
    """A log has `winner`, and perhaps `count`. A table of counts has `wins` and `ties`."""

    sides: tuple[str, str]
    winner: str | None = None
    count: str | None = None
    wins: tuple[str, ...] = ()
    ties: tuple[str, ...] = ()
    anonymous: str | None = None
    cluster: str | None = None

    @property
    def needed(self) -> list[str]:
        optional = [self.winner, self.count, self.anonymous, self.cluster]
        return list(dict.fromkeys([*self.sides, *self.wins, *self.ties, *filter(None, optional)]))


def find_columns(table: Table, naming: Naming) -> Columns:
    by_key = {_key(column): column for column in table.columns}

    def present(*names: str) -> tuple[str, ...]:
        return tuple(by_key[_key(name)] for name in names if _key(name) in by_key)

    def pair(candidates: tuple[tuple[str, str], ...]) -> tuple[str, ...]:
        return next((found for each in candidates if len(found := present(*each)) == 2), ())

    usual = pair(_SIDES) or _SIDES[0]
    sides = (
        table.column(naming.model_a or usual[0], "--model-a"),
        table.column(naming.model_b or usual[1], "--model-b"),
    )
    if sides[0] == sides[1]:
        raise UsageError(f"--model-a and --model-b are both '{sides[0]}'. Name two columns.")
    anonymous = next(iter(present("anony")), None)
    cluster = table.column(naming.cluster, "--cluster") if naming.cluster else None
    if not (naming.winner or naming.count or present("winner")) and (wins := pair(_WINS)):
        return Columns(sides, None, None, wins, present(*_TIES), anonymous, cluster)
    winner = table.column(naming.winner or "winner", "--winner")
    count = naming.count or next(iter(present(*_COUNTS)), None)
    return Columns(
        sides, winner, count and table.column(count, "--count"), (), (), anonymous, cluster
    )


def _key(name: str) -> str:
    """`modelA` and `Model A` are one name too."""
    return name_key(name).replace("_", "")
