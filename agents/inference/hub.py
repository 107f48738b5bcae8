"""Downloads a model's original files from Hugging Face, or from the mirror in HF_ENDPOINT."""

import errno
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub
from huggingface_hub import constants
from huggingface_hub.errors import HfHubHTTPError

from agents.inference import layout
from agents.inference.errors import InferenceFailed, Trouble
from agents.inference.sources import Source


def download(source: Source, target: Path, *, expect: Callable[[int], None]) -> Path:
    """Returns the folder with the files. `expect` is told the size of the weights."""
    if constants.HF_HUB_OFFLINE:
        return _already_here(source)
    name = source.name

    def fetch(file: str) -> None:
        huggingface_hub.hf_hub_download(name, file, revision=commit, local_dir=target)

    with _explained():
        # All files come from one commit, even if a branch moves meanwhile.
        commit = _about(name, "config.json", source.revision).commit_hash or source.revision
        files = huggingface_hub.list_repo_files(name, revision=commit)
        for file in layout.SMALL_FILES:
            if file in files:
                fetch(file)
    weights = layout.read(target, source.role, files).weights
    with _explained():
        size = sum(_about(name, file, commit).size or 0 for file in weights)
    # The originals and what is made of them lie side by side for a moment.
    if shutil.disk_usage(target).free < 2 * size:
        raise InferenceFailed(Trouble.NO_ROOM, f"{2 * size // 10**6} MB")
    expect(size)
    with _explained():
        for file in weights:
            fetch(file)
    return target


def _about(name: str, file: str, revision: str) -> huggingface_hub.HfFileMetadata:
    url = huggingface_hub.hf_hub_url(name, file, revision=revision)
    return huggingface_hub.get_hf_file_metadata(url)


def _already_here(source: Source) -> Path:
    found = huggingface_hub.try_to_load_from_cache(
        source.name, "config.json", revision=source.revision
    )
    if not isinstance(found, str):
        raise InferenceFailed(Trouble.NOT_CACHED)
    return Path(found).parent


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except HfHubHTTPError as error:
        status = error.response.status_code
        reason = Trouble.NOT_FOUND if status in (401, 403, 404) else Trouble.NO_DOWNLOAD
        raise InferenceFailed(reason, f"HTTP {status}") from error
    except Exception as error:  # The library passes on whatever its transports raise.
        full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        reason = Trouble.NO_ROOM if full else Trouble.NO_DOWNLOAD
        raise InferenceFailed(reason, type(error).__name__) from error
