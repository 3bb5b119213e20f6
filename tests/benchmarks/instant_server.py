"""A server that costs next to nothing, in a process of its own: `PORT` out, `DELAY_S` in."""

import asyncio
import functools
import json
import re
import sys

USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
HEAD = {"id": "one", "created": 0, "model": "small"}


def response(content_type, body):
    head = f"HTTP/1.1 200 OK\r\ncontent-type: {content_type}\r\ncontent-length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()


def completion(part, city):
    message = {"role": "assistant", "content": json.dumps({"city": city})}
    choice = {"index": 0, part: message, "finish_reason": "stop"}
    return json.dumps(HEAD | {"choices": [choice], "usage": USAGE})


@functools.cache
def reply_with(city, is_stream):
    if is_stream:
        events = f"data: {completion('delta', city)}\n\ndata: [DONE]\n\n"
        return response("text/event-stream", events)
    return response("application/json", completion("message", city))


class Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.received = transport, b""

    def data_received(self, data):
        self.received += data
        head, ended, body = self.received.partition(b"\r\n\r\n")
        if ended and len(body) == int(re.search(rb"(?i)content-length: (\d+)", head)[1]):
            differs = b'"large"' in body and re.search(rb"order (8\d|9[01])\b", body)
            is_stream = bool(re.search(rb'"stream": ?true', body))
            self.received, reply = b"", reply_with("Lyon" if differs else "Paris", is_stream)
            asyncio.get_running_loop().call_later(float(sys.argv[1]), self.transport.write, reply)


async def serve():
    server = await asyncio.get_running_loop().create_server(Connection, "127.0.0.1", backlog=256)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve())
