"""The local models that the settings name, as this process sees them."""

from agents.inference import background, manifest, sources
from agents.inference.errors import InferenceFailed
from agents.inference.runtime import Model
from agents.inference.sources import Role, Source
from agents.inference.states import State

_ready: dict[Source, Model] = {}


def model(role: Role) -> Model | None:
    try:
        source = sources.configured(role)
    except InferenceFailed:
        return None
    return _model_of(source) if source else None


def state(role: Role) -> State:
    try:
        source = sources.configured(role)
    except InferenceFailed as failure:
        return State("off", problem=failure.problem)
    if source is None:
        return State("off")
    return State("ready", source.name) if _model_of(source) else background.unready_state(source)


def _model_of(source: Source) -> Model | None:
    if source not in _ready:
        if note := manifest.read(source.folder):
            _ready.setdefault(source, Model(source.folder, note))
        else:
            background.begin(source)
    return _ready.get(source)
