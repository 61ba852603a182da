"""From files to a tally of battles."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

from holist.core.errors import UsageError, listed
from holist.data.battles.columns import MAYBE_COUNTS, Columns, Naming, find_columns
from holist.data.battles.indexed import add_indexed_counts
from holist.data.battles.tally import A_WON, B_WON, TIED, Battle, Battles, counted
from holist.data.tables.header import ROWS_SAMPLED
from holist.data.tables.reader import stream_rows
from holist.data.tables.table import Reading, Rows, Scan, abbreviated, name_key, no_rows

_VERDICTS = {
    **dict.fromkeys(["modela", "a", "left", "first"], A_WON),
    **dict.fromkeys(["modelb", "b", "right", "second"], B_WON),
    **dict.fromkeys(["tie", "draw", "tiebothbad", "bothbad", "bothgood", "both", "neither"], TIED),
}
_TRUE, _FALSE = ("true", "1", "1.0", "yes"), ("false", "0", "0.0", "no")
_COUNT = re.compile(r"(\d{1,12}|[1-9]\d{0,2}(?:[, '’]\d{3}){1,3})(?:[.,]00?)?")


@dataclass(slots=True)
class _Seen:
    """The rows that are alike in every column that matters."""

    place: str
    times: int


def read_battles(paths: Sequence[Path], naming: Naming) -> Battles:
    where = str(paths[0]) if len(paths) == 1 else counted(len(paths), "file")
    battles = Battles(f"as recorded in {where}", cluster=naming.cluster or "")
    for path in paths:
        if not add_indexed_counts(path, battles):
            _add_table(path, naming, battles)
        elif naming != Naming():
            raise UsageError(f"{path} holds counts, and has no columns to name. Leave those out.")
    alone = [battle for battle in battles.counts if battle[0] == battle[1]]
    if number := sum(map(battles.counts.pop, alone)):
        battles.notes.append(f"Left out: {counted(number, 'battle')} of a model against itself.")
    if not battles.counts:
        raise UsageError(" ".join([f"There is no battle to rate in {where}.", *battles.notes]))
    spellings: dict[str, list[str]] = {}
    for model in battles.models:
        key = name_key(unicodedata.normalize("NFKC", model)).rstrip(".")
        spellings.setdefault(key, []).append(f"'{model}'")
    battles.notes += [
        f"{listed(names)} are rated apart. If they are one model, spell it one way."
        for names in spellings.values()
        if len(names) > 1
    ]
    return battles


def _add_table(path: Path, naming: Naming, battles: Battles, known: Columns | None = None) -> None:
    name, _, encoding = str(path).partition(":encoding=")
    scan = Scan(name, Reading(encoding or None, names=naming.expected, needs=naming.may_need))
    rows = stream_rows(Path(name), scan)
    head = list(islice(rows, ROWS_SAMPLED))
    if not head and not scan.columns:
        raise no_rows(name)
    columns = known or find_columns(scan.table(), naming)
    seen = _alike(chain(head, rows), columns.needed)
    # JSON may leave a field out of its first records.
    if (all_known := find_columns(scan.table(), naming)) != columns:
        _add_table(path, naming, battles, all_known)
        return
    log = _Log(name, columns)
    for cells, alike in seen.items():
        log.add(dict(zip(columns.needed, map(_tidy, cells), strict=True)), alike)
    _tidy.cache_clear()
    battles.counts += log.battles()
    battles.notes += [f"{name}: {note}" for note in (*scan.remarks, *log.notes(scan.columns))]


def _alike(rows: Rows, needed: Sequence[str]) -> dict[tuple[str, ...], _Seen]:
    seen: dict[tuple[str, ...], _Seen] = {}
    pick = itemgetter(*needed)
    for place, cells in rows:
        try:
            seen[pick(cells)].times += 1
        # The first of its kind, or one with a field that is absent or a list.
        except (KeyError, TypeError):
            texts = tuple([str(cells.get(column, "")) for column in needed])
            seen.setdefault(texts, _Seen(place, 0)).times += 1
    return seen


class _Log:
    """One file's battles. A winner such as `a` may be a side or a model, so both are tallied."""

    def __init__(self, name: str, columns: Columns) -> None:
        self.name, self.columns = name, columns
        self.sides = {_word(columns.sides[0]): A_WON, _word(columns.sides[1]): B_WON}
        self.by_side: Counter[Battle] = Counter()
        self.by_name: Counter[Battle] = Counter()
        self.only_sides = self.only_names = False
        self.unclear = ""
        self.left_out: Counter[str] = Counter()
        self.records: set[tuple[str, str, int, int]] = set()

    def add(self, cells: Mapping[str, str], seen: _Seen) -> None:
        columns, where = self.columns, f"{self.name}, {seen.place}"
        a, b = (cells[side] for side in columns.sides)
        if not any(cells.values()):
            return
        if columns.anonymous and not _is_true(cells, columns.anonymous, where):
            self.left_out[f"not marked anonymous in '{columns.anonymous}'"] += seen.times
            return
        for column in filter(None, [*columns.sides, columns.cluster]):
            if not cells[column]:
                raise _empty(column, where)
        cluster = cells[columns.cluster] if columns.cluster else ""
        if not columns.winner:
            won, lost, *ties = (_count(cells, c, where) for c in (*columns.wins, *columns.ties))
            self.records.add((a, b, won, lost))
            for score, count in ((A_WON, won), (B_WON, lost), (TIED, sum(ties))):
                self.by_side[a, b, score, cluster] += count * seen.times
                self.by_name[a, b, score, cluster] += count * seen.times
        elif winner := cells[columns.winner]:
            if columns.count and not cells[columns.count]:
                raise _empty(columns.count, where)
            count = seen.times * (_count(cells, columns.count, where) if columns.count else 1)
            side, named = self._scores(a, b, winner, where)
            self.by_side[a, b, side, cluster] += count
            self.by_name[a, b, named, cluster] += count
        else:
            self.left_out["with no winner"] += seen.times

    def _scores(self, a: str, b: str, winner: str, where: str) -> tuple[float, float]:
        """Model a's score if the winner is a side, and if it is a model."""
        side = self.sides.get(_word(winner), _VERDICTS.get(_word(winner)))
        named = {b.casefold(): B_WON, a.casefold(): A_WON}.get(winner.casefold())
        named = {b: B_WON, a: A_WON}.get(winner, named)
        if self.columns.winner in self.columns.sides:
            side = None
        if side is not None and named is not None:
            if side != named and a != b:
                self.unclear = self.unclear or f"{where}: the winner '{winner}'"
            return side, named
        if named is not None:
            self.only_names = True
            return named, named
        if side is None:
            raise UsageError(
                f"{where}: the winner '{abbreviated(winner)}' is not understood. Write model_a, "
                "model_b, tie, both_bad, or the winning model's name."
            )
        self.only_sides |= side != TIED
        return side, side

    def battles(self) -> Counter[Battle]:
        if self.unclear and self.only_sides == self.only_names:
            raise UsageError(
                f"{self.unclear} could be a side or a model's name. Rename the models, or write "
                "the winners as model_a and model_b."
            )
        return self.by_name if self.only_names else self.by_side

    def notes(self, all_columns: Sequence[str]) -> Iterator[str]:
        columns = self.columns
        for reason, number in self.left_out.items():
            yield f"left out {counted(number, 'row')} {reason}."
        unused = [column for column in all_columns if column not in columns.needed]
        if columns.count:
            yield f"each row counts as many battles as '{columns.count}' says."
        elif not columns.winner:
            for column in unused:
                if re.search(r"(^|_)(tie[sd]?|draw[sn]?|both)($|_)", name_key(column)):
                    yield f"'{column}' is not read. If it counts ties, name it ties or both_bad."
            mirrored = all((b, a, lost, won) in self.records for a, b, won, lost in self.records)
            if mirrored and any(won + lost > 1 for _, _, won, lost in self.records):
                yield (
                    "every pair is listed both ways round with the same results. If those are "
                    "the same battles, keep one row a pair: the intervals are too narrow."
                )
        elif maybe := [column for column in unused if name_key(column) in MAYBE_COUNTS]:
            yield f"each row is one battle. If '{maybe[0]}' counts them, add --count {maybe[0]}."


@cache
def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", re.sub("[\ufeff\u200b]", "", text)).split())


def _word(text: str) -> str:
    return re.sub(r"[\s_\-()]", "", text.casefold())


def _empty(column: str, where: str) -> UsageError:
    return UsageError(f"{where}: '{column}' is empty. Fill it in, or remove the row.")


def _is_true(cells: Mapping[str, str], column: str, where: str) -> bool:
    value = cells[column].lower()
    if value and value not in _TRUE + _FALSE:
        raise UsageError(f"{where}: '{column}' is '{abbreviated(value)}'. Write true or false.")
    return value in _TRUE


def _count(cells: Mapping[str, str], column: str, where: str) -> int:
    if not (match := _COUNT.fullmatch(cells[column] or "0")):
        raise UsageError(
            f"{where}: '{column}' is '{abbreviated(cells[column])}', which is not plainly a count. "
            "Write a whole number, such as 1200."
        )
    return int(re.sub(r"\D", "", match[1]))
