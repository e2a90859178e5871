"""A loopback model that answers after a fixed delay, with four true quotes from the prompt's sources."""

import asyncio
import json
import re
import socket
import sys

from aiohttp import web

_SOURCE = re.compile(r'<source label="(S\d+)"[^>]*>\nTitle: .*?\n(.*?)\n</source>', re.S)


def answer_to(prompt: str) -> str:
    sentences = [(label, each) for label, text in _SOURCE.findall(prompt) for each in text.split(". ")]
    quotes = [(label, each) for label, each in sentences if len(each.split()) >= 8]
    claims = [
        {"text": quote, "source": label, "quote": quote, "favours": "success"}
        for label, quote in quotes[:: max(1, len(quotes) // 4)][:4]
    ]
    argument = "The earlier studies point one way, and the dose is the one that they used."
    return json.dumps(
        {"claims": claims, "argument": argument, "verdict": "success", "probability": 0.7, "mechanism": None}
    )


async def complete(request: web.Request) -> web.Response:
    body = await request.json()
    await asyncio.sleep(int(request.match_info["delay"]) / 1000)
    request.app["served"][0] += 1
    message = {"role": "assistant", "content": answer_to(body["messages"][-1]["content"])}
    return web.json_response(
        {
            "id": "benchmark",
            "object": "chat.completion",
            "created": 0,
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 1000, "completion_tokens": 300, "total_tokens": 1300},
        }
    )


async def served(request: web.Request) -> web.Response:
    return web.json_response(request.app["served"][0])


def main() -> None:
    """Prints its port. The delay in milliseconds is the first part of the path."""
    app = web.Application()
    app["served"] = [0]
    app.add_routes([web.post("/{delay}/v1/chat/completions", complete), web.get("/served", served)])
    listener = socket.create_server(("127.0.0.1", 0), backlog=512)
    print(listener.getsockname()[1], file=sys.stdout, flush=True)
    web.run_app(app, sock=listener, print=None, access_log=None)


if __name__ == "__main__":
    main()
