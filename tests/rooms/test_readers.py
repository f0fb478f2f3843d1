import base64
import datetime
import io
import random
from email.message import EmailMessage

import docx
import fidelity
import pptx
import pypdfium2
import pytest
import xlsxwriter
from documents import W, repacked, saved, slides_file
from docx.oxml import parse_xml
from making import write_task
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from rootstill.rooms import load_folder, load_rooms
from rootstill.rooms.office import mail_file, sheet_file, word_file
from rootstill.rooms.readers import limits


def test_word_keeps_tables_margins_notes_comments_and_marks_changes(read):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Confidential"
    document.sections[0].footer.paragraphs[0].text = "Draft 3"
    paragraph = document.add_paragraph("The fee is ")
    for part in (
        "<w:del {}><w:r><w:delText>$5</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>$9</w:t></w:r></w:ins>",
        '<w:r {}><w:instrText>PAGEREF x</w:instrText><w:footnoteReference w:id="2"/></w:r>',
    ):
        paragraph._p.append(parse_xml(part.format(W)))
    table = document.add_table(2, 3)
    for cell, text in zip(table._cells, ["Party", "Note", "Sum", "Acme", "", "12"], strict=True):
        cell.text = text
    document.add_comment(document.add_paragraph("After.").runs, text="Check this", author="Counsel")
    link = '<Relationship Id="n" Type="x/footnotes" Target="/word/notes.xml"/></Relationships>'
    note = (
        f'<w:footnotes {W}><w:footnote w:id="2"><w:p><w:r><w:t>Net of tax.</w:t></w:r></w:p></w:footnote></w:footnotes>'
    )
    parts = {
        "word/notes.xml": lambda _: note,
        "word/_rels/document.xml.rels": lambda old: old.replace("</Relationships>", link),
    }
    assert read("A.DOCX", repacked(saved(document), parts)).text.split("\n\n") == [
        "[header] Confidential",
        "The fee is [deleted: $5][inserted: $9][footnote 2]\nParty | Note | Sum\nAcme |  | 12\nAfter.[comment 0]",
        "[footnote 2] Net of tax.",
        "[comment 0, by Counsel] Check this",
        "[footer] Draft 3",
    ]


def test_word_spells_out_automatic_clause_numbers(read):
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="{start}"/>'
        f'<w:numFmt w:val="{style}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (start, style, text) in enumerate([(4, "upperRoman", "%1."), (1, "lowerLetter", "%1(%2)")])
    )
    scheme = f'<w:abstractNum w:abstractNumId="99">{levels}</w:abstractNum>'
    scheme += '<w:num w:numId="99"><w:abstractNumId w:val="99"/></w:num></w:numbering>'
    document = docx.Document()
    for depth in (0, 1, 1, 0, 1):
        place = f'<w:numPr {W}><w:ilvl w:val="{depth}"/><w:numId w:val="99"/></w:numPr>'
        document.add_paragraph("x")._p.get_or_add_pPr().append(parse_xml(place))
    document.add_paragraph("by style", style="List Number")
    data = repacked(saved(document), {"word/numbering.xml": lambda old: old.replace("</w:numbering>", scheme)})
    assert read("a.docx", data).text.split("\n") == ["IV. x", "IV(a) x", "IV(b) x", "V. x", "V(a) x", "1. by style"]


@pytest.mark.parametrize("date_1904", [False, True])
def test_excel_keeps_every_sheet_with_dates_and_formula_values(read, date_1904):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"default_date_format": "d mmm yy", "date_1904": date_1904}) as book:
        first, second = book.add_worksheet("Dette é"), book.add_worksheet("Old")
        first.write_row(0, 0, [datetime.date(2027, 3, 4), None, 1200000, 0.1 + 0.2, True, "007"])
        first.write_formula("A2", "=C1*2", value=2400000)
        first.write_formula("B2", "=1/0", value="#DIV/0!")
        first.write_formula("C2", "=C1*3", value="")
        first.write_comment("A1", "Disputed")
        second.write("A1", "Secret")
        second.hide()
    assert read("a.xlsx", file.getvalue()).text.split("\n") == [
        "[sheet Dette é]",
        "2027-03-04 |  | 1200000 | 0.3 | TRUE | 007",
        "2400000 | #DIV/0! | [not calculated: =C1*3]",
        "[comment on A1] Disputed",
        "",
        "[sheet Old, hidden]",
        "Secret",
    ]


def test_slides_keep_tables_groups_charts_and_notes_in_the_decks_order(read):
    deck = pptx.Presentation()
    first, second = (deck.slides.add_slide(deck.slide_layouts[6]) for _ in range(2))
    first.shapes.add_group_shape().shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    for cell, text in zip(first.shapes.add_table(1, 2, 0, 0, 9, 9).table.iter_cells(), ["Debt", "12"], strict=True):
        cell.text = text
    first.notes_slide.notes_text_frame.text = "Do not mention"
    (chart := CategoryChartData()).categories = ["2026", "2027"]
    chart.add_series("Sales", (5, 7))
    second.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, chart)
    deck.slides._sldIdLst.append(deck.slides._sldIdLst[0])
    assert read("a.pptx", saved(deck)).text == (
        "[slide 1]\n[chart]\nSales\n2026 | 2027\n5 | 7\n\n[slide 2]\nGrouped\nDebt | 12\n[notes] Do not mention"
    )


def test_mail_is_decoded_with_its_attachments_and_lists_those_that_it_cannot_read(tmp_path):
    inner = EmailMessage()
    inner["Subject"] = "Earlier"
    inner.set_content("Forwarded text")
    message = EmailMessage()
    message["From"], message["Subject"] = "Société <a@b.example>", "Pénalité"
    message.set_content("See the HTML.")
    message.add_alternative("<p>Fee: <b>5</b> é</p>", subtype="html", charset="iso-8859-1", cte="base64")
    message.add_attachment(word_file("Annex", ["Inside"]), "application", "octet-stream", filename="Annexé.DOCX")
    message.add_attachment(b"broken", "application", "pdf", filename="scan.pdf")
    message.add_attachment("a;b €".encode("cp1252"), "text", "csv", filename="t.csv")
    message.add_attachment(inner)
    store = load_folder(write_task(tmp_path / "room", {"m.eml": bytes(message)}) / "documents").store
    text = store.text("m.eml")
    assert text.startswith(
        "From: Société <a@b.example>\nSubject: Pénalité\n\nFee: 5 é\n\n[attachment Annexé.DOCX]\nAnnex\nInside"
    )
    assert "a;b €" in text and "Subject: Earlier\n\nForwarded text" in text and "scan.pdf could not be read" in text
    assert list(store.unreadable) == ["m.eml > scan.pdf", "m.eml > t.csv > encoding"]  # Five bytes prove no code page.


def test_mail_within_mail_stops_at_the_limit(read):
    message = EmailMessage()
    message.set_content("Core")
    for _ in range(limits.ATTACHMENT_DEPTH + 2):
        inner, message = message, EmailMessage()
        message.set_content("Layer")
        message.add_attachment(inner)
    reading = read("a.eml", bytes(message))
    assert "Core" not in reading.text and "nested deeper" in next(iter(reading.problems.values()))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1252"])
def test_html_keeps_what_a_browser_shows(read, encoding):
    page = (
        "<style>p{}</style><h1>Café</h1><!-- no --><p>An <i>un</i>capped\n fee &amp; <del>tax</del><script>x</script>"
    )
    page += "<table><tr><td>a<td><td><p>b</table>" + "<div>" * 3000 + "deep"
    assert read("a.HTM", page.encode(encoding)).text == "Café\nAn uncapped fee & [deleted: tax]\na |  | b\ndeep"


def test_a_bad_file_never_stops_a_room_and_never_vanishes(tmp_path):
    scan = pypdfium2.PdfDocument.new()
    scan.new_page(100, 100)
    with xlsxwriter.Workbook(far := io.BytesIO()) as book:
        (sheet := book.add_worksheet()).write("A1", "near")
        sheet.write_column("B1", ["far"] * 7000)  # It is moved below, as xlsxwriter takes 16 s to write to column XFD.
    to_the_edge = {"xl/worksheets/sheet1.xml": lambda old: old.replace('<c r="B', '<c r="XFD')}
    word = word_file("Title", ["Text"])
    bad = {
        "cut.docx": (word[:2000], "damaged"),
        "empty.xlsx": (b"", "damaged"),
        "locked.docx": (bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600), "password"),
        "blank.docx": (saved(docx.Document()), "no text"),
        "sheet.docx": (sheet_file([("Title",)]), "not what its extension says"),
        "blank.pdf": (saved(scan), "no text"),
        "fake.pdf": (b"Hello", "damaged"),
        "photo.JPG": (b"\xff\xd8", "damaged"),
        "film.MP4": (b"x", "no reader for .mp4"),
        "bomb.docx": (
            repacked(word, {"word/document.xml": lambda _: " " * (limits.UNPACKED_BYTES + 1)}),
            "unpacks to more",
        ),
        "far.xlsx": (repacked(far.getvalue(), to_the_edge), "100 million cells"),
        "huge.txt": (b"", "larger than the limit"),
        "d/" * 40 + "deep.txt": (b"x", None),
    }
    folder = write_task(tmp_path / "room", {name: data for name, (data, _) in bad.items()} | {"good é.docx": word})
    with (folder / "documents/huge.txt").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    (room,) = load_rooms(folder)
    assert list(room.store.documents) == ["good é.docx"] and len(room.store.unreadable) == len(bad)
    for name, (_, reason) in bad.items():
        assert reason in room.store.unreadable[name] if reason else "nested deeper" in str(room.store.unreadable)


def test_an_entity_in_an_office_file_reads_no_other_file(read, tmp_path):
    (canary := tmp_path / "canary").write_text("canary-value")
    doctype = f'?><!DOCTYPE d [<!ENTITY e SYSTEM "{canary.as_uri()}">]>'
    change = {"word/document.xml": lambda old: old.replace("?>", doctype, 1).replace("Text", "Text &e;")}
    assert read("a.docx", repacked(word_file("Title", ["Text"]), change)).text == "Title\nText &e;"


@pytest.mark.parametrize("seed", range(10))
def test_any_damage_gives_text_or_a_reason(read, seed):
    rng, lines = random.Random(seed), ["One.", "Two."]
    files = {"a.docx": word_file("T", lines), "a.pptx": slides_file("T", lines), "a.eml": mail_file("T", lines)}
    for name, data in (files | {"a.xlsx": sheet_file([("T",)])}).items():
        at = rng.randrange(len(data))
        reading = read(name, data[:at] + rng.randbytes(8) + data[at + 8 :])
        assert bool(reading.text) != ("" in reading.problems)


def test_struck_text_merged_cells_boxes_and_embedded_files_keep_their_meaning(read):
    document = docx.Document()
    paragraph = document.add_paragraph("Cap: $")
    paragraph.add_run("5").font.strike = True
    paragraph.add_run("7").font.strike = False
    paragraph._p.append(parse_xml(f'<w:r {W}><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>'))
    cells = document.add_table(1, 3).rows[0].cells
    cells[2].text, cells[0].merge(cells[1]).text = "900", "Total"
    link = '<Relationship Id="n" Type="x/aFChunk" Target="body.html"/></Relationships>'
    parts = {"word/body.html": lambda _: "<meta charset=utf-16><s>1</s>2<table><tr><td colspan=2>a<td>b"}
    parts["word/_rels/document.xml.rels"] = lambda old: old.replace("</Relationships>", link)
    assert read("a.docx", repacked(saved(document), parts)).text == (
        "Cap: $[struck: 5]7\u2611\nTotal |  | 900\n\n[attachment body.html]\n[struck: 1]2\na |  | b"
    )


def test_mail_as_real_programs_write_it(read):
    headers = b'To: Ann <a@b.example>;\r\n Jos\xe9 <j@b.example>\r\nCC: "\r\nContent-Type: message/rfc822\r\n'
    data = headers + b"Content-Transfer-Encoding: base64\r\n\r\n" + base64.encodebytes(b"Subject: Old\n\nBody")
    assert read("a.eml", data).text == (
        'To: Ann <a@b.example>; José <j@b.example>\nCc: "\n\n[attachment message.eml]\nSubject: Old\n\nBody'
    )


def test_a_pdfs_form_fields_and_comments_are_read(read):
    data = b"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R]>>>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Annots[4 0 R 5 0 R]>> endobj
4 0 obj <</Subtype/Widget/FT/Tx/T(Tax owed)/V(2,400,000)/Rect[0 0 9 9]>> endobj
5 0 obj <</Subtype/FreeText/Contents(Disputed)/Rect[0 0 9 9]>> endobj
trailer <</Root 1 0 R>>"""
    assert read("a.pdf", data).text == "[page 1]\n[field Tax owed] 2,400,000\n[comment] Disputed"


def test_real_pdfs_keep_95_in_100_words(cuad_dir):
    assert min(fidelity.pdf_shares(cuad_dir).values()) >= 0.95


def test_real_word_files_keep_99_in_100_words(docx_dir):
    assert min(fidelity.docx_shares(docx_dir).values()) >= 0.99
