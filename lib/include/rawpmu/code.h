/* SPDX-License-Identifier: MIT */
/* Making C or C++ into code for rawpmu_bench(). Include <rawpmu.h>, not this. */
#ifndef RAWPMU_CODE_H
#define RAWPMU_CODE_H

/* clang-format off */

/* The compiler must have this variable in a register here, and forgets what it knew of it. */
#define RAWPMU_KEEP(integer_or_pointer) __asm__ __volatile__("" : "+r"(integer_or_pointer))
#define RAWPMU_KEEP_FLOAT(value) __asm__ __volatile__("" : "+x"(value))
/* The compiler must have done every store so far, and must load again. */
#define RAWPMU_BARRIER() __asm__ __volatile__("" : : : "memory")

#define RAWPMU_4_(...) { __VA_ARGS__; RAWPMU_BARRIER(); } { __VA_ARGS__; RAWPMU_BARRIER(); } \
		       { __VA_ARGS__; RAWPMU_BARRIER(); } { __VA_ARGS__; RAWPMU_BARRIER(); }
#define RAWPMU_16_(...) RAWPMU_4_(__VA_ARGS__) RAWPMU_4_(__VA_ARGS__) \
			RAWPMU_4_(__VA_ARGS__) RAWPMU_4_(__VA_ARGS__)
#define RAWPMU_LOOP_(function, setup, ...) \
	static void function(void *data) \
	{ \
		int rawpmu_turn_; \
		setup; \
		(void)data; \
		for (rawpmu_turn_ = 0; rawpmu_turn_ < 32; rawpmu_turn_++) { \
			__VA_ARGS__ \
			RAWPMU_KEEP(rawpmu_turn_); \
		} \
	}

/* Defines `struct rawpmu_code name`. @setup is run first and not counted; it can use `void *data`. */
#define RAWPMU_CODE(name, setup, ...) \
	RAWPMU_LOOP_(name##_once_, setup, RAWPMU_16_(__VA_ARGS__)) \
	RAWPMU_LOOP_(name##_twice_, setup, RAWPMU_16_(__VA_ARGS__) RAWPMU_16_(__VA_ARGS__)) \
	static struct rawpmu_code name = { name##_once_, name##_twice_, 512, NULL }

/* clang-format on */

#endif
