// SPDX-License-Identifier: MIT
/* Arguments and results of each class in the ABI, as a compiler passes them. */
#include "modes.h"

#include <complex.h>
#include <errno.h>
#include <fenv.h>
#include <immintrin.h>
#include <stdarg.h>

#define TEN(x) (x), (x) + 1, (x) + 2, (x) + 3, (x) + 4, (x) + 5, (x) + 6, (x) + 7, (x) + 8, (x) + 9
#define FORTY(x) TEN(x), TEN((x) + 10), TEN((x) + 20), TEN((x) + 30)

struct large {
	long words[120];
};

HOOKED long many_integers(long a, long b, long c, long d, long e, long f, long g, long h, long i,
			  long j, long k, long l, long m, long n, long o, long p, long q, long r,
			  long s, long t, long u, long v)
{
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k +
	       12 * l + 13 * m + 14 * n + 15 * o + 16 * p + 17 * q + 18 * r + 19 * s + 20 * t +
	       21 * u + 22 * v;
}

#define FOURTEEN_LONGS                                                                          \
	long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, \
		long l, long m, long n

HOOKED long takes_fourteen(FOURTEEN_LONGS)
{
	return a + b + c + d + e + f + 3 * g + 5 * h + 7 * i + 11 * j + 13 * k + 17 * l + 19 * m +
	       23 * n;
}

/* It is little more than a jump, so its code need not show that it has stack arguments. */
HOOKED long hands_on(FOURTEEN_LONGS)
{
	return takes_fourteen(a + 1000, b, c, d, e, f, g, h, i, j, k, l, m, n);
}

HOOKED double variadic(int integers, int doubles, ...)
{
	double sum = 0;
	va_list list;

	va_start(list, doubles);
	for (int i = 1; i <= integers; i++)
		sum += (double)(i * va_arg(list, long));
	for (int i = 1; i <= doubles; i++)
		sum += i * va_arg(list, double);
	va_end(list);
	return sum;
}

HOOKED long last_word(struct large large)
{
	return large.words[119];
}

HOOKED struct large reversed(struct large large)
{
	struct large result;

	for (int i = 0; i < 120; i++)
		result.words[i] = large.words[119 - i];
	return result;
}

HOOKED long double extended(long double a, long double b)
{
	return a / b;
}

HOOKED complex long double complex_extended(complex long double z)
{
	return z + z + 1;
}

HOOKED complex double complex_double(complex double z)
{
	return z + z + 1;
}

HOOKED __int128 wide_product(long a, long b)
{
	return (__int128)a * b;
}

HOOKED int swap_errno(int code)
{
	int old = errno;

	errno = code;
	return old;
}

/* With -fipa-ra, gcc sees which scratch registers this leaves alone, and keeps values in them. */
static __attribute__((noinline, used)) long frugal(long value)
{
	return value * 12345 + 6789;
}

HOOKED long around_frugal(long a, long b, long c, long d, long e, long f)
{
	long g = a * b, h = c * d, i = e * f;

	opaque(g);
	opaque(h);
	opaque(i);
	return (((frugal(a) ^ b) * c ^ d) * e ^ f) * g + (h ^ frugal(i));
}

MODE(arguments)
{
	struct large large = { { FORTY(1), FORTY(41), FORTY(81) } };

	for (long i = 1; i <= number; i++) {
		complex long double z = complex_extended(1.0L / 3 + (long double)i * I);
		complex double w = complex_double(0.1 + (double)i * I);
		__int128 product = wide_product(i << 40, 0x123456789abc);

		printf("%ld\n", many_integers(TEN(i), TEN(i * 100), -i, 7));
		printf("%ld\n", hands_on(TEN(i), 100, 200, 300, 400));
		printf("%a\n", variadic(80, 40, FORTY(i), FORTY(i * 99), FORTY(0.5)));
		large = reversed(large);
		printf("%ld %ld\n", large.words[0], last_word(large));
		printf("%La\n", extended(i, 7));
		printf("%La %La %a %a\n", creall(z), cimagl(z), creal(w), cimag(w));
		printf("%lx %lx\n", (long)(product >> 64), (long)product);
		printf("%ld\n", around_frugal(i, i + 2, i + 3, i + 5, i + 7, i + 11));
		errno = EDOM;
		require(swap_errno(ERANGE) == EDOM && errno == ERANGE);
	}
}

/* The ninth is on the stack, where it must be aligned to 32 bytes. */
HOOKED __attribute__((target("avx"))) __m256 vectors(__m256 a, __m256 b, __m256 c, __m256 d,
						     __m256 e, __m256 f, __m256 g, __m256 h,
						     __m256 on_stack)
{
	__m256 loaded;

	__asm__("vmovaps %1, %0" : "=x"(loaded) : "m"(on_stack));
	return (a + b * c - d) * e + f * g - h + loaded;
}

static __attribute__((target("avx"))) void call_vectors(void)
{
	__m256 v = { 1, 2, 3, 4, 5, 6, 7, 8 };

	v = vectors(v, v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7, v + 8);
	for (int i = 0; i < 8; i++)
		printf("%g\n", v[i]);
}

MODE(avx)
{
	while (number--)
		call_vectors();
}

/* Any inexact arithmetic, as in a calibration, would raise SIGFPE. */
MODE(unmasked_exceptions)
{
	feclearexcept(FE_ALL_EXCEPT);
	feenableexcept(FE_ALL_EXCEPT);
	call_work(number);
	require(fegetexcept() == FE_ALL_EXCEPT && !fetestexcept(FE_ALL_EXCEPT));
}

HOOKED long six_arguments(long a, long b, double unnumbered, long c, long d, long e, long f)
{
	return a + b + c + d + e + f + (long)unnumbered;
}

MODE(tags)
{
	for (long i = 0; i < number; i++)
		six_arguments(10 + i, 20 + i, 1000, 30 + i, 40 + i, 50 + i, (7L << 32) + 60 + i);
}
