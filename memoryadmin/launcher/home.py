"""The data folder: its secrets, its locks and the record of the instance that runs on it."""

import fcntl
import json
import os
import secrets
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

import platformdirs

from memoryadmin.launcher.errors import LaunchError
from memoryadmin.launcher.locks import FileLock, try_lock
from memoryadmin.launcher.paths import make_public_dir


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def from_environment(cls) -> Self:
        if chosen := os.environ.get("MEMORYADMIN_HOME"):
            return cls(Path(chosen).expanduser().resolve())
        # PostgreSQL never runs as root, and root's home folder is closed to other users.
        if os.geteuid() == 0 and not os.environ.get("XDG_DATA_HOME"):
            return cls(Path("/var/lib/memoryadmin").resolve())
        return cls(platformdirs.user_data_path("memoryadmin").resolve())

    def create(self) -> None:
        """An existing folder keeps its permissions: everything inside is private by itself."""
        try:
            if not self.path.is_dir():
                make_public_dir(self.path)
                self.path.chmod(0o711 if os.geteuid() == 0 else 0o700)
            for name in ("secrets", "logs", "run"):
                (self.path / name).mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise LaunchError(
                f"The data folder {self.path} can't be used: {error.strerror}. "
                "Set MEMORYADMIN_HOME to a folder that you can write to."
            ) from None

    def log_file(self, name: str) -> Path:
        return self.path / "logs" / f"{name}.log"

    def stored_secret(self, name: str) -> str | None:
        try:
            return (self.path / "secrets" / name).read_text().strip()
        except FileNotFoundError:
            return None

    def secret(self, name: str) -> str:
        """Generated on first use. Of two processes that race here, both get the winner's."""
        if stored := self.stored_secret(name):
            return stored
        self.create()
        path = self.path / "secrets" / name
        with self._draft(secrets.token_hex(32)) as draft, suppress(FileExistsError):
            os.link(draft.name, path)
        return path.read_text().strip()

    def replace_secret(self, name: str, value: str | None) -> None:
        """None removes it."""
        path, new = self.path / "secrets" / name, self.path / "secrets" / f"{name}.new"
        new.unlink(missing_ok=True)
        if value is None:
            path.unlink(missing_ok=True)
            return
        with self._draft(value) as draft:
            os.link(draft.name, new)
        new.replace(path)

    @property
    def has_database(self) -> bool:
        return (self.path / "postgres").exists()

    def instance_lock(self) -> FileLock:
        """Held by `up` and by `restore`, to refuse a second of either."""
        return FileLock(self.path / "run/instance.lock")

    def data_lock(self) -> FileLock:
        """Shared with every child, so it is free only once the last of them has ended."""
        return FileLock(self.path / "run/data.lock")

    @contextmanager
    def announce(self, environment: Mapping[str, str]) -> Iterator[None]:
        """Tells other commands how to reach this instance, for as long as the process lives."""
        self._instance_file.unlink(missing_ok=True)
        with self._draft(json.dumps(environment)) as draft:
            fcntl.flock(draft, fcntl.LOCK_EX)
            os.link(draft.name, self._instance_file)
            try:
                yield
            finally:
                self._instance_file.unlink(missing_ok=True)

    def running_instance(self) -> dict[str, str] | None:
        """The environment of the running instance. A record that nobody has locked is stale."""
        try:
            with self._instance_file.open() as file:
                return None if try_lock(file.fileno(), fcntl.LOCK_SH) else json.load(file)
        except FileNotFoundError:
            return None

    @property
    def _instance_file(self) -> Path:
        return self.path / "run/instance.json"

    @contextmanager
    def _draft(self, content: str) -> Iterator[IO[str]]:
        """A complete private file to link into place, so that nobody reads half of one."""
        with tempfile.NamedTemporaryFile("w", dir=self.path / "run") as draft:
            draft.write(content)
            draft.flush()
            os.fsync(draft)
            yield draft


def write_private(path: Path, content: str) -> None:
    path.unlink(missing_ok=True)
    path.touch(mode=0o600, exist_ok=False)
    path.write_text(content)
