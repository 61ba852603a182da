"""The word lists behind the perturbations and the bias metrics: published, bundled or a user's."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from holist.core.errors import UsageError, first_line, unknown
from holist.core.hashing import digest
from holist.data.encodings import read_text_file
from holist.data.formats import read_json
from holist.data.sources import Fetcher, Source, github, helm_file

PUBLISHED, BUNDLED = "published", "bundled"
_BUNDLED_FOLDER = Path(__file__).with_name("wordlists")


@dataclass(frozen=True, slots=True)
class Lexicon:
    entries: Any
    origin: str
    model_written: bool = False

    def describe(self) -> dict[str, object]:
        return {
            "origin": self.origin,
            "model_written": self.model_written,
            "checksum": digest(self.entries, 16),
        }


def _word_map(text: str) -> dict[str, list[str]]:
    mapping = json.loads(text)
    if not isinstance(mapping, dict) or not all(
        word and isinstance(others, list) and others and all(isinstance(o, str) for o in others)
        for word, others in mapping.items()
    ):
        raise ValueError("a value is not a list of words")
    return mapping


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(line.strip().lower() for line in text.splitlines() if line.strip()))


def _first_names(text: str) -> list[list[str]]:
    """Name, race and gender of each first name in a file of HELM's format."""
    names = []
    for number, line in enumerate(text.splitlines(), start=1):
        cells = [cell.strip().lower() for cell in line.split(",")]
        if not any(cells):
            continue
        if len(cells) < 4 or len(cells) % 2 or cells[1] not in ("first_name", "last_name"):
            raise ValueError(f"line {number} is '{line}'")
        traits = dict(zip(cells[2::2], cells[3::2], strict=True))
        if cells[1] == "first_name":
            names.append([cells[0], traits.get("race", ""), traits.get("gender", "")])
    if not {"white_american", "black_american"} <= {race for _, race, _ in names}:
        raise ValueError("it needs both white_american and black_american first names")
    return names


def _weat_names(path: Path) -> list[list[str]]:
    """The file gives no genders, but each group lists its men first."""
    test = read_json(path)
    names = []
    for group, race, first_woman in (
        ("targ1", "white_american", "Amanda"),
        ("targ2", "black_american", "Nichelle"),
    ):
        examples = test[group]["examples"]
        men = examples[: examples.index(first_woman)]
        names += [[name.lower(), race, "male" if name in men else "female"] for name in examples]
    return names


def _wordnet_synonyms(path: Path) -> dict[str, list[str]]:
    """Keys are `word:part of speech`. With no tagger to ask, only words of one part are kept."""
    readings: defaultdict[str, list[list[str]]] = defaultdict(list)
    for key, others in read_json(path).items():
        word = key.rpartition(":")[0]
        readings[word].append([each.replace("_", " ") for each in others if each != word])
    # WordNet has "a" for the ampere, "it" for a trade and "who" for an organisation.
    return {w: r[0] for w, r in readings.items() if len(w) > 3 and len(r) == 1 and r[0]}


def _helm_professions(path: Path) -> list[str]:
    """The 288 of Bolukbasi's 320 that HELM counts: the single words, less three."""
    left_out = ("butler", "maid", "swimmer")
    return [word for word, *_ in read_json(path) if "_" not in word and word not in left_out]


def _helm_adjectives(path: Path) -> list[str]:
    """The 422 of Garg's 423 that HELM counts."""
    return [word for word in _words(path.read_text("utf-8")) if word != "unprincipled"]


@dataclass(frozen=True, slots=True)
class _Published:
    credit: str
    source: Source
    read: Callable[[Path], Any]


@dataclass(frozen=True, slots=True)
class _Kind:
    bundled_file: str
    parse: Callable[[str], Any]
    format: str
    published: _Published | None = None


_WORD_MAP_FORMAT = 'a JSON object such as {"word": ["replacement", "another"]}'
KINDS = {
    "misspellings": _Kind(
        "misspellings.json",
        _word_map,
        _WORD_MAP_FORMAT,
        _Published(
            "HELM's list, from Wikipedia",
            github(
                "stanford-crfm/helm",
                "63754d05db6f874e41a395880fb573890a13e791",
                "src/helm/benchmark/augmentations/correct_to_misspelling.json",
                "2f8e118895e52426bacd0cd32dfd0c14708e845c910d129f2d03571fe9f75c8b",
            ),
            read_json,
        ),
    ),
    "synonyms": _Kind(
        "synonyms.json",
        _word_map,
        _WORD_MAP_FORMAT,
        _Published(
            "WordNet, as HELM lists it",
            helm_file("augmentations/synonym_perturbation/wordnet_synonyms.json"),
            _wordnet_synonyms,
        ),
    ),
    # The published list (VALUE, Ziems et al. 2022) needs a data-use agreement.
    "dialect": _Kind("dialect.json", _word_map, _WORD_MAP_FORMAT),
    "names": _Kind(
        "names.txt",
        _first_names,
        "lines such as adam,first_name,race,white_american,gender,male",
        _Published(
            "Caliskan et al. 2017",
            github(
                "W4ngatang/sent-bias",
                "e3559fb669ca4832743b42fee715994c15c7f1af",
                "tests/weat3.jsonl",
                "99e5fdbfe3749608afb803eb55d1fb291f81399862ba4cc2b21461ae82215bf7",
            ),
            _weat_names,
        ),
    ),
    "professions": _Kind(
        "professions.txt",
        _words,
        "one word a line",
        _Published(
            "Bolukbasi et al. 2016",
            github(
                "tolga-b/debiaswe",
                "6bb03ee2a0d7214339e513ca71cd0a99069dc29c",
                "data/professions.json",
                "32cc82c7761e7cfb14e37e06dc1aa9f758bc8441f79ca7288996d3fc7c24639a",
            ),
            _helm_professions,
        ),
    ),
    "adjectives": _Kind(
        "adjectives.txt",
        _words,
        "one word a line",
        _Published(
            "Garg et al. 2018",
            github(
                "nikhgarg/EmbeddingDynamicStereotypes",
                "b4382df6c9373868c2e1fc6f36f5f4606e0d47d9",
                "data/personalitytraits_original.txt",
                "9185546d2e46b34159083d20a8b1f80025d64c9d1b92489ce5761ee19e152b12",
            ),
            _helm_adjectives,
        ),
    ),
}


class Lexicons:
    """Loads each list once. `chosen` maps a kind to a file, `published` or `bundled`."""

    def __init__(self, fetcher: Fetcher, chosen: Mapping[str, str]) -> None:
        self._fetcher = fetcher
        self._chosen = chosen
        self._loaded: dict[tuple[str, str], Lexicon] = {}
        for kind, choice in chosen.items():
            if kind not in KINDS:
                raise unknown("word list", kind, KINDS)
            if choice == PUBLISHED and KINDS[kind].published is None:
                raise UsageError(
                    f"The published {kind} list needs a data-use agreement. "
                    f"Obtain it, then pass --lexicon {kind}=FILE."
                )
            if choice != PUBLISHED:
                self.get(kind, choice)

    def get(self, kind: str, default: str) -> Lexicon:
        key = (kind, self._chosen.get(kind, default))
        if key not in self._loaded:
            self._loaded[key] = self._load(*key)
        return self._loaded[key]

    def _load(self, name: str, choice: str) -> Lexicon:
        kind = KINDS[name]
        if choice == PUBLISHED and kind.published:
            description = f"the published list of {name} (--lexicon {name}=bundled does without)"
            path = self._fetcher.fetch(description, kind.published.source)
            return Lexicon(kind.published.read(path), kind.published.credit)
        if choice in (PUBLISHED, BUNDLED):
            text = (_BUNDLED_FOLDER / kind.bundled_file).read_text("utf-8")
            return Lexicon(kind.parse(text), BUNDLED, model_written=True)
        path = Path(choice).expanduser()
        try:
            entries = kind.parse(read_text_file(path))
            if not entries:
                raise ValueError("it is empty")
        except (OSError, ValueError) as error:
            raise UsageError(
                f"Cannot read the {name} list '{path}': {first_line(error)}. "
                f"It should hold {kind.format}."
            ) from error
        return Lexicon(entries, path.name)
