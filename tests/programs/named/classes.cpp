// SPDX-License-Identifier: MIT
// C++ names. Each function is called a different number of times, which shows which was hooked.
#define KEPT __attribute__((noinline))

static volatile int total;

namespace market
{
template <class T> struct Box {
	T value;
};

struct Book {
	KEPT Book()
	{
		total = 1;
	}
	KEPT void add(int)
	{
		total = 2;
	}
	KEPT void add(const char *, unsigned long)
	{
		total = 3;
	}
	KEPT void depth()
	{
		total = 4;
	}
	KEPT void depth() const
	{
		total = 5;
	}
	KEPT void operator<<(int)
	{
		total = 6;
	}
	KEPT void operator()(int)
	{
		total = 7;
	}
	KEPT __attribute__((abi_tag("v2"))) void label()
	{
		total = 8;
	}
};

template <class T> KEPT Box<T> wrap(T value)
{
	total = 9;
	return { value };
}
} // namespace market

namespace
{
KEPT void hidden()
{
	total = 10;
}
} // namespace

#define REPEAT(times, call)             \
	for (int i = 0; i < times; i++) \
	call

int main()
{
	market::Book book;

	REPEAT(2, book.add(1));
	REPEAT(3, book.add("", 1));
	REPEAT(4, book.depth());
	REPEAT(5, static_cast<const market::Book &>(book).depth());
	REPEAT(6, book << 1);
	REPEAT(7, book(1));
	REPEAT(8, book.label());
	REPEAT(9, market::wrap(market::Box<int>{ 1 }));
	REPEAT(10, hidden());
}
