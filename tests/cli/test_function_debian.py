# SPDX-License-Identifier: MIT
"""record --function on Debian's own binaries, unmodified."""

import re
import shutil
import socket
import subprocess

from hooked import Books, Hooked, numbered

LOOPBACK = "127.0.0.1"
REQUESTS = 2000


def free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


class Debian(Hooked):
    def need(self, program, package):
        return shutil.which(program) or self.skipTest(f"{package} is not installed")

    def test_redis_has_a_pass_for_each_command_that_it_ran(self):
        # The one binary is the server or the checker, according to its name.
        server = self.scratch / "redis-server"
        server.symlink_to(self.need("redis-check-rdb", "redis-tools"))
        port = free_port()
        settings = ["--bind", LOOPBACK, "--port", port, "--save", ""]
        recorder = self.start(
            *self.recorder(["processCommand"], server, *settings),
            cwd=self.scratch,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        # Nothing is sent to the port until this server says that it has it.
        log = ""
        while "Ready to accept connections" not in log:
            line = recorder.stdout.readline()
            self.assertTrue(line, log)
            log += line
        address = ["-h", LOOPBACK, "-p", port]
        self.succeed("redis-benchmark", *address, "-n", REQUESTS, "-c", 4, "-t", "set,get,incr")
        counter = self.succeed("redis-cli", *address, "get", "counter:__rand_int__")
        stats = self.succeed("redis-cli", *address, "info", "stats")
        self.succeed("redis-cli", *address, "shutdown", "nosave")
        log += recorder.communicate()[0]
        self.assertEqual((recorder.returncode, int(counter)), (0, REQUESTS), log)
        ran = int(re.search(r"total_commands_processed:(\d+)", stats)[1])
        self.assertGreater(ran, 3 * REQUESTS)
        # INFO does not count itself, and SHUTDOWN exits inside the function.
        self.assertEqual(self.books(), {"processCommand": Books(ran + 1, abandoned=1)})

    def test_malloc_in_the_threads_of_xz(self):
        text = self.file("text", "".join(f"{i * i}\n" for i in range(40_000)))
        xz = [self.need("xz", "xz-utils"), "-0", "-T4", "--block-size=32KiB", "--stdout", text]
        self.hook(["malloc"], *xz, options=["--ring", 1])
        # How many threads xz starts, and what each allocates, depends on their timing.
        threads = self.tags_by("tid")
        self.assertGreater(len(threads), 1)
        self.assertEqual(threads, [numbered(len(tags)) for tags in threads])
        self.assertEqual(self.books(), {"malloc": Books(sum(map(len, threads)))})

    def test_apt_catches_what_libstdcxx_throws_through_the_hook(self):
        """apt asks for the user's locale as it starts, and does without one that is unknown."""
        apt = self.need("apt-config", "apt")
        script = f"LC_ALL=C {apt} --version && LC_ALL=unknown {apt} --version"
        constructor = "std::locale::locale(char const*)@libstdc++.so.6"
        self.hook([constructor], "sh", "-c", script, options=["--ring", 1])
        self.assertEqual(list(self.books().values()), [Books(1, abandoned=1)])
