"""A mapping whose entries are its attributes too."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

Entry = TypeVar("Entry")


class Namespace(Mapping[str, Entry]):
    """A subclass fills `_entries`, and says in `__getitem__` how a name is matched."""

    _entries: dict[str, Entry]

    def __getattr__(self, name: str) -> Entry:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
