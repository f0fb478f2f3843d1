"""Writes text as Word, Excel, PDF and mail files. The same text always gives the same bytes."""

import datetime
import functools
import io
import re
import zipfile
from collections.abc import Sequence
from email.message import EmailMessage
from xml.sax.saxutils import escape

import docx
import xlsxwriter
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate

_BODY = "word/document.xml"
_WRITTEN = datetime.datetime(2024, 1, 1)


@functools.cache
def _blank_word() -> tuple[bytes, str]:
    """Return an empty document without its body, and that body. Packing its styles anew takes most of the time."""
    blank, rest = io.BytesIO(), io.BytesIO()
    docx.Document().save(blank)
    with zipfile.ZipFile(blank) as source, zipfile.ZipFile(rest, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            if name != _BODY:
                target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
        body = source.read(_BODY).decode()
    return rest.getvalue(), body


def word_file(title: str, paragraphs: Sequence[str]) -> bytes:
    def paragraph(text: str, style: str = "") -> str:
        allowed = re.sub(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]", " ", text)
        lines = (f'<w:t xml:space="preserve">{escape(line)}</w:t>' for line in allowed.split("\n"))
        return f"<w:p>{style}<w:r>{'<w:br/>'.join(lines)}</w:r></w:p>"

    rest, body = _blank_word()
    content = paragraph(title, '<w:pPr><w:pStyle w:val="Title"/></w:pPr>') + "".join(map(paragraph, paragraphs))
    with zipfile.ZipFile(file := io.BytesIO(rest), "a", zipfile.ZIP_DEFLATED) as package:
        package.writestr(zipfile.ZipInfo(_BODY), body.replace("<w:body>", f"<w:body>{content}"), zipfile.ZIP_DEFLATED)
    return file.getvalue()


def sheet_file(rows: Sequence[Sequence[object]], dollars: type[int] | None = None) -> bytes:
    """Write a sheet, in which a number of the type `dollars` is shown as an amount."""
    literal_strings = {"strings_to_formulas": False, "strings_to_urls": False}
    options = {"in_memory": True, "default_date_format": "yyyy-mm-dd", **literal_strings}
    with xlsxwriter.Workbook(file := io.BytesIO(), options) as workbook:
        workbook.set_properties({"created": _WRITTEN})
        sheet, money = workbook.add_worksheet(), workbook.add_format({"num_format": "$#,##0"})
        sheet.set_column(0, 9, 28)
        sheet.add_write_handler(
            dollars, lambda _, row, column, it, *__: sheet.write_number(row, column, int(it), money)
        )
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return file.getvalue()


def fits_pdf(text: str) -> bool:
    """Say whether a PDF's standard fonts have every character."""
    return text.encode("cp1252", "replace").decode("cp1252") == text


def pdf_file(title: str, paragraphs: Sequence[str]) -> bytes:
    styles = getSampleStyleSheet()
    body = [Paragraph(escape(text).replace("\n", "<br/>"), styles["BodyText"]) for text in paragraphs]
    document = SimpleDocTemplate(file := io.BytesIO(), invariant=True)
    document.build([Paragraph(escape(title), styles["Heading2"]), *body])
    return file.getvalue()


def mail_file(
    subject: str, paragraphs: Sequence[str], domain: str = "seller", date: datetime.date | None = None
) -> bytes:
    message = EmailMessage()
    message["From"], message["To"] = f"operations@{domain}.example", f"legal@{domain}.example"
    message["Subject"] = " ".join(subject.split())
    message["Date"] = datetime.datetime.combine(date or _WRITTEN, datetime.time(14), datetime.UTC)
    message.set_content("\n\n".join(paragraphs))
    return bytes(message)
