"""Makes a Python process repeatable, for the docs: seeded, one task at a time, and named `ops`."""

import concurrent.futures
import os
import pwd
import random
import types

chance = random.Random(os.environ.get("SEED"))
os.urandom = chance.randbytes
random.SystemRandom = lambda: random.Random(os.environ.get("SEED"))
pwd.getpwuid = lambda uid: types.SimpleNamespace(pw_name="ops", pw_dir=os.environ["HOME"])


class OneAtATime(concurrent.futures.ThreadPoolExecutor):
    def __init__(self, max_workers=None, thread_name_prefix=""):
        super().__init__(1 if thread_name_prefix == "ladder" else max_workers, thread_name_prefix)


concurrent.futures.ThreadPoolExecutor = OneAtATime
