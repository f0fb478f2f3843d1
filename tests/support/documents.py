"""Writes documents in the formats that Rootstill reads but does not write."""

import io
import struct
import zipfile

import pptx

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def saved(document, *arguments):
    document.save(file := io.BytesIO(), *arguments)
    return file.getvalue()


def slides_file(title, paragraphs):
    deck = pptx.Presentation()
    heading, body = deck.slides.add_slide(deck.slide_layouts[1]).placeholders
    heading.text, body.text = title, "\n".join(paragraphs)
    return saved(deck)


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def repacked(data, changes):
    """Return the same zip, with each named part put through a function."""
    with zipfile.ZipFile(io.BytesIO(data)) as old:
        parts = {name: old.read(name) for name in old.namelist()}
    return zipped(parts | {name: change(parts.get(name, b"").decode()) for name, change in changes.items()})


def pdf_file(content, font="/BaseFont/Helvetica/Encoding/WinAnsiEncoding", extra=""):
    """Return one page with this content stream, in which /F is the font."""
    return f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 800 800]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>> endobj
4 0 obj <</Length {len(content)}>> stream
{content}
endstream endobj
5 0 obj <</Type/Font/Subtype/Type1{font}>> endobj
{extra}
trailer <</Root 1 0 R>>""".encode("cp1252")


def drawn(x, y, text, size=10):
    escaped = text.replace("(", r"\(").replace(")", r"\)")
    return f"BT /F {size} Tf {x} {y} Td ({escaped}) Tj ET\n"


def compound_file(tree):
    """Return a compound file (MS-CFB) of nested dicts of bytes. Its streams are under 4,096 bytes each."""
    none, end, entries, small, small_chain = 0xFFFFFFFF, 0xFFFFFFFE, [], bytearray(), []

    def chain(start, count):
        return [*range(start + 1, start + count), end]

    def add(name, content, sibling):
        entry = {"name": name, "sibling": sibling, "child": none, "start": end, "size": 0, "kind": 1}
        entries.append(entry)
        number = len(entries) - 1
        if isinstance(content, dict):
            for inner in content.items():
                entry["child"] = add(*inner, entry["child"])
        else:
            entry.update(kind=2, start=len(small_chain), size=len(content))
            small_chain.extend(chain(len(small_chain), sectors := -(-len(content) // 64)))
            small.extend(content.ljust(64 * sectors, b"\0"))
        return number

    def packed(numbers):
        return struct.pack(f"<{len(numbers)}I", *numbers)

    add("Root Entry", tree, none)
    entries[0].update(kind=5, start=1, size=len(small))
    directory = b"".join(
        struct.pack(
            "<64sHBBIII36xIQ",
            *(entry["name"].encode("utf-16-le"), 2 * len(entry["name"]) + 2, entry["kind"], 1, none),
            *(entry[key] for key in ("sibling", "child", "start", "size")),
        )
        for entry in entries
    )
    table, starts, body = [0xFFFFFFFD], [], b""
    for part, filler in ((bytes(small), b"\0"), (packed(small_chain), b"\xff"), (directory, b"\0")):
        starts.append(len(table))
        table += chain(len(table), sectors := -(-len(part) // 512))
        body += part.ljust(512 * sectors, filler)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x", 0x3E, 3, 0xFFFE, 9, 6)
    header += packed([0, 1, starts[2], 0, 4096, starts[1], starts[2] - starts[1], end, 0, 0])
    return header.ljust(512, b"\xff") + packed(table).ljust(512, b"\xff") + body


def outlook_message(texts, binaries=(), header=32):
    streams = {f"__substg1.0_{key}001F": text.encode("utf-16-le") for key, text in texts.items()}
    streams |= {f"__substg1.0_{key}0102": data for key, data in dict(binaries).items()}
    return streams | {"__properties_version1.0": bytes(header)}
