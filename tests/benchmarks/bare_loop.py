"""The least that a batch could do: 32 threads posting to `URL`, with no check and no record."""

import sys
from concurrent.futures import ThreadPoolExecutor

import httpx


def ask(number):
    body = {"model": "small", "messages": [{"role": "user", "content": f"Task {number}"}]}
    return client.post(sys.argv[1], json=body).json()["choices"][0]["message"]["content"]


limits = httpx.Limits(max_keepalive_connections=32)
with httpx.Client(limits=limits) as client, ThreadPoolExecutor(32) as pool:
    assert all(pool.map(ask, range(int(sys.argv[2]))))
