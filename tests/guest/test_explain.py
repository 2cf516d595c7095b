# SPDX-License-Identifier: MIT
"""Faults planted in a real program, recorded through the module."""

import json

from support import Case

PLANTED = {
    "work": ("instructions", 0),
    "data": ("data-misses", 1),
    "code": ("instruction-misses", 2),
    "branch": ("mispredictions", 1),
    "fault": ("page-faults", 0),
    "syscall": ("kernel", 2),
    "none": (None, 0),
}
STAGES = ["first", "second", "third"]
# The server runs on CPU 1 while CPU 0 records it, watches it and changes its events.
STEER = """
export RAWPMU_RING_MIB=1 WRITER_EVENTS=instructions RAWPMU_BACKEND={backend}
taskset -c 1 $BUILD/tests/programs/writer serve 500 >ready.{backend} &
server=$!
until [ -s ready.{backend} ]; do sleep 0.2; done
rawpmu record -p $server -o {backend} &
until [ -s {backend} ]; do sleep 0.2; done
rawpmu top -n 1 -d 0.3 >/dev/null
rawpmu ctl -p $server --timeout 30 -e branches,cycles || exit
sleep 1
kill $server
wait
"""
# Rescheduling, function-call and TLB interrupts on CPU 1 while the readers are at work. The kernel
# has housekeeping of its own, so this catches only an interrupt that comes at every attempt.
QUIET = """
interrupts() { awk '/RES|CAL|TLB/ { sum += $3 } END { print sum }' /proc/interrupts; }
for attempt in 1 2 3; do
    RAWPMU_RING_MIB=1 taskset -c 1 $BUILD/tests/programs/writer count 9000000000 &
    until [ "$(head -c 1 /dev/shm/rawpmu.$!.* 2>/dev/null | tr -d '\\0')" ]; do sleep 0.2; done
    sleep 2
    before=$(interrupts)
    rawpmu record -p $! --duration 0.3 -o quiet && rawpmu top -n 1 -d 0.2 >/dev/null &&
        rawpmu export -p $! >/dev/null && rawpmu ctl -p $! --sample 2 >/dev/null || exit
    sent=$(($(interrupts) - before))
    kill $!; wait
    [ $sent = 0 ] && break
done
echo $sent
"""
# khugepaged's interrupts come too seldom for that test to see.
HUGE_PAGES = """
rawpmu record -o unused sh -c 'grep -h THP_enabled /proc/$PPID/status /proc/self/status'
"""


class Explain(Case):
    def check_planted(self, profile, more=None):
        record = (
            "rawpmu record -e @tail --cpu 1 --ring 4 -o {0} $BUILD/tests/programs/planted {0} {1}"
        )
        commands = {name: record.format(name, stage) for name, (_, stage) in PLANTED.items()}
        results = self.in_lab(profile, commands | (more or {}), "--modelled-tsc")
        for name, (cause, stage) in PLANTED.items():
            with self.subTest(name):
                self.output(results[name])
                (region,) = self.json("explain", self.scratch / name)["regions"]
                first = [(found["cause"], found["stage"]) for found in region["causes"][:1]]
                self.assertEqual(first, [(cause, STAGES[stage])] if cause else [], region["causes"])
        return results

    def test_planted_faults_on_intel_and_quiet_readers(self):
        results = self.check_planted("skylake", {"quiet": QUIET, "huge": HUGE_PAGES})
        self.assertEqual(self.output(results["quiet"]), "0\n")
        reader, command = self.output(results["huge"], 3).split()[1::2]
        self.assertEqual((reader, command), ("0", "1"))
        (region,) = self.json("report", self.scratch / "work")["regions"]
        self.assertEqual(region["streams"][0]["smis"], 0)

    def test_planted_faults_on_amd(self):
        self.check_planted("zen4")

    def test_no_record_mixes_two_event_sets(self):
        backends = ("module", "perf")
        results = self.in_lab("zen3", {name: STEER.format(backend=name) for name in backends})
        for backend in backends:
            self.output(results[backend])
            text = self.rawpmu(
                "export", "--json", "--clean", "--region", "inner", self.scratch / backend
            )
            counts = [json.loads(line)["counts"] for line in text.splitlines()]
            self.assertEqual(
                {(c["instructions"], c["branches"]) for c in counts}, {(320, None), (320, 0)}
            )
