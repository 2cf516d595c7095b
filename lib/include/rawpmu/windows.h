/* SPDX-License-Identifier: MIT */
/* The functions that put a C++ body in the library's window. Include <rawpmu/bench.h>, not this. */
#ifndef RAWPMU_WINDOWS_H
#define RAWPMU_WINDOWS_H

#include "case.h"
#include "keep.h"

/* clang-format off */
namespace rawpmu_private_ {

/* Calls a function, and holds what it returns, if anything. */
template <class Result> struct held {
	template <class Function, class... Arguments>
	RAWPMU_ALWAYS_ explicit held(Function &function, Arguments &...arguments)
		: value(function(arguments...))
	{
		/* A reference may lead to something that must not be written. */
		typedef typename std::remove_reference<Result>::type type;

		rawpmu_keep(static_cast<const type &>(value));
	}
	Result value;
};

template <> struct held<void> {
	template <class Function, class... Arguments>
	RAWPMU_ALWAYS_ explicit held(Function &function, Arguments &...arguments)
	{
		function(arguments...);
	}
};

#define RAWPMU_HOLD_(name, ...) held<decltype(result_of(__VA_ARGS__))> name(__VA_ARGS__)
template <class Function, class... Arguments>
auto result_of(Function &function, Arguments &...arguments) -> decltype(function(arguments...));

/* The result is destroyed after the window. */
template <class Body, class... Input> RAWPMU_ALWAYS_ inline void measure(Body &body, Input &...input)
{
	RAWPMU_START_();
	RAWPMU_HOLD_(result, body, input...);
	RAWPMU_STOP_();
}

/* Letting its address escape makes the compiler finish the input first, and forget its contents. */
template <class Body, class Input> RAWPMU_ALWAYS_ inline void measure_on(Body &body, held<Input> &input)
{
	keeper<in_memory, true>::keep(input.value);
	measure(body, input.value);
}

template <class Body> RAWPMU_ALWAYS_ inline void measure_on(Body &body, held<void> &)
{
	measure(body);
}

inline void empty(void *)
{
	RAWPMU_START_();
	RAWPMU_STOP_();
}

/* A body each of whose executions gets a set-up of its own. */
template <class SetUp, class Body> struct fresh {
	SetUp &set_up;
	Body &body;

	static void single(void *data) RAWPMU_TRY_
	{
		fresh &self = *static_cast<fresh *>(data);
		Body &body = self.body;
		RAWPMU_HOLD_(input, self.set_up);

		measure_on(body, input);
	} RAWPMU_RETHROW_(nullptr)
};

/* A body that can be executed again and again. @data is its address. */
template <class Body> struct repeatable {
	static void single(void *data) RAWPMU_TRY_
	{
		measure(*static_cast<Body *>(data));
	} RAWPMU_RETHROW_(nullptr)

	/* Both lengths run this same loop, so its own instructions cancel out. */
	static void repeat(void *data, uint64_t turns, int twice) RAWPMU_TRY_
	{
		Body &body = *static_cast<Body *>(data);

		static_assert(RAWPMU_TURN_COPIES_ == 8, "the library divides by this");
		RAWPMU_START_();
		do {
			RAWPMU_KEEP(twice);
			if (__builtin_expect(twice, 1)) {
				RAWPMU_4_(RAWPMU_HOLD_(result, body))
				RAWPMU_4_(RAWPMU_HOLD_(result, body))
			}
			RAWPMU_BARRIER();
			RAWPMU_4_(RAWPMU_HOLD_(result, body))
			RAWPMU_4_(RAWPMU_HOLD_(result, body))
			RAWPMU_KEEP(turns);
		} while (--turns);
		RAWPMU_STOP_();
	} RAWPMU_RETHROW_(nullptr)
};
#undef RAWPMU_HOLD_

/* A function with its one argument. */
template <class Function, class Argument> struct bound {
	Function &function;
	Argument argument;

	RAWPMU_ALWAYS_ auto operator()() -> decltype(function(argument)) { return function(argument); }
};

} /* namespace rawpmu_private_ */
/* clang-format on */

#endif
