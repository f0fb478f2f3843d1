"""JSON over HTTP to one model server, with retries."""

import asyncio
import json
import os
import random
import re
import time
from typing import Any

import aiohttp

from rootstill.core.config import RoleConfig
from rootstill.core.errors import EngineError, PromptTooLong, RequestRefused, RootstillError

FIRST_PAUSE_S = 0.5
LONGEST_PAUSE_S = 60
GIVE_UP_S = 1800
"""No retry starts after this long, so that a server that hangs does not hold a run for hours."""
_TOO_LONG = re.compile(r"context[ _](length|window|size)|too (long|large)|maximum model length|max_model_len", re.I)


class Server:
    def __init__(self, url: str, role: RoleConfig) -> None:
        self.url = url
        self._retries = role.retries
        headers = {}
        if role.api_key_env:
            if not (key := os.environ.get(role.api_key_env, "").strip()):
                raise RootstillError(
                    f"the environment variable {role.api_key_env} is empty; put the key to {url} in it"
                )
            headers["Authorization"] = f"Bearer {key}"
        self._session = aiohttp.ClientSession(
            headers=headers,
            connector=aiohttp.TCPConnector(limit=0),  # Each role limits its own requests.
            timeout=aiohttp.ClientTimeout(total=role.timeout_s, sock_connect=30),
        )

    async def aclose(self) -> None:
        await self._session.close()

    async def models(self) -> dict[str, dict[str, Any]]:
        """What the server lists, by name; nothing if it keeps no list. Fails at once if no server is there."""
        try:
            async with self._session.get(f"{self.url}/models", timeout=aiohttp.ClientTimeout(total=20)) as response:
                if response.status == 401:
                    raise RootstillError(
                        f"{self.url} wants a valid key; name the variable that holds it in api_key_env"
                    )
                return {card["id"]: card for card in json.loads(await response.read())["data"]}
        except (aiohttp.ClientError, TimeoutError) as error:
            raise EngineError(f"cannot reach {self.url} ({_describe(error)}); start the server, or fix `url`") from None
        except (ValueError, KeyError, TypeError):
            return {}

    async def post(self, route: str, body: dict[str, Any]) -> bytes:
        asked_pause, deadline = 0.0, time.monotonic() + GIVE_UP_S
        for attempt in range(self._retries + 1):
            if time.monotonic() > deadline:
                break
            if attempt:
                pause = max(asked_pause, FIRST_PAUSE_S * 2 ** (attempt - 1) * random.uniform(1, 1.5))
                await asyncio.sleep(min(pause, LONGEST_PAUSE_S))
            try:
                async with self._session.post(f"{self.url}/{route}", json=body) as response:
                    data = await response.read()
            except (aiohttp.ClientError, TimeoutError) as error:
                kind, problem = EngineError, _describe(error)
                continue
            if response.status == 200:
                return data
            text = " ".join(data.decode(errors="replace").split())
            kind = RequestRefused if response.status in (400, 403, 422, 500) else EngineError
            problem = f"HTTP {response.status} {text[:300]}"
            if response.status == 413 or (response.status in (400, 422) and _TOO_LONG.search(text)):
                raise PromptTooLong(problem)
            if response.status < 500 and response.status not in (408, 429):
                break
            retry_after = response.headers.get("Retry-After", "")
            asked_pause = float(retry_after) if retry_after.isdecimal() else 0.0
        raise kind(f"{self.url}/{route} failed: {problem}")


def _describe(error: Exception) -> str:
    return str(error) or type(error).__name__
