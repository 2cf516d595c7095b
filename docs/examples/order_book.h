/* SPDX-License-Identifier: MIT */
/* A small limit order book, and a feed of orders for it. */
#ifndef ORDER_BOOK_H
#define ORDER_BOOK_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { PRICES = 256, ACCOUNTS = 1 << 18, BUSY_ACCOUNTS = 16, BUY = 0, SELL = 1 };

struct order {
	uint32_t id, account, side, price, quantity;
};

struct book {
	uint32_t resting[2][PRICES];
	uint32_t best[2];
	struct {
		int64_t position, limits[31];
	} accounts[ACCOUNTS];
	uint64_t sent;
};

static inline void book_init(struct book *book)
{
	memset(book, 0, sizeof(*book));
	book->best[SELL] = PRICES - 1;
}

/*
 * Nearly every order comes from a few busy accounts. One in 200 comes from any account, whose data
 * is then unlikely to be in the cache. Those orders make the tail.
 */
static inline uint64_t next_message(uint64_t *seed)
{
	uint64_t random, account;

	*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
	random = *seed >> 24;
	account = (random >> 12) % (random % 200 ? BUSY_ACCOUNTS : ACCOUNTS);
	return account << 32 | (*seed >> 48);
}

static inline struct order decode(uint64_t message, uint32_t id)
{
	uint32_t side = message & 1;

	return (struct order){ id, (uint32_t)(message >> 32), side,
			       PRICES / 2 + (message >> 1 & 3) - 2 + side, 1 + (message >> 4 & 7) };
}

/* Trades at the best opposite price, and books the remainder. Returns the quantity traded. */
static inline uint32_t match(struct book *book, const struct order *order)
{
	uint32_t *best = &book->best[!order->side], *against = &book->resting[!order->side][*best];
	bool crosses = order->side == BUY ? order->price >= *best : order->price <= *best;
	uint32_t traded = crosses ? (*against < order->quantity ? *against : order->quantity) : 0;

	*against -= traded;
	book->resting[order->side][order->price] += order->quantity - traded;
	book->best[order->side] = order->price;
	return traded;
}

static inline bool within_limits(struct book *book, const struct order *order, uint32_t traded)
{
	int64_t room = 1 << 30;

	book->accounts[order->account].position += order->side == BUY ? traded : -(int64_t)traded;
	for (int i = 0; i < 31; i += 6)
		room += book->accounts[order->account].limits[i];
	return book->accounts[order->account].position < room;
}

#endif
