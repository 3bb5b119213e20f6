"""A server that costs next to nothing, in a process of its own: `PORT` out, `DELAY_S` in."""

import asyncio
import json
import re
import sys

USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
HEAD = {"id": "one", "created": 0, "model": "small"}


def response(content_type, body):
    head = f"HTTP/1.1 200 OK\r\ncontent-type: {content_type}\r\ncontent-length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()


def completion(part):
    message = {"role": "assistant", "content": '{"city": "Paris"}'}
    choice = {"index": 0, part: message, "finish_reason": "stop"}
    return json.dumps(HEAD | {"choices": [choice], "usage": USAGE})


PLAIN = response("application/json", completion("message"))
STREAM = response("text/event-stream", f"data: {completion('delta')}\n\ndata: [DONE]\n\n")


class Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.received = transport, b""

    def data_received(self, data):
        self.received += data
        head, ended, body = self.received.partition(b"\r\n\r\n")
        if ended and len(body) == int(re.search(rb"(?i)content-length: (\d+)", head)[1]):
            self.received, reply = b"", STREAM if re.search(rb'"stream": ?true', body) else PLAIN
            asyncio.get_running_loop().call_later(float(sys.argv[1]), self.transport.write, reply)


async def serve():
    server = await asyncio.get_running_loop().create_server(Connection, "127.0.0.1", backlog=256)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve())
