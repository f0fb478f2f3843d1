"""JSON over HTTP to one model server."""

import email.utils
import math
import os
import re
import time
from typing import Any

import aiohttp
import orjson

from rootstill.core.errors import EngineError, PromptTooLong, RequestRefused, RootstillError
from rootstill.core.roles import RoleConfig

_TOO_LONG = re.compile(r"context[ _](length|window|size)|too (long|large)|maximum model length|max_model_len", re.I)


class Transient(EngineError):
    """Asking again may help: after `pause_s`, or at once on another replica if this one is `lost`."""

    def __init__(self, error: EngineError, pause_s: float = 0.0, lost: bool = False) -> None:
        super().__init__(str(error))
        self.error, self.pause_s, self.lost = error, pause_s, lost


class NotFound(EngineError):
    """The server has no such route, model or adapter."""


class Server:
    def __init__(self, url: str, role: RoleConfig) -> None:
        self.url = url
        headers = {"Content-Type": "application/json"}
        if role.api_key_env:
            if not (key := os.environ.get(role.api_key_env, "").strip()):
                raise RootstillError(
                    f"the environment variable {role.api_key_env} is empty; put the key to {url} in it"
                )
            headers["Authorization"] = f"Bearer {key}"
        self._session = aiohttp.ClientSession(
            headers=headers,
            # Each role limits its own requests. Uvicorn, under vLLM, drops a connection that is idle for 5 s.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            timeout=aiohttp.ClientTimeout(total=role.timeout_s, sock_connect=30),
        )

    async def aclose(self) -> None:
        await self._session.close()

    async def models(self) -> dict[str, dict[str, Any]]:
        """What the server lists, by name; nothing if it keeps no list."""
        try:
            async with self._session.get(f"{self.url}/models", timeout=aiohttp.ClientTimeout(total=20)) as response:
                if response.status == 401:
                    raise RootstillError(
                        f"{self.url} wants a valid key; name the variable that holds it in api_key_env"
                    )
                return {card["id"]: card for card in orjson.loads(await response.read())["data"]}
        except (aiohttp.ClientError, TimeoutError) as error:
            problem = f"cannot reach {self.url} ({_describe(error)}); start the server, or fix `url`"
            raise Transient(EngineError(problem), lost=True) from None
        except (ValueError, KeyError, TypeError):
            return {}

    async def post(self, route: str, body: dict[str, Any]) -> bytes:
        """One attempt. `Replicas` makes the others."""
        failed = f"{self.url}/{route} failed"
        try:
            async with self._session.post(f"{self.url}/{route}", data=orjson.dumps(body)) as response:
                data, status = await response.read(), response.status
        except (aiohttp.ClientError, TimeoutError) as error:
            lost = isinstance(error, aiohttp.ClientConnectorError | TimeoutError)
            raise Transient(EngineError(f"{failed}: {_describe(error)}"), lost=lost) from None
        if status == 200:
            return data
        text = " ".join(data.decode(errors="replace").split())
        problem = f"HTTP {status} {text[:300]}"
        if status == 413 or (status in (400, 422) and _TOO_LONG.search(text)):
            raise PromptTooLong(problem)
        kind = RequestRefused if status in (400, 403, 422, 500) else NotFound if status == 404 else EngineError
        if status < 500 and status not in (408, 429):
            raise kind(f"{failed}: {problem}")
        pause_s = retry_after(response.headers.get("Retry-After", ""))
        raise Transient(kind(f"{failed}: {problem}"), pause_s, lost=status in (502, 503) and not pause_s)


def retry_after(header: str) -> float:
    """In seconds, from either form of the header: a number or a date."""
    try:
        seconds = float(header)
    except ValueError:
        date = email.utils.parsedate_tz(header)
        seconds = email.utils.mktime_tz(date) - time.time() if date else 0.0
    return max(seconds, 0.0) if math.isfinite(seconds) else 0.0


def _describe(error: Exception) -> str:
    return str(error) or type(error).__name__
