"""The peers of the wave benchmark: `wave_peers.py bare|rlms URL FOLDER`. It prints the seconds that the wave took.

Neither is charged for its start-up, or for reading the room.
"""

import asyncio
import sys
import time
from pathlib import Path

CONNECTIONS = 256
INSTRUCTION = "List the risks."


def bare(url: str, documents: dict[str, str]) -> float:
    import aiohttp

    async def wave() -> None:
        texts = iter(documents.values())

        async def drain() -> None:
            for text in texts:
                body = {"model": "reader", "messages": [{"role": "user", "content": f"{text}\n\n{INSTRUCTION}"}]}
                async with session.post(f"{url}/chat/completions", json=body) as response:
                    (await response.json())["choices"][0]["message"]["content"]

        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=CONNECTIONS)) as session:
            await asyncio.gather(*(drain() for _ in range(CONNECTIONS)))

    began = time.perf_counter()
    asyncio.run(wave())
    return time.perf_counter() - began


def rlms(url: str, documents: dict[str, str]) -> float:
    from rlm import RLM

    root, reader = ({"base_url": url, "api_key": "none", "model_name": name} for name in ("rlms", "reader"))
    model = RLM(backend_kwargs=root, other_backends=["openai"], other_backend_kwargs=[reader])
    began = time.perf_counter()
    model.completion(documents)
    return time.perf_counter() - began


if __name__ == "__main__":
    peer, url, folder = sys.argv[1:]
    room = {path.name: path.read_text() for path in sorted(Path(folder, "documents").iterdir())}
    print({"bare": bare, "rlms": rlms}[peer](url, room))
