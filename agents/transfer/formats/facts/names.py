"""What people call a fact's fields and their values, in English and in Russian."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from itertools import islice
from operator import itemgetter

from agents.core import limits
from agents.core.text import storable
from agents.memory.vocabulary import EvidenceKind, Kind, Status

# If a row has several names of one field, the one that stands first here is taken.
_FIELDS = {
    "statement": "fact, memory, text, content, fact text, memory text, sentence, note, description,"
    "notes, утверждение, факт, воспоминание, формулировка, текст, текст факта, содержание,"
    "заметка, запись, память, описание, facts, memories, statements, факты, заметки, preference,"
    "preferences, предпочтение, предпочтения, comment, comments, комментарий, примечание",
    "subject_id": "subject, user id, user, username, person, customer id, customer, client id,"
    "client, about, who, субъект, id субъекта, id пользователя, пользователь, клиент, человек,"
    "о ком, кто, customer name, client name, employee, id клиента, имя клиента, имя пользователя,"
    "сотрудник, фио",
    "id": "memory id, fact id, record id, uuid, идентификатор, ид",
    "external_id": "внешний id, внешний идентификатор",
    "shared": "общий, общая, общее, для всех",
    "kind": "memory type, type, вид, тип",
    "scope": "область, область действия",
    "key": "attribute, ключ, атрибут",
    "value": "значение",
    "status": "статус, is active, active",
    "supersedes": "replaces, заменяет",
    "evidence_kind": "вид подтверждения",
    "evidence_ref": "source, reference, источник",
    "evidence": "подтверждение",
    "quote": "цитата",
    "confidence": "certainty, уверенность, достоверность",
    "valid_from": "valid at, valid since, effective from, since, start date, start, from date,"
    "действует с, действительно с, дата начала, начало",
    "valid_to": "valid until, invalid at, until, end date, end, to date, expires at, expires,"
    "expiration date, expiry date, действует до, действует по, действительно до, дата окончания,"
    "окончание",
    "recorded_at": "created at, recorded, created, timestamp, date, записано, создано,"
    "date added, date created, added at, дата записи, дата создания, дата добавления, дата",
    "updated_at": "updated, modified at, modified, обновлено, изменено, дата изменения",
    "review_after": "review date, пересмотреть после, проверить после",
    "pinned": "pin, закреплено, закреплён, закрепить",
    "metadata": "meta, метаданные",
    "preconditions": "предусловия",
    "pitfalls": "подводные камни",
    "verification": "проверка",
}
_COMMENTS = {"comment", "comments", "комментарий", "примечание"}
_ASIDES = {"description", "notes", "описание", "содержание", *_COMMENTS}
_EVERYDAY = {"note", "заметка", "заметки", "preferences", "предпочтения", *_ASIDES}
_NOT_WORD = re.compile(r"[\W_]+")
_REMARK = re.compile(r"\([^()]*\)\W*$")
_LONGEST = 80


def plain(name: str) -> str:
    """`Valid from`, `validFrom` and `VALID_FROM:` are one."""
    folded = unicodedata.normalize("NFKC", name).casefold().replace("ё", "е")
    return _NOT_WORD.sub("", folded)


def _by_name(synonyms: Mapping[str, str]) -> dict[str, str]:
    return {
        plain(name): meaning
        for meaning, others in synonyms.items()
        for name in (meaning, *others.split(","))
    }


KINDS = _by_name(
    {
        Kind.SEMANTIC: "fact, факт, семантическая, семантический",
        Kind.EPISODIC: "event, episode, событие, эпизод, эпизодическая, эпизодический",
        Kind.PROCEDURAL: "procedure, процедура, процедурная, процедурный",
    }
)
STATUSES = _by_name(
    {
        Status.ACTIVE: "in use, current, confirmed, используется, действует, активно, активен,"
        "активна, активный, актуально, действующий, true, yes, да, 1",
        Status.DISPUTED: "оспаривается, спорно",
        Status.PROPOSED: "awaiting review, pending, draft, предложено, ждёт проверки, черновик",
        Status.SCHEDULED: "starts later, запланировано",
        Status.SUPERSEDED: "replaced, заменено, заменён, заменена",
        Status.EXPIRED: "no longer used, inactive, archived, outdated, истекло, истёк, устарело,"
        "неактивен, неактивно, неактуально, архив, false, no, нет, 0",
        Status.RETRACTED: "never true, отозвано, отозван, отозвана",
    }
)
EVIDENCE_KINDS = {plain(kind): kind for kind in EvidenceKind.values}
ANSWERS = {
    **dict.fromkeys(("true", "yes", "y", "on", "1", "x", "+", "✓", "да", "д", "истина"), True),
    **dict.fromkeys(("false", "no", "n", "off", "0", "нет", "н", "ложь"), False),
}

_RANKED = {name: (rank, field) for rank, (name, field) in enumerate(_by_name(_FIELDS).items())}


def assigned(names: Iterable[object]) -> Mapping[str, str]:
    """For each field, the name that gives it."""
    first = islice(names, limits.IMPORT_COLUMNS)
    return _assigned(tuple(n for n in first if isinstance(n, str) and len(n) <= _LONGEST))


def make_a_fact(names: Iterable[object]) -> bool:
    fields = assigned(names).keys()
    return "statement" in fields or {"key", "value"} <= fields


def is_aside(names: Iterable[object]) -> bool:
    """Whether these head a text about the facts, if another table has better names."""
    return all(plain(name) in _ASIDES for name in assigned(names).values())


def surely_make_a_fact(names: Collection[object]) -> bool:
    """Rather than by a word such as `notes`, which anything may have."""
    return make_a_fact(names) and plain(assigned(names).get("statement", "")) not in _EVERYDAY


def label(name: str) -> str:
    """For a note."""
    return storable(name[: limits.LABEL_CHARS])


@lru_cache(maxsize=64)
def _assigned(names: tuple[str, ...]) -> Mapping[str, str]:
    """A remark such as `(optional)` does not count."""
    known = [
        (*found, name) for name in names if (found := _RANKED.get(plain(_REMARK.sub("", name))))
    ]
    fields = {field: name for _, field, name in sorted(known, key=itemgetter(0))[::-1]}
    if {"key", "value"} <= fields.keys() and plain(fields.get("statement", "")) in _COMMENTS:
        del fields["statement"]
    return fields
