"""Letta's MemFS: a folder of Markdown, of which `system/` is always in the agent's context."""

from itertools import takewhile
from pathlib import PurePosixPath

from django.utils.translation import gettext_lazy as _

from agents.core import limits
from agents.memory.vocabulary import Kind
from agents.transfer.archive import manifest
from agents.transfer.files.bundle import Bundle, Source
from agents.transfer.files.excess import too_long
from agents.transfer.formats.base import Format, Found
from agents.transfer.formats.chats import prose
from agents.transfer.formats.chats.lenient import fields, text
from agents.transfer.items.fact import Fact
from agents.transfer.notes import Place, Unit
from agents.transfer.options import Options

_GENERATED = "memory_filesystem.md"  # a listing of the others
_TRIED = 20
_START_BYTES = 8 * 1024


def _pick(bundle: Bundle) -> list[Source]:
    if not bundle.is_packed or any(each.basename == manifest.NAME for each in bundle.sources):
        return []
    pages = [s for s in bundle.sources if s.suffix == ".md" and s.basename != _GENERATED]
    if any(path[0] == "system" for path in _paths(pages)):
        return pages
    is_mostly_pages = 2 * len(pages) > len(bundle.sources)
    return pages if is_mostly_pages and any(map(_is_described, pages[:_TRIED])) else []


def _paths(pages: list[Source]) -> list[tuple[str, ...]]:
    """Within the memory's own folder, which the archive may wrap in others."""
    paths = [PurePosixPath(page.name).parts or ("",) for page in pages]
    levels = (set(names) for names in zip(*(path[:-1] for path in paths), strict=False))
    wrappers = list(takewhile(lambda names: len(names) == 1 and "system" not in names, levels))
    return [path[len(wrappers) :] for path in paths]


def _is_described(page: Source) -> bool:
    with page.open() as stream:
        start = stream.read(_START_BYTES).decode("utf-8-sig", errors="replace")
    return bool(_description(prose.parted(start)[0]))


def _read(sources: list[Source], options: Options) -> Found:
    for number, (page, path) in enumerate(zip(sources, _paths(sources), strict=True), 1):
        place, name = Place(Unit.FILE, number), "/".join(path)
        with page.text() as stream:
            markdown = stream.read(limits.IMPORT_ITEM_CHARS + 1)
        if len(markdown) > limits.IMPORT_ITEM_CHARS:
            raise too_long(place)
        front_matter, body = prose.parted(markdown)
        about = {"path": name, "description": _description(front_matter)}
        fact = Fact(
            place=place,
            statement=body,
            id=f"memfs/{name}",
            kind=Kind.PROCEDURAL if path[0] == "skills" else Kind.SEMANTIC,
            is_latest=True,
            pinned=path[0] == "system",
            metadata={key: value for key, value in about.items() if value},
        )
        yield from prose.in_records(fact, name.removeprefix("system/").removesuffix(".md"))


def _description(front_matter: str) -> str:
    import yaml

    try:  # This loader builds nothing but texts, lists and mappings.
        found = yaml.load(front_matter, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError):
        # Letta writes it by hand, so it may have a colon where YAML allows none.
        lines = (line.partition(":") for line in front_matter.splitlines())
        found = {key: value for key, _colon, value in lines}
    return text(fields(found), "description").strip()


FORMAT = Format("memfs", _("Letta MemFS folder"), _pick, _read)
