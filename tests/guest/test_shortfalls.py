# SPDX-License-Identifier: MIT
"""record and ctl say which threads counted less than they were asked to, and why."""

import json

from guest import SKYLAKE, GuestCase, on, slow

RESTLESS = "head -c 16 /dev/zero >/run/ledger; restless=$BUILD/tests/programs/restless"
CPU_1 = "/sys/devices/system/cpu/cpu1/online"
CYCLE_CPU_1 = f"echo 0 >{CPU_1}; echo 1 >{CPU_1}"


class Shortfalls(GuestCase):
    @on(SKYLAKE)
    def test_a_thread_whose_cpu_is_taken(self):
        script = "region a passes 5 threads 2 '(' region a passes 5 ')'"
        record = f"rawpmu record --json -o /run/c --cpu 1 -- $restless /run/ledger {script}"
        result = self.shell(f"{RESTLESS}; {record}")
        shortfalls = json.loads(self.output(result))["shortfalls"]
        self.assertEqual(len({one["tid"] for one in shortfalls} - {shortfalls[0]["pid"]}), 2)
        self.assertRegex(
            result.stderr,
            r"threads \d+, \d+ measured only time, and not cycles, instructions.*CPU 1 is busy",
        )

    @slow
    @on(SKYLAKE, last=True)
    def test_a_session_that_is_lost_to_hotplug(self):
        script = "region a passes 30 wait passes 70"
        result = self.shell(f"""{RESTLESS}; mkfifo /run/go
            rawpmu record -o /run/c --cpu 1 -- $restless /run/ledger {script} </run/go |
                {{ read pid; {CYCLE_CPU_1}; taskset -p 2 $pid; }} 3>/run/go""")
        self.assertRegex(result.stderr, r"thread \d+ counted nothing in 70 of 100 passes of 'a'")

    @slow
    @on(SKYLAKE, last=True)
    def test_a_change_of_events_after_hotplug(self):
        result = self.shell(f"""taskset -c 1 $BUILD/tests/programs/writer serve 200 | {{
            read ready; pid=$(rawpmu ctl | awk 'NR == 2 {{ print $1 }}'); {CYCLE_CPU_1}
            rawpmu ctl -p $pid -e branches --timeout 600; status=$?; kill $pid; exit $status
        }}""")
        self.assertRegex(self.output(result, 3), r"(?s) inner +on .* time .* path +on .* time ")
        self.assertRegex(result.stderr, "now measures only time: the claim on CPU 1 was lost")
