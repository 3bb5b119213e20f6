"""A real PostgreSQL server in a scratch folder, and a relay that can slow or cut a client."""

import contextlib
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import quote, urlsplit

import psycopg

PASSWORD = "pg-s3cret/pass"
# Neither program runs as root.
AS_NOBODY = {"user": "nobody", "cwd": "/"} if os.getuid() == 0 else {}


def program(name):
    debians = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    return shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *debians, "/usr/sbin"]))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self, durable=False):
        """Tests need no flushing to disk, even across a restart. A benchmark does."""
        self.folder, self.port, self._count = (
            Path(tempfile.mkdtemp()),
            free_port(),
            itertools.count(),
        )
        self._settings = (
            f"-p {self.port} -h 127.0.0.1 -k '' -c max_connections=300 -c fsync={durable}"
        )

    def __enter__(self):
        assert program("initdb"), "PostgreSQL's server is not installed"
        (self.folder / "password").write_text(PASSWORD)
        if AS_NOBODY:
            shutil.chown(self.folder, "nobody")
        how = ("-U", "ladder", "-A", "md5", "--pwfile", self.folder / "password", "--no-sync")
        self._run("initdb", *how, "-E", "UTF8", "--locale", "C.UTF-8")
        self._control("start")
        return self

    def __exit__(self, *error):
        self._control("stop")
        shutil.rmtree(self.folder)

    def restart(self):
        """As after a crash."""
        self._control("restart")

    def url(self, database="postgres", port=None):
        return f"postgresql://ladder:{quote(PASSWORD, '')}@127.0.0.1:{port or self.port}/{database}"

    def new_database(self):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := f'test{next(self._count)}')}")
        return self.url(name)

    def drop(self, url):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _control(self, action):
        self._run(
            "pg_ctl",
            "-w",
            "-m",
            "immediate",
            "-l",
            self.folder / "log",
            "-o",
            self._settings,
            action,
        )

    def _run(self, name, *words):
        command = [program(name), "-D", self.folder / "data", *words]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **AS_NOBODY)


class Relay:
    """Between a client and the server. `delay` is added to each round trip."""

    def __init__(self, url, delay=0):
        self._listener, self._delay, self._open = socket.create_server(("127.0.0.1", 0)), delay, []
        self._port = urlsplit(url).port
        self.url = url.replace(f":{self._port}/", f":{self._listener.getsockname()[1]}/")
        self.refuses = False

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *error):
        self._listener.close()
        self.cut()

    def cut(self):
        for each in self._open:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while client := self._listener.accept()[0]:
                if self.refuses:
                    client.close()
                    continue
                self._open += (
                    (server := socket.create_connection(("127.0.0.1", self._port))),
                    client,
                )
                for ends in ((client, server, self._delay), (server, client, 0)):
                    threading.Thread(target=_pass_on, args=ends, daemon=True).start()


def _pass_on(source, target, delay):
    with contextlib.suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 20):
            time.sleep(delay)
            target.sendall(data)
        target.shutdown(socket.SHUT_RDWR)
