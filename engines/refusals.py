"""What a server's error means: ask again, split the prompt, or change the config. Providers' wordings differ."""

import re
from typing import Any

from rootstill.core.errors import EngineError, PromptTooLong, RequestRefused, RootstillError
from rootstill.core.redaction import redact

_REPLY_LIMIT = re.compile(r"max_(completion_|output_?|new_)?tokens|maxOutputTokens", re.I)
_ABOUT_THE_PROMPT = re.compile(r"input[ _](tokens?|length)|inputs|prompt|messages|context_length_exceeded", re.I)
_RENAME = re.compile(r"(use|using|unsupported|not supported|deprecated)\b.{0,120}max_completion_tokens", re.I)
_OUT_OF_RANGE = re.compile(r"too (large|big|high)|exceed|greater|less than|at most|maximum|range|[<>]", re.I)
_PROMPT_TOO_LONG = re.compile(
    r"context[ _](length|window|size|limit)|max_model_len|too long|too many (\w+ )?tokens|token limit"
    r"|\b(prompt|input|messages?|request|payload|content|text)\b.{0,60}too large"
    r"|max(imum)?[ _]((allowed|model|prompt|input|sequence) )*length|maximum number of (\w+ )?tokens"
    r"|reduce the length|range of input length|`inputs`.{0,40}must (be|have) (<|less)",
    re.I,
)
_RATE_LIMIT = re.compile(r"rate[ _-]?limit|too many requests|resource_exhausted", re.I)


class Transient(EngineError):
    """Asking again may help: after `pause_s`, or at once on another replica if this one is `lost`."""

    def __init__(self, error: EngineError, pause_s: float = 0.0, lost: bool = False) -> None:
        super().__init__(str(error))
        self.error, self.pause_s, self.lost = error, pause_s, lost


class NotFound(EngineError):
    """The server has no such route, model or adapter."""


class Unauthorised(EngineError):
    """The server does not accept our key."""


class RateLimited(EngineError):
    """The server takes no more requests for now."""


class Silent(EngineError):
    """The server sent nothing for `timeout_s`."""


class ReplyTooLong(EngineError):
    """The server does not allow so high a limit on the reply."""


class WantsCompletionTokens(EngineError):
    """The server calls the reply's limit `max_completion_tokens`, and refuses `max_tokens`."""


def error_for(url: str, status: int, text: str, pause_s: float = 0.0) -> RootstillError:
    """Return the error that a failed request stands for. `pause_s` is the server's `Retry-After`."""
    text = " ".join(redact(text).split())  # Before it is cut, perhaps within a secret.
    problem = f"HTTP {status} {text[:300]}"
    failure = f"{url} failed: {problem}"
    if status in (400, 422):
        if _RENAME.search(text) and not _OUT_OF_RANGE.search(text):
            return WantsCompletionTokens(failure)
        if _REPLY_LIMIT.search(text) and _OUT_OF_RANGE.search(text) and not _ABOUT_THE_PROMPT.search(text):
            return ReplyTooLong(f"{url} refuses so long a reply; lower the role's max_tokens ({problem})")
    if status == 413 or (status in (400, 422) and _PROMPT_TOO_LONG.search(text)):
        return PromptTooLong(problem)
    if status == 401:
        return Unauthorised(f"{url} wants a valid key; name the variable that holds it in api_key_env ({problem})")
    if status == 429:
        return EngineError(failure) if "insufficient_quota" in text else Transient(RateLimited(failure), pause_s)
    kind = RequestRefused if status in (400, 403, 422, 500) else NotFound if status == 404 else EngineError
    if status < 500 and status != 408:
        return kind(failure)
    return Transient(kind(failure), pause_s, lost=status in (502, 503) and not pause_s)


def status_within(error: Any) -> int:
    """Return the HTTP status of an error that came in the body of a 200, as from a gateway or in a stream."""
    for key in ("code", "status", "status_code") if isinstance(error, dict) else ():
        if re.fullmatch(r"[45]\d\d", code := str(error.get(key))):
            return int(code)
    text = str(error)
    if _RATE_LIMIT.search(text):
        return 429
    return 400 if "invalid_request" in text or _PROMPT_TOO_LONG.search(text) else 500
