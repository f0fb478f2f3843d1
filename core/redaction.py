"""Keeps secrets out of every file, prompt and message.

A secret is known in two ways. By its place: under a name such as `api_key`, or as the password of a URL. And by its
value, once that has been seen in such a place or in the environment, since a server or a tool may echo it.
"""

import base64
import functools
import json
import os
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote

HIDDEN = "[secret]"
_CREDENTIAL = re.compile(
    r"(?:key|token|secret|passw(?:or)?d|passphrase|auth|authorization|credentials?|cookie)(?:[-_]?\d+)?$"
    r"|api[-_]?key(?:s|[-_](?!env|file|path|name|id)[a-z]+)$",
    re.I,
)
_NO_CREDENTIAL = re.compile(
    r"(?:^|[-_.])(?:stop|eos|eot|bos|pad|unk|sep|mask|end|start|special|think|thinking|image|max|min|per)[-_]?token$"
    r"|(?:^|[-_.])(?:answer|gold|label|text|prompt|input|output|sort|primary|foreign|join|partition)[-_]?key$"
    r"|cache[-_]?key$|(?:^|[-_.])(?:mon|tur|hoc|hot)key$|\.properties\.",
    re.I,
)
"""Such as `stop_token`, `answer_key`, `prompt_cache_key`, or a field in a JSON schema."""
_WORDS = re.compile(r"(?!sk-|.*(?i:secret|password))[A-Za-z][a-z]{1,13}(?:(?:[-_ ][A-Za-z]|[A-Z])[a-z]{1,13})*")
_LOGIN = re.compile(r"(?<=://)[^\s/@]+(?=@)")
_TYPED_LOGIN = re.compile(r"(?<=://)(?!(?:localhost|[\w-]+(?:\.[\w-]+)+)(?::\d+)?/)\S+(?=@)")
"""In a setting, a password may also hold a slash or an at sign. A path may hold one too, as in `models/name@2`."""
_QUERY_FIELD = re.compile(r"(?<=[?&])([\w-]+)=([^\s&#]+)")
_FLAG = re.compile(r"(--[\w.-]+)(?:([= ])(.+))?", re.S)

_stand_ins: dict[str, str] = {}


def names_credential(name: str) -> bool:
    return bool(_CREDENTIAL.search(name)) and not _NO_CREDENTIAL.search(name)


def is_distinctive(value: str) -> bool:
    """Say whether a value is too odd to occur by chance. A password such as "postgres" is hidden only in its place."""
    is_mixed = re.search(r"[a-zA-Z]", value) and re.search(r"\d|.[A-Z]", value)
    return len(value) >= (7 if is_mixed else 16)


def is_words(value: str) -> bool:
    """Say whether a value reads as a name, as `change_of_control` and `DueDate` do. A room may well hold it too."""
    return bool(_WORDS.fullmatch(value))


def protect(secret: str, stand_in: str = HIDDEN) -> None:
    """Have `redact` write `stand_in` for this value from now on."""
    if is_distinctive(secret := secret.strip()) and "${" not in secret:
        for spelling in (secret, json.dumps(secret)[1:-1], quote(secret, safe=""), unquote(secret)):
            if _stand_ins.get(spelling, HIDDEN) == HIDDEN:
                _stand_ins[spelling] = stand_in


def protect_environment() -> None:
    for name, value in os.environ.items():
        if names_credential(name):
            protect(value, f"${{{name}}}")
        for login in _LOGIN.findall(value):  # As in `DATABASE_URL`.
            protect(login.partition(":")[2])


def protect_settings(settings: Any) -> None:
    """Protect each credential in a part of the config."""

    def seen(secret: str, place: str) -> str:
        protect(secret)
        protect(secret.rpartition(" ")[2])  # Without "Bearer".
        return secret

    replace_credentials(settings, seen)
    for login in _TYPED_LOGIN.findall(str(settings)):
        protect(base64.b64encode(unquote(login).encode()).decode())  # As it is sent.


def known_secrets() -> dict[str, str]:
    """Return what stands for each protected value, the longest first."""
    return dict(sorted(_stand_ins.items(), key=lambda item: -len(item[0])))


def without_known_secrets(text: str) -> str:
    for secret, stand_in in known_secrets().items():
        text = text.replace(secret, stand_in)
    return text


def redact(text: str) -> str:
    """Replace every protected value, and the login of any URL."""
    return _LOGIN.sub(lambda login: login[0] if "${" in login[0] else HIDDEN, without_known_secrets(text))


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Apply `change` to each string within a JSON value."""
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map_strings(item, change) for item in value)
    return change(value) if isinstance(value, str) else value


def replace_credentials(value: Any, replace: Callable[[str, str], str], place: str = "") -> Any:
    """Put `replace(secret, its dotted place)` for each secret that is known by its place in the config."""
    if names_credential(place) and not isinstance(value, dict | list | tuple):
        return value if isinstance(value, bool | None) else replace(str(value), place)
    if isinstance(value, dict):
        within = "_secret" * names_credential(place)  # All that stands below `credentials` is one.
        return {key: replace_credentials(item, replace, f"{place}.{key}{within}") for key, item in value.items()}
    if isinstance(value, list | tuple):
        return _replace_in_list(value, replace, place)

    def in_login(login: re.Match[str]) -> str:
        user, colon, password = login[0].partition(":")
        return f"{user}:{replace(password, f'{place}.password')}" if colon else replace(user, f"{place}.token")

    def in_query(field: re.Match[str]) -> str:
        return f"{field[1]}={replace(field[2], f'{place}.{field[1]}')}" if names_credential(field[1]) else field[0]

    if not isinstance(value, str) or "://" not in value:
        return value
    return _QUERY_FIELD.sub(in_query, _TYPED_LOGIN.sub(in_login, value))


def _replace_in_list(items: list[Any] | tuple[Any, ...], replace: Callable[[str, str], str], place: str) -> list[Any]:
    """The items may be a command's arguments, as in `--api-key VALUE` or `--api-key=VALUE`."""
    replaced, inner = [], functools.partial(replace_credentials, replace=replace)
    name = "secret" * names_credential(place)
    for number, item in enumerate(items):
        if flag := isinstance(item, str) and _FLAG.fullmatch(item):
            name = flag[1].lstrip("-")
            item = item if flag[3] is None else flag[1] + flag[2] + inner(flag[3], place=f"{place}.{number}.{name}")
        else:
            item = inner(item, place=f"{place}.{number}.{name}")
        replaced.append(item)
    return replaced


protect_environment()
