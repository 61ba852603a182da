"""Dealing blind pairs of replies to voters, and recording their votes."""

import random
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from itertools import combinations, count, permutations
from pathlib import Path
from typing import Any

from holist.analysis.arena.entries import Contender, Turn, current_ways
from holist.analysis.arena.stored import SCORES
from holist.analysis.privacy import private_scenarios
from holist.core.errors import UsageError, unknown
from holist.core.hashing import digest
from holist.core.models.images import numbered
from holist.core.models.messages import as_pairs
from holist.data.image_files import data_url
from holist.store.image_table import read_image
from holist.store.store import Store, open_store
from holist.store.votes import Vote, load_votes, save_vote

SKIP = "skip"
_LONGEST_NAME = 60


class StaleTicketError(UsageError):
    """The ballot's replies are no longer on offer."""


@dataclass(frozen=True)
class _Ballot:
    voter: str
    a: Contender
    b: Contender

    @property
    def ticket(self) -> str:
        """It is worked out and not remembered, so that it outlasts a restart of the server."""
        sides = digest([self.voter, self.a.side.reply, self.b.side.reply])
        return f"{self.a.prompt} {sides} {self.voter}"


class Booth:
    """A ballot names no model, and its ticket cannot be read without the store.

    Names stay hidden after the vote too, since the same reply comes back against other models.
    """

    def __init__(self, folder: Path, entries: Iterable[Contender]) -> None:
        self.folder = folder
        self.chance: random.Random = random.SystemRandom()
        by_prompt: dict[str, list[Contender]] = defaultdict(list)
        for entry in entries:
            by_prompt[entry.prompt].append(entry)
        self._prompts = [
            {entry.side.model: entry for entry in rivals}
            for rivals in by_prompt.values()
            if len(rivals) > 1
        ]
        self._skipped: dict[str, set[frozenset[str]]] = defaultdict(set)
        self._lock = threading.Lock()

    @property
    def models(self) -> list[str]:
        return sorted({model for rivals in self._prompts for model in rivals})

    @property
    def prompts(self) -> int:
        return len(self._prompts)

    def deal(self, name: str) -> dict[str, Any]:
        """The voter's next ballot, which is None when none is left, and their progress."""
        voter = " ".join(name.casefold().split())
        if not 0 < len(voter) <= _LONGEST_NAME:
            raise UsageError(f"Give a name of 1 to {_LONGEST_NAME} characters.")
        with self._lock, open_store(self.folder) as store:
            self._withdraw_private(store)
            self._check_current(store)
            offered = {entry.side.reply for rivals in self._prompts for entry in rivals.values()}
            votes = [vote for vote in load_votes(store) if vote.pair <= offered]
            done = {vote.pair for vote in votes if vote.voter == voter}
            pair = self._next_pair(votes, done | self._skipped[voter])
            if again := pair is None and bool(self._skipped.pop(voter)):
                pair = self._next_pair(votes, done)
            return {
                "ballot": pair and _shown(_Ballot(voter, *self.chance.sample(pair, 2)), store),
                "skipped_before": again,
                "voted": len(done),
                "pairs": sum(len(rivals) * (len(rivals) - 1) // 2 for rivals in self._prompts),
            }

    def vote(self, ticket: str, winner: str) -> None:
        """Voting again on a ticket changes the vote."""
        if winner not in (*SCORES, SKIP):
            raise unknown("winner", winner, [*SCORES, SKIP])
        with self._lock:
            ballot = self._ballot_of(ticket)
            a, b, now = ballot.a, ballot.b, datetime.now(UTC).isoformat(timespec="seconds")
            vote = Vote(ballot.voter, a.scenario, a.instance.id, a.side, b.side, winner, now)
            if winner == SKIP:
                self._skipped[ballot.voter].add(vote.pair)
                return
            with open_store(self.folder) as store:
                save_vote(store, vote)

    def _ballot_of(self, ticket: str) -> _Ballot:
        prompt, _, rest = ticket.partition(" ")
        voter = rest.partition(" ")[2]
        entries = [e for rivals in self._prompts for e in rivals.values() if e.prompt == prompt]
        for a, b in permutations(entries, 2):
            if (ballot := _Ballot(voter, a, b)).ticket == ticket:
                return ballot
        raise StaleTicketError("That pair is no longer on offer, so the vote was not counted.")

    def _check_current(self, store: Store) -> None:
        """A run beside the server can replace the replies, and votes on those would be wasted."""
        ways = current_ways(store)
        entries = (entry for rivals in self._prompts for entry in rivals.values())
        if any(ways.get((each.scenario, each.side.model)) != each.asking for each in entries):
            raise UsageError(
                "A later run has replaced these replies. Stop `holist arena serve` and start it "
                "again, then reload this page."
            )

    def _withdraw_private(self, store: Store) -> None:
        """A run beside the server can make data private."""
        private = private_scenarios(store.evaluations())
        self._prompts = [
            rivals
            for rivals in self._prompts
            if next(iter(rivals.values())).scenario not in private
        ]

    def _next_pair(self, votes: list[Vote], seen: set[frozenset[str]]) -> list[Contender] | None:
        """The two models with the fewest votes, on the prompt with the fewest.

        How the votes went plays no part, so the choice cannot bias the ratings.
        """
        met = Counter(frozenset([vote.a.model, vote.b.model]) for vote in votes)
        asked = Counter((vote.scenario, vote.instance_id) for vote in votes)
        meetings = list(combinations(self.models, 2))
        self.chance.shuffle(meetings)
        for meeting in sorted(meetings, key=lambda models: met[frozenset(models)]):
            by_votes = defaultdict(list)
            for a, b in self._pairs(*meeting):
                if frozenset([a.side.reply, b.side.reply]) not in seen:
                    by_votes[asked[a.scenario, a.instance.id]].append([a, b])
            if by_votes:
                return self.chance.choice(by_votes[min(by_votes)])
        return None

    def _pairs(self, a: str, b: str) -> Iterator[tuple[Contender, Contender]]:
        return ((each[a], each[b]) for each in self._prompts if a in each and b in each)


def _shown(ballot: _Ballot, store: Store) -> dict[str, Any]:
    return {
        "ticket": ballot.ticket,
        "scenario": ballot.a.scenario,
        "prompt": _shared_prompt(ballot.a, ballot.b),
        "images": [
            # The connection that the instance came from has closed.
            data_url(replace(image, read=partial(read_image, store.connection, image.digest)))
            for image in ballot.a.instance.images
        ],
        "references": ballot.a.instance.answers,
        "replies": [{"turns": e.turns, "cut_off": e.cut_off} for e in (ballot.a, ballot.b)],
    }


def _shared_prompt(a: Contender, b: Contender) -> list[Turn]:
    """Only what both models were told, since anything else could tell them apart."""

    def shared(field: str) -> str:
        ours, theirs = (getattr(each.adaptation, field) for each in (a, b))
        return ours if ours == theirs else ""

    question = shared("input_prefix") + a.instance.input + shared("input_suffix")
    turns = [
        ("system", shared("system")),
        ("instructions", shared("instructions") or shared("chat_instructions")),
        *as_pairs(a.instance.history),
        ("user", question),
    ]
    numbers = count(1)
    return [(role, numbered(text, numbers).strip()) for role, text in turns if text.strip()]
