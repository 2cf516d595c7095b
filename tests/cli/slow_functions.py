# SPDX-License-Identifier: MIT
"""record --function on programs with very many threads and forks."""

from hooked import CALLS, Books, Hooked, told

MOST_THREADS = 1024


class Crowds(Hooked):
    def test_live_threads_have_bounded_rings_and_the_rest_are_counted(self):
        done = self.hook(["work"], CALLS, "live_threads", MOST_THREADS + 19)
        self.assertEqual(self.books(loss_unknown=True), {"work": Books(3 * (MOST_THREADS + 1))})
        self.assert_missing(3 * 19, done)
        self.assertLess(told(done)["shared_kib"], 320 << 10)

    def test_more_short_threads_than_may_live_at_once(self):
        # The addresses of a closed session are reused only after 1,024 others have been closed.
        done = self.hook(["work"], CALLS, "short_threads", 2400)
        self.assertEqual(self.books(), {"work": Books(7200)})
        grown = told(done)
        self.assertLessEqual(grown["mappings"], 2)
        self.assertLessEqual(grown["private_kib"], 256)
        self.assertLessEqual(grown["shared_kib"], 256)

    def test_many_forks_while_other_threads_make_first_calls(self):
        self.check({"work": 900}, CALLS, "forks_among_first_calls", 300)

    def test_a_long_signal_storm(self):
        done = self.hook(["work"], CALLS, "signal_storm", 50_000)
        books = self.books()["work"]
        self.assertEqual((books.passes + books.dropped, books.abandoned), (told(done)["calls"], 0))

    def test_a_library_that_is_opened_again_and_again(self):
        self.check({"plugin_indirect@libplugin.so": 2000}, CALLS, "plugins", 500)
