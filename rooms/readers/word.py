"""Word files."""

from rootstill.rooms.readers.markup import ReadAttachment, embedded_in, figures_of, text_of
from rootstill.rooms.readers.numbering import Numbering
from rootstill.rooms.readers.package import Package, attribute, name_of


def read_word(data: bytes, attachment: ReadAttachment) -> str:
    package = Package(data)

    def margins(kind: str) -> list[str]:
        texts = (text_of(package.xml(part)) for part in package.related(package.main, kind))
        return [f"[{kind}] {text}" for text in texts if text.strip()]

    def notes(kind: str) -> list[str]:
        found = []
        for note in (note for part in package.related(package.main, f"{kind}s") for note in package.xml(part)):
            if text := text_of(note).strip():
                author = f", by {name}" if (name := attribute(note, "author")) else ""
                found.append(f"[{kind} {attribute(note, 'id')}{author}] {text}")
        return found

    if name_of(document := package.xml(package.main)) != "document":
        raise ValueError("another kind of Office file")
    body = text_of(document, Numbering(package))
    after = [*figures_of(package, package.main), *notes("footnote"), *notes("endnote"), *notes("comment")]
    after += embedded_in(package, package.main, attachment)
    return "\n\n".join(filter(None, [*margins("header"), body, *after, *margins("footer")]))
