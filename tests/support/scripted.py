"""Stand-ins for models, for testing the harness and its faults."""

import asyncio
import inspect
import json
import threading

from aiohttp import web

from rootstill.engines import preflight
from rootstill.engines.types import Sample

RESET = object()
"""As a reply: drop the connection."""


CLOSING = " ".join(["That is all."] * 16)
"""A reply with no code that ends an episode at once: it is long enough to be the memo, if there is none."""


def fence(code):
    return f"```python\n{code}\n```"


def tool_call(code, name="python"):
    function = {"name": name, "arguments": json.dumps({"code": code})}
    return {"content": None, "tool_calls": [{"id": "c1", "type": "function", "function": function}]}


def turns(*replies):
    """A root that gives these replies in order, and then a reply with no code."""

    def root(body):
        turn = sum(message["role"] == "assistant" for message in body["messages"])
        return replies[turn] if turn < len(replies) else CLOSING

    return root


def prompt_of(body):
    return body["messages"][-1]["content"]


class ScriptedServer:
    """A chat server on loopback. `models` maps a name to a function from a request to a text, message or response."""

    def __init__(self):
        self.models = {"reader": lambda body: "Noted."}
        self.routes = {}
        self.companions = []
        """Other servers, which are closed with this one."""
        self.requests = []
        self.preflights = []
        """Trial requests before a stage, which the models do not see. Set it to None to have them answer these too."""
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.url = asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()

    def asked(self, model):
        return [body for body in self.requests if body.get("model") == model]

    def close(self):
        for server in self.companions:
            server.close()
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    async def _start(self):
        app = web.Application(client_max_size=1 << 28)
        app.router.add_get("/v1/models", self._list)
        app.router.add_post("/v1/{route:.+}", self._post)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    async def _stop(self):
        await self._runner.cleanup()
        for task in (hanging := asyncio.all_tasks() - {asyncio.current_task()}):
            task.cancel()
        await asyncio.gather(*hanging, return_exceptions=True)

    async def _list(self, request):
        return web.json_response({"data": [{"id": name, "max_model_len": 32768} for name in self.models]})

    async def _post(self, request):
        body = await request.json()
        if self.preflights is not None and body.get("messages") == [{"role": "user", "content": preflight.PROMPT}]:
            self.preflights.append(body)
            return web.json_response({"choices": [{"finish_reason": "stop", "message": {"content": "OK"}}]})
        self.requests.append(body)
        reply = (self.routes.get(request.match_info["route"]) or self.models[body["model"]])(body)
        reply = await reply if inspect.isawaitable(reply) else reply
        if reply is RESET:
            request.transport.abort()
            return web.Response()
        if isinstance(reply, web.Response):
            return reply
        if inspect.isasyncgen(reply):  # Its items are the chunks of a stream.
            await (stream := web.StreamResponse(headers={"Content-Type": "text/event-stream"})).prepare(request)
            async for chunk in reply:
                await stream.write(f"data: {json.dumps(chunk)}\n\n".encode())
            await stream.write(b"data: [DONE]\n\n")
            return stream
        message = {"content": reply} if isinstance(reply, str) else dict(reply)
        choice = {"finish_reason": message.pop("finish_reason", "stop"), "message": message}
        usage = {"prompt_tokens": len(json.dumps(body["messages"])) // 4, "completion_tokens": 5}
        return web.json_response({"choices": [choice], "usage": usage})


class ScriptedTokens:
    """A token engine that gives these lists of ids in order."""

    def __init__(self, *replies):
        self.replies = replies
        self.prompts = []

    async def check(self, role, adapter=None):
        pass

    async def generate(self, prompt, decoding):
        ids = self.replies[len(self.prompts)]
        self.prompts.append(list(prompt))
        return Sample(tuple(ids), (-1.0,) * len(ids), "stop" if ids[-1] in decoding.stop_ids else "length")
