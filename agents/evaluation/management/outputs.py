"""Where the command's report and hypotheses go: a file, or standard output."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Self

from agents.core.commands import drafting, writing
from agents.core.errors import Invalid

_STDOUT = ("-", "/dev/stdout")


@dataclass(frozen=True)
class Output:
    path: Path | None  # None: standard output

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(None if name in _STDOUT else Path(name))

    def check(self) -> None:
        """A run may take hours, so find out now."""
        if self.path is None:
            return
        with writing(self.path):
            if self.path.is_dir():
                raise Invalid(f"{self.path} is a folder. Name the file to write.")
            if not self._is_stream(self.path):
                TemporaryFile(dir=self.path.resolve().parent).close()

    def write(self, blocks: Iterable[bytes]) -> None:
        if self.path is None:
            with writing(Path(_STDOUT[1])):
                sys.stdout.buffer.writelines(blocks)
                sys.stdout.buffer.flush()
        elif self._is_stream(self.path):
            with writing(self.path), self.path.open("wb") as stream:
                stream.writelines(blocks)
        else:
            with drafting(self.path.resolve()) as draft, draft.open("wb") as file:
                file.writelines(blocks)

    @staticmethod
    def _is_stream(path: Path) -> bool:
        """Such as /dev/null or a pipe, which must not be replaced by a file."""
        return path.exists() and not path.is_file()
