"""Mail, with its attachments."""

import email
import email.policy
import mimetypes
from collections.abc import Callable, Iterator
from email.message import MIMEPart

from rootstill.core.files import decode_text
from rootstill.rooms.readers.web import read_html

_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
ReadAttachment = Callable[[str, bytes], str]


def read_mail(data: bytes, attachment: ReadAttachment) -> str:
    # As text first, so that a byte-order mark does not hide the first header. Bodies keep their own bytes.
    if data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        data = decode_text(data).encode()
    message = email.message_from_bytes(data, policy=email.policy.default)
    headers = "\n".join(f"{name}: {value}" for name in _HEADERS for value in message.get_all(name, ()))
    return "\n\n".join(filter(None, [headers, *_contents(message, attachment)]))


def _contents(part: MIMEPart, attachment: ReadAttachment) -> Iterator[str]:
    kind, name = part.get_content_type(), part.get_filename()
    if kind == "multipart/alternative":
        # The last is the richest. The plain one is often a stub, and it loses tables.
        versions = (
            list(_contents(each, attachment))
            for each in reversed(list(part.iter_parts()))
            if each.get_content_type() != "text/calendar"
        )
        yield from next(filter(any, versions), ())
    elif part.get_content_maintype() == "multipart" and part.is_multipart():
        for each in part.iter_parts():
            yield from _contents(each, attachment)
    elif kind == "message/rfc822":
        yield attachment(f"{(name or 'message').removesuffix('.eml')}.eml", bytes(part.get_content()))
    elif kind.startswith("image/") and part["Content-ID"] and not part.is_attachment():
        yield f"[picture {name or ''}]"
    else:
        payload = part.get_payload(decode=True)
        data = payload if isinstance(payload, bytes) else part.as_bytes()
        if kind.startswith("text/") and not (name and part.is_attachment() and not part.get_content_charset()):
            text = decode_text(data, part.get_content_charset())
            text = read_html(text) if kind == "text/html" else text.strip()
            yield f"[attachment {name}]\n{text}" if name else text
        else:
            name = name or "unnamed"
            yield attachment(name if "." in name else name + (mimetypes.guess_extension(kind) or ""), data)
