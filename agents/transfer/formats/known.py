"""The formats that can be imported, and which of them a file is in."""

from functools import cache

from django.utils.translation import gettext_noop

from agents.transfer.archive import reading as archive
from agents.transfer.files import decoding, jsons
from agents.transfer.files.bundle import Bundle, Source
from agents.transfer.formats.base import Format, Found
from agents.transfer.formats.chats import chatgpt, claude, letta, memfs, openai_log, pydantic_log
from agents.transfer.formats.facts.known import fact_formats
from agents.transfer.formats.langgraph import dump, sqlite
from agents.transfer.markdown import reading as markdown
from agents.transfer.notes import Note, Unreadable
from agents.transfer.options import Options

_OTHER_FILE = gettext_noop("This file in the archive holds nothing that can be imported.")
_OTHER_FORMAT = gettext_noop("This is none of the formats that can be imported.")
_OTHER_JSON = gettext_noop(
    "This JSON is no known export, and its records have neither a “statement”, as facts do, nor a "
    "“role” and a “content”, as messages do."
)


@cache
def formats() -> dict[str, Format]:
    """The first that recognises a file reads it, so the ones that take anything come last."""
    ours: list[Format] = [archive.FORMAT, markdown.FORMAT]

    langgraph: list[Format] = [sqlite.FORMAT, dump.FORMAT]

    conversations = [
        each.FORMAT for each in (chatgpt, claude, letta, pydantic_log, openai_log, memfs)
    ]

    facts = fact_formats()

    return {each.name: each for each in (*ours, *langgraph, *conversations, *facts)}


def detect(bundle: Bundle, options: Options) -> tuple[Format, list[Source]]:
    if not any(source.head.strip() for source in bundle.sources):
        raise Unreadable("empty", gettext_noop("The file is empty."))
    try:
        if bundle.inner_zips and not _is_an_export(bundle):
            bundle.open_inner_zips()
        if named := formats().get(options.format):
            return named, named.pick(bundle) or bundle.sources
        for each in formats().values():
            if sources := each.pick(bundle):
                return each, sources
    except UnicodeError:
        raise decoding.undecodable() from None
    if len(bundle.sources) == 1 and not (only := bundle.sources[0]).start and 0 not in only.head:
        raise decoding.undecodable()
    is_json = len(bundle.sources) == 1 and jsons.looks_like_json(bundle.sources[0])
    raise Unreadable("unknown_format", _OTHER_JSON if is_json else _OTHER_FORMAT, option="format")


def _is_an_export(bundle: Bundle) -> bool:
    """Then a ZIP in it is an attachment. Otherwise the export may be in that ZIP."""
    return any(each.FORMAT.pick(bundle) for each in (archive, markdown, chatgpt, claude, memfs))


def read(bundle: Bundle, format: Format, sources: list[Source], options: Options) -> Found:
    try:
        yield from format.read(sources, options)
    except UnicodeError:
        raise decoding.undecodable() from None
    taken = {id(source) for source in sources}
    if id(bundle.whole) not in taken:
        for source in bundle.sources:
            if id(source) not in taken:
                yield Note("other_file", _OTHER_FILE, value=source.name)
