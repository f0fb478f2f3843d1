"""Outlook's mail files, whose properties are streams of a compound file. Microsoft's MS-OXMSG describes them."""

import datetime
import io
import re
import struct

import compressed_rtf
import olefile

from rootstill.rooms.readers.context import Context
from rootstill.rooms.readers.rtf import read_rtf
from rootstill.rooms.readers.web import read_html, read_web_page

_HEADERS = {"To": "0E04", "Cc": "0E03", "Bcc": "0E02", "Subject": "0037"}
_SENDER, _SENDER_ADDRESSES = "0C1A", ("5D01", "0C1F")
_PLAIN_BODY, _RTF_BODY, _HTML_BODY = "1000", "1009", "1013"
_FILE_NAMES, _FILE_DATA, _CONTENT_ID = ("3707", "3704", "3001"), "3701", "3712"
_TIMES, _CODE_PAGE = (0x0039, 0x0E06), 0x3FFD


def read_outlook(data: bytes, context: Context) -> str:
    with olefile.OleFileIO(io.BytesIO(data)) as file:
        if not file.exists("__properties_version1.0"):
            raise ValueError("no Outlook message")
        return _Storage(file, "", context).message()


class _Storage:
    """A message or an attachment, at `folder` in the file."""

    def __init__(self, file: olefile.OleFileIO, folder: str, context: Context, encoding: str | None = None) -> None:
        self._file, self._folder, self._context, self._encoding = file, folder, context, encoding

    def message(self) -> str:
        # Each property of a fixed size has 16 bytes, after a header of 32, or of 24 in an attached message.
        table = self._stream("__properties_version1.0")[24 if self._folder else 32 :]
        fixed = {key: value for _, key, _, value in struct.iter_unpack("<HHIQ", table[: len(table) // 16 * 16])}
        if code_page := fixed.get(_CODE_PAGE, 0) & 0xFFFF:
            self._encoding = f"cp{code_page}"
        address = next((text for text in map(self._text, _SENDER_ADDRESSES) if "@" in text), "")
        headers = {"From": f"{self._text(_SENDER)} {f'<{address}>' * bool(address)}".strip()}
        if ticks := next(filter(None, map(fixed.get, _TIMES)), 0):
            sent = datetime.datetime(1601, 1, 1) + datetime.timedelta(seconds=ticks // 10**7)
            headers["Date"] = f"{sent} UTC"
        headers |= {name: self._text(key) for name, key in _HEADERS.items()}
        inner = ("/".join(path) for path in self._file.listdir(streams=False, storages=True))
        attached = [path for path in inner if re.fullmatch(re.escape(self._folder) + "__attach_[^/]*", path)]
        texts = [_Storage(self._file, f"{path}/", self._context, self._encoding)._attachment() for path in attached]
        head = "\n".join(f"{name}: {value}" for name, value in headers.items() if value)
        return "\n\n".join(filter(None, [head, self._body(), *texts]))

    def _body(self) -> str:
        """Return the richest version, since the plain one loses tables and raised or struck text."""
        if page := self._binary(_HTML_BODY):
            return read_web_page(page, self._context)
        if markup := self._text(_HTML_BODY):
            return read_html(markup, self._context)
        if rtf := self._binary(_RTF_BODY):
            self._context.unpack(int.from_bytes(rtf[4:8], "little"))
            return read_rtf(compressed_rtf.decompress(rtf), self._context)
        return self._text(_PLAIN_BODY)

    def _attachment(self) -> str:
        name = next(filter(None, map(self._text, _FILE_NAMES)), "unnamed")
        message = f"{self._folder}__substg1.0_{_FILE_DATA}000D/"
        if self._file.exists(f"{message}__properties_version1.0"):
            return f"[attachment {name}]\n{_Storage(self._file, message, self._context).message()}"
        data = self._binary(_FILE_DATA)
        if self._text(_CONTENT_ID) and name.lower().endswith((".png", ".jpg", ".jpeg", ".gif")):
            return self._context.picture(name, data).strip()
        return self._context.attachment(name, data)

    def _stream(self, name: str) -> bytes:
        path = self._folder + name
        return bytes(self._file.openstream(path).read()) if self._file.exists(path) else b""

    def _binary(self, key: str) -> bytes:
        return self._stream(f"__substg1.0_{key}0102")

    def _text(self, key: str) -> str:
        wide, narrow = self._stream(f"__substg1.0_{key}001F"), self._stream(f"__substg1.0_{key}001E").rstrip(b"\0")
        text = self._context.decode(narrow, self._encoding) if narrow else wide.decode("utf-16-le", "replace")
        return text.replace("\r\n", "\n").strip("\0 \n")
