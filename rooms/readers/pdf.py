"""PDF files that have a text layer."""

from contextlib import closing

import pypdfium2

from rootstill.rooms.readers.limits import Unreadable


def read_pdf(data: bytes) -> str:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise Unreadable("encrypted with a password") from None
        raise
    with closing(document):
        pages = []
        for page in document:
            with closing(page):
                text = page.get_textpage().get_text_range()
            # PDFium marks a hyphen at the end of a line with U+FFFE, and joins the lines.
            pages.append(text.replace("\r\n", "\n").replace("\ufffe", "-").strip())
    if not any(pages):
        return ""
    return "\n\n".join(
        f"[page {number}]\n{text}" if text else f"[page {number} has no text; it may be a scan]"
        for number, text in enumerate(pages, 1)
    )
