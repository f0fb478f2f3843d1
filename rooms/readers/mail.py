"""Mail, with its attachments."""

import base64
import email
import email.policy
import mimetypes
import re
from collections.abc import Iterator
from email.headerregistry import HeaderRegistry
from email.message import MIMEPart

from rootstill.rooms.readers.context import Context
from rootstill.rooms.readers.web import read_html

_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
_AS_TEXT = HeaderRegistry(use_default_map=False)
_NARROW_LABEL = re.compile(rb"=\?(?i:gb2312)(?=\?[bqBQ]\?)")
"""Mail programs label GBK as gb2312, also in encoded headers, which `email` decodes by the letter."""


def read_mail(data: bytes, context: Context) -> str:
    # As text first, so that a byte-order mark does not hide the first header. Bodies keep their own bytes.
    if data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        data = context.decode(data).encode()
    message = email.message_from_bytes(_NARROW_LABEL.sub(b"=?gb18030", data), policy=email.policy.default)
    # Not parsed as addresses: that drops all but the first of Outlook's `a; b; c`, and fails on a broken one.
    headers = []
    for raw_name, raw_value in message.raw_items():
        if (name := raw_name.title()) in _HEADERS:
            value = context.decode(raw_value.encode(errors="surrogateescape"))
            headers.append(f"{name}: {_AS_TEXT(name, ' '.join(value.split()))}")
    return "\n\n".join(filter(None, ["\n".join(headers), *_contents(message, context)]))


def _contents(part: MIMEPart, context: Context) -> Iterator[str]:
    kind, name = part.get_content_type(), part.get_filename()
    if kind == "multipart/alternative":
        # The last is the richest. The plain one is often a stub, and it loses tables.
        versions = [child for child in part.iter_parts() if child.get_content_type() != "text/calendar"]
        texts = (list(_contents(version, context)) for version in reversed(versions))
        yield from next(filter(any, texts), ())
    elif part.get_content_maintype() == "multipart" and part.is_multipart():
        for child in part.iter_parts():
            yield from _contents(child, context)
    elif kind == "message/rfc822":
        data = bytes(part.get_content())
        encoded = str(part["Content-Transfer-Encoding"]).lower() == "base64"  # Against the standard, and common.
        yield context.attachment(
            f"{(name or 'message').removesuffix('.eml')}.eml", base64.b64decode(data) if encoded else data
        )
    elif kind.startswith("image/") and part["Content-ID"]:
        picture = part.get_payload(decode=True)
        yield context.picture(name or "unnamed", picture if isinstance(picture, bytes) else b"").strip()
    else:
        payload = part.get_payload(decode=True)
        data = payload if isinstance(payload, bytes) else part.as_bytes()
        if kind.startswith("text/") and not (name and part.is_attachment() and not part.get_content_charset()):
            text = context.decode(data, part.get_content_charset())
            text = read_html(text, context) if kind == "text/html" else text.strip()
            yield f"[attachment {name}]\n{text}" if name else text
        else:
            name = name or "unnamed"
            yield context.attachment(name if "." in name else name + (mimetypes.guess_extension(kind) or ""), data)
