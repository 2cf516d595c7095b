/* SPDX-License-Identifier: MIT */
/* Making C or C++ into code for rawpmu_bench(). Include <rawpmu.h>, not this. */
#ifndef RAWPMU_CODE_H
#define RAWPMU_CODE_H

/* clang-format off */

/* Makes the compiler compute a variable here and forget its value, so that the work is kept. */
#define RAWPMU_KEEP(integer_or_pointer) __asm__ __volatile__("" : "+r"(integer_or_pointer))
/* As RAWPMU_KEEP(), for a floating-point or vector variable. */
#define RAWPMU_KEEP_FLOAT(value) __asm__ __volatile__("" : "+x"(value))
/* Makes the compiler emit every earlier store, and repeat later loads. It is no instruction. */
#define RAWPMU_BARRIER() __asm__ __volatile__("" : : : "memory")

/*
 * Starts the window. The first pair is a rehearsal, which the library drops. Without the fences, a
 * short body would overlap the library's own work, and read some nanoseconds too low.
 */
#define RAWPMU_LFENCE_() __asm__ __volatile__("lfence" : : : "memory")
#define RAWPMU_START_() \
	do { \
		rawpmu_code_prepare_(); \
		rawpmu_code_begin_(); \
		rawpmu_code_end_(); \
		rawpmu_code_begin_(); \
		RAWPMU_LFENCE_(); \
	} while (0)
/* Ends it. The barrier prevents a tail call, which would put the epilogue in the window. */
#define RAWPMU_STOP_() do { RAWPMU_LFENCE_(); rawpmu_code_end_(); RAWPMU_BARRIER(); } while (0)

/* An exception passes through the library, which must first close its session. */
#if defined(__cplusplus) && defined(__EXCEPTIONS)
#define RAWPMU_TRY_ try
#define RAWPMU_RETHROW_(function) catch (...) { rawpmu_code_abandon_(function); throw; }
#else
#define RAWPMU_TRY_
#define RAWPMU_RETHROW_(function)
#endif

/* Copies of a statement, and a function that runs its statements in a loop of 32 turns. */
#define RAWPMU_4_(...) { __VA_ARGS__; RAWPMU_BARRIER(); } { __VA_ARGS__; RAWPMU_BARRIER(); } \
		       { __VA_ARGS__; RAWPMU_BARRIER(); } { __VA_ARGS__; RAWPMU_BARRIER(); }
#define RAWPMU_16_(...) RAWPMU_4_(__VA_ARGS__) RAWPMU_4_(__VA_ARGS__) \
			RAWPMU_4_(__VA_ARGS__) RAWPMU_4_(__VA_ARGS__)
#define RAWPMU_LOOP_(function, setup, ...) \
	static void function(void *data) RAWPMU_TRY_ \
	{ \
		int rawpmu_turn_; \
		setup; \
		(void)data; \
		RAWPMU_START_(); \
		for (rawpmu_turn_ = 0; rawpmu_turn_ < 32; rawpmu_turn_++) { \
			__VA_ARGS__ \
			RAWPMU_KEEP(rawpmu_turn_); \
		} \
		RAWPMU_STOP_(); \
	} RAWPMU_RETHROW_(function)

/*
 * Defines `static struct rawpmu_code name`, at file scope, for the statement in the remaining
 * arguments. @setup runs before each measurement, and what it declares is destroyed after it. Both
 * can use `void *data`, which is name.data.
 */
#define RAWPMU_CODE(name, setup, ...) \
	RAWPMU_LOOP_(name##_once_, setup, RAWPMU_16_(__VA_ARGS__)) \
	RAWPMU_LOOP_(name##_twice_, setup, RAWPMU_16_(__VA_ARGS__) RAWPMU_16_(__VA_ARGS__)) \
	static struct rawpmu_code name = { name##_once_, name##_twice_, 512, NULL }

/* clang-format on */

#endif
