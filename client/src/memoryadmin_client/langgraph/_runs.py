"""The runs that use a saver: the thread as each found it, and the steps it has yet to save."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition

from memoryadmin_client.langgraph._config import Place, Seen, View

_RUNS = 20_000
_WAIT_SECONDS = 10
_ROUNDS = 3


class Runs:
    def __init__(self) -> None:
        self._changed = Condition()
        self._views: OrderedDict[tuple[str, int | None], tuple[View, object]] = OrderedDict()
        # By thread: saves under way, and (view, checkpoint) for writes that are ahead of theirs.
        self._awaited: dict[str, set[object]] = {}

    def begin(self, place: Place, view: View) -> None:
        with self._changed:
            for key in (place.run, id(place.family)):
                self._views.pop((place.thread, key), None)
                # Holding the family keeps its id from being another object's.
                self._views[place.thread, key] = view, place.family
            while len(self._views) > _RUNS:
                self._views.popitem(last=False)

    def view_for(self, place: Place) -> View:
        key = id(place.family) if place.namespace else place.run
        if place.run and (found := self._views.get((place.thread, key))):
            return found[0]
        if isinstance(seen := place.checkpoint, Seen) and place.expected_latest is not None:
            return seen.view
        return View(None)

    @contextmanager
    def saving(self, place: Place, checkpoint_id: str | None) -> Iterator[None]:
        """Around the saving of a checkpoint or, with no id, of writes."""
        view, call = self.view_for(place), object()
        is_tracked = bool(place.run and not place.namespace and view.claim)
        with self._changed:
            awaited = self._awaited.setdefault(place.thread, set())
            awaited.add(call)
            # A checkpoint that was read is stored, and carries its mark.
            is_ahead = not isinstance(place.checkpoint, Seen) and place.checkpoint not in view.saved
            if is_tracked and not checkpoint_id and is_ahead and not view.has_failed:
                awaited.add((view, place.checkpoint))
        try:
            yield
        except BaseException:
            view.has_failed = True
            raise
        else:
            if is_tracked and checkpoint_id:
                view.saved.add(checkpoint_id)
        finally:
            with self._changed:
                done = {call, (view, checkpoint_id)}
                if view.has_failed:
                    items = self._awaited.get(place.thread, ())
                    done |= {item for item in items if isinstance(item, tuple) and item[0] is view}
                self._drop(place.thread, done)

    def catch_up(self, thread: str) -> None:
        """LangGraph saves in the background, so a stream shows an interrupt before it is stored.

        Whoever resumes at once must read what that run has saved, and not a step before.
        """
        with self._changed:
            # Saves that were not yet known turn up meanwhile. A busy run must not keep us for ever.
            for _ in range(_ROUNDS):
                if awaited := set(self._awaited.get(thread, ())):
                    self._wait_for(thread, awaited)

    def _wait_for(self, thread: str, awaited: set[object]) -> None:
        self._changed.wait_for(
            lambda: awaited.isdisjoint(self._awaited.get(thread, ())), _WAIT_SECONDS
        )
        self._drop(thread, awaited)

    def _drop(self, thread: str, done: set[object]) -> None:
        if left := self._awaited.pop(thread, set()) - done:
            self._awaited[thread] = left
        self._changed.notify_all()
