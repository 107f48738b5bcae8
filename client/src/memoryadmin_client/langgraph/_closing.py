"""The saver and the store each serve blocking and async graphs, so both kinds of `with` work."""

from abc import ABC, abstractmethod

from typing_extensions import Self


class Closing(ABC):
    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
