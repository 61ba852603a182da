"""`--language` for a data file: one language, a pair as in `de:en`, or a column of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from holist.core.adaptation import Adaptation, Expects
from holist.core.errors import UsageError
from holist.core.instances import Instance
from holist.core.streams import mapped, stored
from holist.data.tables.table import Table, name_key
from holist.scenarios.base import Benchmark
from holist.scenarios.files.cells import text_of
from holist.scenarios.files.spec import Layout
from holist.text.languages import ENGLISH, NAMES, language_code, language_name, unless_english

_EXTRA_TOKENS = 2
"""Most tokenizers need far more tokens for the same words in another language."""


def grouped_by_language(table: Table, layout: Layout) -> Layout:
    """A column of languages gives the groups too, unless `--group` names others."""
    return replace(layout, group=layout.group or _column(table, layout))


def with_languages(
    table: Table, layout: Layout, instances: Sequence[Instance]
) -> Sequence[Instance]:
    if not layout.language:
        return instances
    if column := _column(table, layout):
        codes = stored(_codes_in(table, column))
    else:
        codes = [language_code(layout.language.partition(":")[0])] * len(instances)
    return mapped(lambda each, code: replace(each, language=unless_english(code)), instances, codes)


def in_languages(benchmark: Benchmark, layout: Layout, instances: Sequence[Instance]) -> Benchmark:
    languages = tuple(sorted({instance.language or ENGLISH for instance in instances}))
    _, differs, replies = (layout.language or "").partition(":")
    reply_language = language_code(replies) if differs else ""
    adaptation = benchmark.adaptation
    if reply_language or languages != (ENGLISH,):
        only = reply_language or (languages[0] if len(languages) == 1 else "")
        adaptation = _answering_in(adaptation, only)
    return replace(
        benchmark, adaptation=adaptation, languages=languages, reply_language=reply_language
    )


def _answering_in(adaptation: Adaptation, code: str) -> Adaptation:
    """Our instructions are English, and a chat model would otherwise follow suit."""
    if adaptation.expects in (Expects.LETTER, Expects.LABEL):
        return adaptation
    sentence = adaptation.chat_instructions
    if sentence and adaptation.expects not in (Expects.NUMBER, Expects.RECORD):
        sentence += f" Write in {language_name(code) if code else 'the same language'}."
    return replace(
        adaptation,
        chat_instructions=sentence,
        max_tokens=adaptation.max_tokens * _EXTRA_TOKENS,
        chat_max_tokens=adaptation.chat_max_tokens * _EXTRA_TOKENS,
    )


def _column(table: Table, layout: Layout) -> str | None:
    """A known code wins, since `id` is Indonesian as well as a common column."""
    wanted = (layout.language or "").partition(":")[0]
    if not wanted or wanted in NAMES:
        return None
    if name_key(wanted) not in map(name_key, table.columns):
        try:
            language_code(wanted)
        except UsageError as error:
            raise UsageError(f"{error} Or name a column. {table.list_columns()}") from error
        return None
    return table.column(wanted, "--language")


def _codes_in(table: Table, column: str) -> Iterator[str]:
    for row in table.rows:
        try:
            yield language_code(text_of(row.cells.get(column, "")))
        except UsageError as error:
            raise table.error(row, str(error)) from error
