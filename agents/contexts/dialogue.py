"""Puts a conversation in an order that a chat API accepts, and finds the request in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from agents.checkpoints.redaction import ERASED_TOOL
from agents.contexts import chat, fence
from agents.contexts.asking import Ask
from agents.contexts.chat import Call, Said
from agents.contexts.history import Heard, History
from agents.contexts.lines import EMPTY, FED_BACK, NO_RESULT, WITHHELD, Line
from agents.contexts.meter import Meter
from agents.contexts.standing import Source
from agents.contexts.vocabulary import Mark, Reason
from agents.core.errors import Invalid
from agents.threads.models import SPOKEN, Speaker

Step = list[Line]  # a message, and after it the result of each of its calls
Turn = list[Step]
_ADDRESS_TOKENS = 60


@dataclass(frozen=True)
class Dialogue:
    turns: list[Turn]  # oldest first
    request: Line
    following: list[Step]  # what the agent has done about the request so far
    unfit: list[tuple[Line, str]]  # what no context can hold, and why


def arrange(history: History, sources: Sequence[Source], ask: Ask, meter: Meter) -> Dialogue:
    unfit: list[tuple[Line, str]] = []
    lines = list(_lines(history.heard, sources, ask, unfit))
    steps = _shortened(_paired(lines, unfit), ask, meter)
    turns: list[Turn] = []
    for step in steps:
        if not turns or step[0].said.role == Speaker.USER:
            turns.append([])
        turns[-1].append(step)
    if turns and not history.is_whole and turns[0][0][0].said.role != Speaker.USER:
        unfit += [(line, Reason.BUDGET) for step in turns.pop(0) for line in step]
    if turns and _is_request(turns[-1], ask.query):
        [request], *following = turns.pop()
        return Dialogue(turns, _in_full(request, ask), following, unfit)
    if not ask.query.strip():
        raise Invalid("Give a query, or a conversation with a message of the user.", field="query")
    request = Line(said=Said(role=Speaker.USER, text=ask.query), source=Source())
    return Dialogue(turns, request, [], unfit)


def _is_request(turn: Turn, query: str) -> bool:
    """Whether the turn begins with the query. Once answered, the same words are a new request."""
    first, last = turn[0][0], turn[-1][0]
    if first.said.role != Speaker.USER or not query.strip():
        return first.said.role == Speaker.USER
    is_open = last is first or bool(last.said.calls)
    return is_open and (first.whole or first.said).text.strip() == query.strip()


def _in_full(request: Line, ask: Ask) -> Line:
    """What the caller asks in its own words reaches the model, with a note if need be."""
    is_own = bool(ask.query.strip()) or (request.is_given and not request.source.name)
    if request.whole and request.whole != request.said and (is_own or not request.source.withheld):
        changed = request.source.name in ask.erased_ids
        return replace(request, said=request.whole, changed=changed, marks=())
    return request


def _lines(
    heard: Sequence[Heard], sources: Sequence[Source], ask: Ask, unfit: list[tuple[Line, str]]
) -> Iterator[Line]:
    read = [chat.read(one.message) for one in heard]
    last_asked = next((p[-1] for p in reversed(read) if p[-1].role == Speaker.USER), None)
    for position, (one, source, parts) in enumerate(zip(heard, sources, read, strict=True)):
        for said in parts:
            is_split = len(parts) > 1 or said.role != one.message.role
            line = Line(
                said=said,
                source=source,
                position=position,
                is_given=ask.messages is not None,
                changed=is_split or one.message.id in ask.erased_ids,
                whole=said,
            )
            text = fence.without_fences(said.text)
            has_more = line.is_result or said.calls or said.media or said.unseen
            if said is last_asked and not (text.strip() or has_more):
                # Without it, the request before it would be carried out again.
                text = FED_BACK if said.text.strip() else EMPTY
                if text == EMPTY:
                    line = replace(line, whole=replace(said, text=EMPTY))
            if said.role not in (*SPOKEN, Speaker.TOOL):
                unfit.append((line, Reason.SYSTEM_MESSAGE))
            elif not (text.strip() or has_more):
                unfit.append((line, Reason.FED_BACK if said.text.strip() else Reason.EMPTY))
            elif source.withheld:
                yield _withheld(line)
            elif line.is_result and not (text.strip() or said.unseen):
                yield line.saying(FED_BACK if said.text.strip() else "")
            else:
                yield line if text == said.text else line.saying(text)


def _withheld(line: Line) -> Line:
    """Its calls keep their ids, or their results would have to go too."""
    calls = [Call(call.id, ERASED_TOOL, "{}") for call in line.said.calls]
    said = replace(line.said, text=WITHHELD, media=(), unseen=0, calls=calls)
    whole = None if line.is_result else line.whole
    return replace(line, said=said, changed=True, marks=[Mark.WITHHELD], whole=whole)


def _paired(lines: Sequence[Line], unfit: list[tuple[Line, str]]) -> list[Step]:
    """A result belongs to the latest call with its id that has none yet, however late it came."""
    heads: list[tuple[Line, list[Line | None]]] = []
    waiting: dict[str, list[tuple[list[Line | None], int]]] = {}
    for line in lines:
        if not line.is_result:
            results: list[Line | None] = [None] * len(line.said.calls)
            heads.append((line, results))
            for index, call in reversed(list(enumerate(line.said.calls))):
                waiting.setdefault(call.id, []).append((results, index))
        elif places := waiting.get(line.said.call_id):
            results, index = places.pop()
            results[index] = line
        else:
            unfit.append((line, Reason.ORPHAN_RESULT))
    taken: set[str] = set()
    spare = (id for number in count(1) if (id := f"call_{number}") not in waiting)
    return [_step(head, results, taken, spare) for head, results in heads]


def _step(head: Line, results: list[Line | None], taken: set[str], spare: Iterator[str]) -> Step:
    """Some models give every call the same id, or none, and some APIs refuse that."""
    calls, answers = [], []
    for call, result in zip(head.said.calls, results, strict=True):
        id = call.id if call.id and call.id not in taken else next(spare)
        taken.add(id)
        calls.append(replace(call, id=id))
        if result is None:
            stand_in = Said(role=Speaker.TOOL, text=NO_RESULT, call_id=id)
            answers.append(Line(said=stand_in, source=Source(), changed=True, is_made=True))
        else:
            changed = result.changed or id != call.id
            answers.append(replace(result, said=replace(result.said, call_id=id), changed=changed))
    if calls:
        head = replace(
            head,
            said=replace(head.said, calls=calls),
            changed=head.changed or calls != list(head.said.calls),
            marks=[*head.marks, *[Mark.UNANSWERED] * (None in results)],
        )
    return [head, *answers]


def _shortened(steps: list[Step], ask: Ask, meter: Meter) -> list[Step]:
    """As `keep_tool_results` and `tool_result_tokens` say."""
    keep, most = ask.settings.keep_tool_results, ask.settings.tool_result_tokens
    places = [(step, n) for step in steps for n in range(1, len(step)) if step[n].whole]
    for age, (step, n) in enumerate(reversed(places)):
        if keep is not None and age >= keep:
            step[n] = step[n].cleared()
        elif most is not None and meter.text(step[n].said.text) > most:
            step[n] = step[n].excerpt(meter, max(most - _ADDRESS_TOKENS, most // 2))
    return steps
