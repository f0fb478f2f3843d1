"""`${NAME}` in a config: replaced from the environment when it is loaded, and put back when it is stored."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rootstill.core.errors import RootstillError
from rootstill.core.redaction import (
    known_secrets,
    map_strings,
    names_credential,
    protect,
    protect_environment,
    protect_settings,
    redact,
    replace_credentials,
)

_REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_FOR_SERVERS = {"url", "extra_body", "args", "vllm_args", "api_key_env", "ray_address"}
"""Whatever the environment supplies to these settings is taken for a secret."""


@dataclass(frozen=True)
class Source:
    """A config's keys as they were `written`, and as they were `loaded`. It has no part in comparing configs."""

    written: Any = field(default=None, compare=False, repr=False)
    loaded: Any = field(default=None, compare=False, repr=False)


def expand(keys: Any, credentials_may_wait: bool = False) -> Any:
    """Replace `${NAME}` and `${NAME:-default}`. A credential that may wait stays a reference if it is not set."""
    protect_environment()
    without = _for_servers(keys, lambda setting, _: replace_credentials(setting, lambda secret, place: ""))
    needed = str(without if credentials_may_wait else keys)

    def within(value: Any, is_for_server: bool) -> Any:
        def lookup(match: re.Match[str]) -> str:
            if not (text := os.environ.get(match[1])):
                if match[2] is None and match[0] in needed:
                    raise RootstillError(f"the config needs the environment variable {match[1]}; set it")
                return match[0] if match[2] is None else match[2]
            if is_for_server or names_credential(match[1]):
                protect(text.rstrip("/"), f"${{{match[1]}}}")
            return text

        if isinstance(value, dict):
            return {key: within(item, is_for_server or key in _FOR_SERVERS) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [within(item, is_for_server) for item in value]
        return _REFERENCE.sub(lookup, value) if isinstance(value, str) else value

    return within(keys, False)


def require_expanded(*settings: Any) -> None:
    """Refuse settings that are about to be sent, if one still waits for its credential."""

    def check(secret: str, place: str) -> str:
        if match := _REFERENCE.search(secret):
            raise RootstillError(f"a run folder keeps no secret; set {match[1]}, or name the run's config in its place")
        return secret

    replace_credentials(settings, check)


def with_references(keys: dict[str, Any], source: Source) -> dict[str, Any]:
    """Return a config's keys with references for values from the environment, and for any secret that was typed in."""
    names = {secret: stand_in for secret, stand_in in known_secrets().items() if _REFERENCE.fullmatch(stand_in)}

    def named(secret: str, place: str) -> str:
        if _REFERENCE.search(secret) or not secret:
            return secret
        return names.setdefault(secret, "${ROOTSTILL" + re.sub(r"\W+", "_", place).upper() + "}")

    def hidden(setting: Any, place: str) -> Any:
        def elsewhere(text: str) -> str:
            for secret in known_secrets():
                text = text.replace(secret, named(secret, place)) if secret in text else text
            return text

        return map_strings(replace_credentials(setting, named, place), elsewhere)

    return dict(_for_servers(_as_written(keys, source.loaded, source.written), hidden))


def protect_config(keys: Any) -> None:
    _for_servers(keys, lambda setting, place: protect_settings(setting))


def _for_servers(keys: Any, change: Callable[[Any, str], Any], place: str = "") -> Any:
    """Apply `change(value, its dotted place)` to each setting that is meant for a server."""
    if place.rpartition(".")[2] in _FOR_SERVERS:
        return change(keys, place)
    if isinstance(keys, dict):
        return {key: _for_servers(item, change, f"{place}.{key}") for key, item in keys.items()}
    if isinstance(keys, list):
        return [_for_servers(item, change, f"{place}.{number}") for number, item in enumerate(keys)]
    return keys


def _as_written(now: Any, loaded: Any, written: Any, is_for_server: bool = False) -> Any:
    """Put back each reference whose value has not been changed since it was loaded.

    A value that is no secret becomes the reference's default, so that the run means the same in another shell.
    """

    def stored(match: re.Match[str]) -> str:
        if names_credential(name := match[1]):
            return f"${{{name}}}"
        value = os.environ.get(name, "")
        is_kept = value and not is_for_server and "}" not in value and redact(value) == value
        return f"${{{name}:-{value}}}" if is_kept else match[0]

    if isinstance(written, str) and _REFERENCE.search(written) and now == loaded:
        return _REFERENCE.sub(stored, written)
    if all(isinstance(each, dict) for each in (now, loaded, written)):
        return {
            key: _as_written(item, loaded.get(key), written.get(key), is_for_server or key in _FOR_SERVERS)
            for key, item in now.items()
        }
    if all(isinstance(each, list) and len(each) == len(now) for each in (now, loaded, written)):
        return [_as_written(*each, is_for_server) for each in zip(now, loaded, written, strict=True)]
    return now
