# SPDX-License-Identifier: MIT
"""Where report --html puts its dots, and what it leaves out."""

import re

from captures import END, header, passes, record, stream
from support import Case

PLOT_WIDTH = 540 - 64 - 18


class Page(Case):
    def page(self, data):
        return self.rawpmu("report", "--html", self.file("capture", header() + data + END))

    def figure(self, page, caption):
        (found,) = re.findall(rf"(?s)<figcaption>{caption}</figcaption>.*?</figure>", page)
        return found

    def dots(self, page, caption):
        found = re.findall(r'cx="(.*?)" cy="(.*?)"', self.figure(page, caption))
        return [(float(x), float(y)) for x, y in found]

    def runs_a_day_apart(self, numbers):
        data = b""
        for number, run in enumerate(numbers):
            data += stream(number, run, **{"start.unix_ns": run * 86400 * 10**9})
            data += passes([record(i, [[100 + i]]) for i in range(20)], number)
        return self.page(data)

    def test_runs_stand_side_by_side(self):
        page = self.runs_a_day_apart([0, 1, 5])
        across = sorted({x for x, _ in self.dots(page, "Passes over time")})
        self.assertEqual(len(across), 60)
        self.assertLess(max(b - a for a, b in zip(across, across[1:], strict=False)), 20)
        self.assertEqual(re.findall(r">run (\d+): 82 s<", page), ["1", "2", "6"])

    def test_the_labels_of_many_runs_do_not_collide(self):
        labels = re.findall(r'x="([\d.]+)"[^>]*>run \d+<', self.runs_a_day_apart(range(300)))
        self.assertGreater(len(labels), 10)
        self.assertGreater(float(labels[1]) - float(labels[0]), 50)

    def test_an_outlier_does_not_flatten_a_counter(self):
        events = ("cycles", "instructions", "branch-misses")
        rows = [[100, 100 + 9 * i, 50 + i, i % 4] for i in range(100)] + [[10**7, 10**7, 60, 9999]]
        records = [record(i, [row]) for i, row in enumerate(rows)]
        page = self.page(stream(events=events) + passes(records))
        for event in events:
            across = sorted(x for x, _ in self.dots(page, f"{event}:u"))
            self.assertGreater(across[-10] - across[0], 20, event)
            self.assertEqual(
                "count (log)" in self.figure(page, f"{event}:u"), event != "instructions"
            )

    def test_equal_times_do_not_bunch_at_the_start(self):
        page = self.page(stream() + passes([record(i, [[100]]) for i in range(20000)]))
        across = [x for x, _ in self.dots(page, "Passes over time")]
        early = sum(x < min(across) + PLOT_WIDTH / 20 for x in across)
        self.assertLess(early, len(across) / 10)

    def test_events_that_were_never_counted_are_left_out(self):
        described = {"counters": 0, "mark_counters": 0, "costs": " ".join("0" * 8)}
        data = stream(events=("branch-misses",), backend="time", **described)
        page = self.page(data + passes([record(i, [[100 + i]]) for i in range(20)]))
        self.assertIn("The slowest passes", page)
        self.assertNotIn("branch-misses", page)
        self.assertNotIn("Counters against", page)
