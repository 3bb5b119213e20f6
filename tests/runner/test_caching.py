import json
import time

import pytest

from tests.support.server import Answer

SYSTEM = "Label the ticket by these rules. " * 485  # 4,000 tokens
PRICES = {"cost_cached_input_per_mtok": 0.1, "cost_cache_write_per_mtok": 1.25}


def parts_of(body):
    for content in (body.get("system", []), *(each["content"] for each in body["messages"])):
        yield from [{"text": content}] if isinstance(content, str) else content


class Cache:
    """Bills as documented: only a marked start is kept, once its call has been answered."""

    def __init__(self):
        self.kept, self.writes, self.bill, self.uncached = set(), 0, [], []

    def __call__(self, seen):
        text = start = ""
        for part in parts_of(seen.body):
            text += part["text"]
            start = text if part.keys() & {"cache_control", "prompt_cache_breakpoint"} else start
        tokens, marked = len(text) // 4, len(start) // 4 if len(start) >= 4 * 1024 else 0
        read, written = (marked, 0) if start in self.kept else (0, marked)
        if written:
            self.writes += 1
            time.sleep(0.2)
            self.kept.add(start)
        self.bill.append((tokens - marked + read * 0.1 + written * 1.25 + 2 * 2) / 1e6)
        self.uncached.append((tokens + 2 * 2) / 1e6)
        return Answer("bug", tokens=(tokens, 2), cache=(read, written))


@pytest.fixture(params=["openai", "anthropic"])
def cache(ladder, server, request):
    url = f"{server.url}/v1" if request.param == "openai" else server.url
    ladder.configure(providers={"acme": {"protocol": request.param, "base_url": url}})
    ladder.configure_model("small", **PRICES)
    ladder.write("rules.txt", SYSTEM)
    server.on("small", cache := Cache())
    return cache


@pytest.mark.slow
def test_a_thousand_rows_behind_one_system_text_cost_under_a_fifth(ladder, cache):
    rows = ladder.batch({"n": n} for n in range(1000))
    ladder("dispatch", "Ticket {{n}}", "--batch", rows, "--system-file", "rules.txt", "-j", 16)
    report = ladder.json("report")
    assert (cache.writes, report["total"]["cost_usd"]) == (1, pytest.approx(sum(cache.bill)))
    assert sum(cache.bill) < sum(cache.uncached) / 5
    assert report["cache"]["saved_usd"] == pytest.approx(sum(cache.uncached) - sum(cache.bill))


@pytest.mark.parametrize("shared", ["file", "prompt", "examples"])
def test_whatever_is_shared_comes_first(ladder, cache, shared):
    rows = [{"prompt": f"Ticket {n}", "files": str(ladder.write(f"{n}", f"{n}"))} for n in range(4)]
    examples = ladder.batch([{"input": SYSTEM, "output": "bug"}], "examples.jsonl")
    words = {"file": ("-f", "rules.txt"), "examples": ("--examples", examples), "prompt": ()}
    if shared == "prompt":
        rows = [{"prompt": f"{SYSTEM}\nTicket {n}"} for n in range(4)]
    ladder("dispatch", "--batch", ladder.batch(rows), *words[shared])
    assert (cache.writes, ladder.json("report")["cache"]["hits"]) == (1, 3)


@pytest.mark.parametrize(
    "start", [f"Label these.\n{SYSTEM} Text: ", "規" * 5000], ids=["line", "word"]
)
def test_the_rows_that_share_an_opening_use_it_though_others_do_not(ladder, cache, start):
    prompts = [*(f"{start}{n}" for n in range(4)), f"Another kind. {SYSTEM}"]
    ladder("dispatch", "--batch", ladder.batch({"prompt": prompt} for prompt in prompts))
    assert (cache.writes, ladder.json("report")["cache"]["hits"]) == (1, 3)


def test_long_instructions_go_before_each_rows_own_file(ladder, server, cache):
    for n in range(3):
        ladder.write(f"docs/{n}", f"Page {n}")
    ladder("dispatch", SYSTEM, "--each", "docs")
    assert (cache.writes, ladder.json("report")["cache"]["hits"]) == (1, 2)
    assert server.seen[0].prompt.startswith(f"{SYSTEM}\n\ndocs/")


def test_a_prompt_that_is_sent_once_pays_no_premium(ladder, server, cache):
    ladder("dispatch", "Ticket", "--system-file", "rules.txt")
    for count in (1, 2):
        rows = ladder.batch({"n": n} for n in range(count))
        ladder("dispatch", "{{n}}", "--batch", rows, "--system-file", "rules.txt", "--key", "k")
    assert (len(server.seen), cache.writes) == (3, 0)
    assert all("explicit" in json.dumps(x.body) for x in server.seen if "chat" in x.path)
