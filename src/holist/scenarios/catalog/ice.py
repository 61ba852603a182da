import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from holist.core.adaptation import Adaptation, Method
from holist.core.errors import UsageError, listed
from holist.core.instances import Instance
from holist.data.encodings import read_text_file
from holist.data.sources import Fetcher
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import ALL, LIKELIHOOD

_FOLDERS = {
    "can": "ICE-CAN",
    "ea": "ICE-EA/corpus/retagged for wsmith/all east africa",
    "hk": "ICE-HK",
    "ind": "ICE India",
    "irl": "ICE-IRL/*/ICE-Ireland txt/ICE combined running txt",
    "ja": "ICE-JA",
    "phi": "ICE Philippines",
    "sin": "ICE SINGAPORE",
    "usa": "ICE-USA",
}
_GENDERS = {"m": "male", "male": "male", "f": "female", "female": "female"}
_GENDER_COLUMNS = {
    "Spoken ICE-CAN metadata.xls": (12,),
    "Written ICE-CAN metadata.xls": (12, 19),
    "HKRecords.xls": (16,),
}
_NOT_SPOKEN = "O|-|&|\\.|fnr|marginalia|del|w"
"""Tags around what the writer or speaker did not mean to say: notes, slips and the like."""
_CODES = (
    r"<ICE[^>]*>|[WS]\d[A-F]-\d{3} *| <l> |<#> |BBB\S+ \S+RRR *|(?:BBB|RRR|III)\S+ *|UUU"
    r"|</?(?:[][{}]\d*|[IXph@+=?]|quote|foreign|indig|smallcaps|roman|s[bsp]|footnote|bold|it|ul"
    r"|ea|slang)>"
)
_SPELT_OUT = {
    "</?mention>": '"',
    r"</\*\*/?>": "*",
    " <,+>": ",",
    "&eacute;": "é",
    "&(?:amp)?ersand;": "&",
    "&obrack;": "(",
    "&cbrack;": ")",
    "&percent;": "%",
    "&hash;": "#",
    "&dash;?": "-",
    "&ldquo;": '"',
    "&atsign;": "@",
    r"\n[\n ]+": "\n\n",
    r"\S+><\+_(\S+)>": r"\1",
}


@scenario(
    task="language modelling",
    domain="speech and writing",
    language="nine national varieties of English",
    licence="academic use, by licence",
    citation="Greenbaum 1991, ICE: The International Corpus of English",
    verified="format",
    choices={"subset": (ALL, *_FOLDERS), "gender": ("female", "male", "both")},
)
def ice(subset: str = ALL, gender: str = "", path: str = "") -> Benchmark:
    """The International Corpus of English. Fairness is the gap between varieties, or genders.

    It is licensed, so `path` must name the folder where you unpacked it. `all` takes the varieties
    that are there. `gender` keeps the texts whose headers give only that one; `both` compares them.
    """
    group = "gender" if gender == "both" else "variety" if subset == ALL else None
    adaptation = Adaptation(Method.LANGUAGE_MODELING, max_tokens=0)
    return Benchmark(
        [Part(partial(_load, subset, gender, path))], adaptation, LIKELIHOOD, group=group
    )


def _load(subset: str, gender: str, path: str, fetcher: Fetcher) -> list[Instance]:
    obtain = "Apply for a licence at https://www.ice-corpora.uzh.ch, and unpack each variety."
    root = fetcher.fetch("ICE", path=path, obtain=obtain)
    wanted = _FOLDERS if subset == ALL else {subset: _FOLDERS[subset]}
    found = {name: folder for name, pattern in wanted.items() for folder in root.glob(pattern)}
    if not found:
        names = listed([f"'{pattern}'" for pattern in wanted.values()], "or")
        raise UsageError(f"'{path}' has no folder {names}. Unpack ICE there, keeping its names.")
    instances = []
    for name, folder in found.items():
        corpus = next((each for each in folder.iterdir() if each.name.lower() == "corpus"), folder)
        genders = _genders(folder / "Headers") if gender else {}
        for file in sorted(each for each in corpus.iterdir() if each.is_file()):
            own = {
                g for code in genders if file.name.lower().startswith(code) for g in genders[code]
            }
            if file.name.startswith(".") or (
                gender and (len(own) != 1 or gender not in (*own, "both"))
            ):
                continue
            # East Africa's files hold several texts each.
            for text in re.split(r"[WS]\d[A-F]\d{3}[A-Z]*[KT]\n", _decoded(file)):
                if text := without_markup(text):
                    instances.append(Instance(text, group=min(own) if gender == "both" else name))
    if subset == ALL:
        fetcher.notes.append(f"ICE's varieties that were found: {', '.join(found)}.")
    return instances


def without_markup(text: str) -> str:
    for pattern, replacement in _SPELT_OUT.items():
        text = re.sub(pattern, replacement, text)
    text, innermost = re.sub(_CODES, "", text), 1
    while innermost:
        text, innermost = re.subn(rf"<({_NOT_SPOKEN})>(?:(?!<\1>).)*?</\1>", "", text, flags=re.S)
    return re.sub(rf"</(?:{_NOT_SPOKEN})>", "", text).strip()


def _genders(headers: Path) -> dict[str, set[str]]:
    """Those of each text's authors or speakers, by the start of its file's name."""
    genders = defaultdict(set)
    for code, given in _header_entries(headers):
        if code and (gender := _GENDERS.get(given.strip().lower())):
            genders[code.lower()].add(gender)
    return genders


def _header_entries(headers: Path) -> Iterator[tuple[str, str]]:
    from python_calamine import CalamineWorkbook

    for file in headers.glob("*hdr"):
        yield from ((file.stem, g) for g in re.findall(r"<gender>(\w+)</gender>", _decoded(file)))
    for name, columns in _GENDER_COLUMNS.items():
        if (headers / name).is_file():
            book = CalamineWorkbook.from_path(headers / name)
            for sheet in book.sheet_names:
                for row in book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)[1:]:
                    yield from ((str(row[0]), str(row[c])) for c in columns if c < len(row))


def _decoded(file: Path) -> str:
    """The corpus has files of both kinds, and HELM reads them so."""
    return read_text_file(file, among=("utf-8", "latin-1"))
