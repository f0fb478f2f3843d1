"""The memo that the root writes."""


class Memo:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._sections: dict[str, list[str]] = {"": []}
        self._size = 0

    def append(self, text: str, section: str = "") -> None:
        section = " ".join(section.split())
        added = len(text) + 1 + (0 if section in self._sections else len(_heading(section)))
        if self._size + added > self._limit:
            raise ValueError(
                f"nothing was written: the memo holds {self._size:,} of at most {self._limit:,} characters, "
                f"and this would add {added:,}"
            )
        self._size += added
        self._sections.setdefault(section, []).append(f"{text}\n")

    def replace(self, text: str) -> None:
        self._sections, self._size = {"": [text]}, len(text)

    @property
    def text(self) -> str:
        return "".join(_heading(name) + "".join(parts) for name, parts in self._sections.items()).lstrip("\n")


def _heading(section: str) -> str:
    return f"\n## {section}\n\n" if section else ""
