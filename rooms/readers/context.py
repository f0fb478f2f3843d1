"""What a reader needs besides its file's bytes: a way to read what is inside it, and to list what cannot be read."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from rootstill.core.files import decode_text
from rootstill.rooms.readers import limits
from rootstill.rooms.readers.limits import Unreadable
from rootstill.rooms.readers.pictures import is_large, read_picture


@dataclass
class _Totals:
    """What a file and all the files inside it share."""

    problems: dict[str, str] = field(default_factory=dict)
    unpacked_bytes: int = 0
    unpacked_files: int = 0


@dataclass(frozen=True)
class Context:
    read: Callable[[str, bytes, "Context"], str]
    """Reads any file, given its name."""
    place: str = ""
    """The attachments that lead to this file, as ` > mail.eml > annex.docx`."""
    depth: int = 0
    totals: _Totals = field(default_factory=_Totals)

    def attachment(self, name: str, data: bytes) -> str:
        """Return the text of a file inside this one, or a mark that says why it has none."""
        try:
            if self.depth >= limits.ATTACHMENT_DEPTH:
                raise Unreadable(f"nested deeper than the limit of {limits.ATTACHMENT_DEPTH} attachments")
            inner = replace(self, place=f"{self.place} > {name}", depth=self.depth + 1)
            return f"[attachment {name}]\n{self.read(name, data, inner)}"
        except Unreadable as reason:
            return f"[attachment {name} could not be read: {self.note(name, reason)}]"

    def picture(self, name: str, data: bytes) -> str:
        """Return a pasted picture's text by OCR, or a mark. One as small as a logo gives nothing."""
        try:
            return f"\n[picture {name}]\n{read_picture(data)}\n" if is_large(data) else ""
        except Unreadable as reason:
            return f"\n[picture {name} could not be read: {self.note(name, reason)}]\n"

    def decode(self, data: bytes, declared: str | None = None) -> str:
        """Return the text of bytes in any usual encoding, and list a doubtful guess."""
        return decode_text(data, declared, lambda doubt: self.note("encoding", doubt))

    def note(self, part: str, reason: object) -> str:
        """List a part of this file as unreadable, and return the reason."""
        self.totals.problems[f"{self.place} > {part}"] = str(reason)
        return str(reason)

    def check_room_for(self, size: int, files: int = 0) -> None:
        """Refuse to unpack this many more bytes and files. Archives inside each other share the limits."""
        if self.totals.unpacked_bytes + size > limits.UNPACKED_BYTES:
            raise Unreadable(f"unpacks to more than the limit of {limits.UNPACKED_BYTES >> 20} MB")
        if self.totals.unpacked_files + files > limits.ARCHIVE_FILES:
            raise Unreadable(f"has more than the limit of {limits.ARCHIVE_FILES:,} files")

    def unpack(self, size: int) -> None:
        """Count bytes that are about to be unpacked."""
        self.check_room_for(size)
        self.totals.unpacked_bytes += size
