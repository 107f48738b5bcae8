"""Has the model answer a case from an arm's context, with the sources that it asks for.

No call goes over the run's budget. If what it reads does not fit beside the context, the context is
made again with less room, as an agent's would be.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from django.utils.translation import gettext_noop

from agents.access.actor import Actor
from agents.consolidation.model.calling import Request
from agents.contexts.meter import Chat, Meter
from agents.contexts.vocabulary import ItemType, Section
from agents.core import limits
from agents.evaluation.answers import protocol
from agents.evaluation.answers.asking import Asker, NoReply
from agents.evaluation.answers.protocol import Move
from agents.evaluation.answers.reply import Read
from agents.evaluation.answers.sources import Sources
from agents.evaluation.metrics import Measures, Metric
from agents.evaluation.running.arms import Given
from agents.evaluation.running.shown import Piece
from agents.evaluation.suite import Case
from agents.inference.chat import Turn
from agents.inference.errors import Trouble

_NO_CONTEXT = gettext_noop("No context could be made, so the LLM was not asked.")
_EMPTY = gettext_noop("The LLM's reply was empty.")
_REFUSED = gettext_noop("The LLM's endpoint refused this request. It may be too long.")
_FAILED = gettext_noop("The LLM's endpoint failed on this request, though it answers others.")

_NO_SUCH_SOURCE = "That source can't be read."
_GO_ON = "Now answer the user's request, or READ again."
_CONCLUDE = "Now answer the user's request. You can't READ again."
_SMALL_PAGE_TOKENS = 250  # what a share of a small budget is raised to


@dataclass(frozen=True)
class Answer:
    given: Given  # all that the model had when it last replied
    move: Move | None = None
    problem: str = ""  # why there is no `move`
    reads: list[Read] = field(default_factory=list)
    costs: Measures = field(default_factory=dict)


def answer(
    agent: Actor, case: Case, given: Given, budget: int, within: Callable[[int], Given]
) -> Answer:
    """`within` makes the arm's context for a smaller budget."""
    if not given.messages:
        return Answer(given, problem=_NO_CONTEXT)
    included = given.kept["included"]
    cited = {entry.get("thread_id") for entry in included}
    shown = {entry["id"] for entry in included if entry["type"] == ItemType.TASK}
    prompt = _Prompt(Sources(agent, case, cited, shown), given, Meter("auto", budget), within)
    asker = Asker(agent.workspace_id)
    try:
        while text := asker.ask(_request(prompt.given.messages)).text:
            move = protocol.move_in(text, case)
            if move.address is None or move.acts or not prompt.fetch(move.address):
                costs = {
                    Metric.ANSWER_MS: 1000 * asker.seconds,
                    Metric.ANSWER_TOKENS: asker.tokens,
                    Metric.READS: sum(read.is_given for read in prompt.reads),
                }
                return Answer(prompt.given, move, reads=prompt.reads, costs=costs)
        problem = _EMPTY
    except NoReply as failure:
        problem = _REFUSED if failure.trouble == Trouble.TEXT_REFUSED else _FAILED
    return Answer(prompt.given, problem=problem, reads=prompt.reads)


def _request(messages: list[Chat]) -> Request:
    """Few chat templates show a message's `name`, so it goes before the text."""
    turns = [
        Turn(m["role"], f"{m['name']}: {m['content']}" if "name" in m else m["content"])
        for m in messages
    ]
    return Request(turns, limits.EVALUATION_REPLY_TOKENS, temperature=0)


class _Prompt:
    """A context, and after it each request to read with what came of it."""

    def __init__(
        self, sources: Sources, context: Given, meter: Meter, within: Callable[[int], Given]
    ) -> None:
        self._sources, self._context, self._meter, self._within = sources, context, meter, within
        self._costs = context.costs
        self._allowed = max(meter.room // 2, meter.room - context.kept["tokens"])
        self._messages: list[Chat] = []
        self._pieces: list[Piece] = []
        self.reads: list[Read] = []

    def fetch(self, address: str) -> bool:
        """False if the model has had its last turn."""
        turns_left = limits.EVALUATION_READS - len(self.reads)
        if not turns_left:
            return False
        asked, closing = f"READ {address}", _GO_ON if turns_left > 1 else _CONCLUDE
        left = self._allowed - self._tokens(self._messages)
        share = min(left, max(left // turns_left, _SMALL_PAGE_TOKENS))
        room = share - self._tokens(_exchange(asked, "", _CONCLUDE))
        page = self._sources.page(address, self._meter, room)
        exchange = _exchange(asked, page.text if page else _NO_SUCH_SOURCE, closing)
        has_room = self._make_room([*self._messages, *exchange])
        self.reads.append(Read(address, is_given=bool(page and has_room)))
        if has_room:
            self._messages += exchange
            self._pieces += page.pieces if page else []
        return has_room

    @property
    def given(self) -> Given:
        """The reads count as what the agent has done about the request so far."""
        kept, tokens = self._context.kept, self._tokens(self._messages)
        origin = {"section": Section.REQUEST, "message_id": None, "changed": False}
        kept = kept | {
            "messages": kept["messages"] + self._messages,
            "origins": kept["origins"] + [origin] * len(self._messages),
            "sections": [
                one | {"tokens": one["tokens"] + tokens} if one["name"] == Section.REQUEST else one
                for one in kept["sections"]
            ],
            "tokens": kept["tokens"] + tokens,
        }
        pieces = self._context.pieces + self._pieces
        return replace(self._context, kept=kept, pieces=pieces, costs=self._costs)

    def _make_room(self, messages: list[Chat]) -> bool:
        room = self._meter.room - self._tokens(messages)
        if self._context.kept["tokens"] <= room:
            return True
        if (smaller := self._within(room)).messages:
            self._context = smaller
        return bool(smaller.messages)

    def _tokens(self, messages: list[Chat]) -> int:
        return sum(map(self._meter.message, messages))


def _exchange(asked: str, got: str, closing: str) -> list[Chat]:
    return [
        {"role": "assistant", "content": asked},
        {"role": "user", "content": f"{got}\n\n{closing}"},
    ]
