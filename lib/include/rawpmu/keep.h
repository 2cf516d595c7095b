/* SPDX-License-Identifier: MIT */
/* rawpmu_keep(), for C++. Include <rawpmu/bench.h>, not this. */
#ifndef RAWPMU_KEEP_H
#define RAWPMU_KEEP_H

#include <type_traits>

/* clang-format off */
namespace rawpmu_private_ {

/* Where a value is kept at no cost. */
enum place { in_memory, in_register, in_pointer, in_vector };

template <class T, bool = std::is_scalar<T>::value>
struct place_of : std::integral_constant<place, in_memory> {};
template <class T>
struct place_of<T, true> : std::integral_constant<place,
	std::is_pointer<T>::value ? in_pointer :
	(sizeof(T) > 8) ? in_memory :
	std::is_floating_point<T>::value ? in_vector :
	std::is_integral<T>::value || std::is_enum<T>::value ? in_register : in_memory> {};

/* Without the memory clobber, the compiler could drop stores to what an address leads to. */
template <place, bool writable> struct keeper {
	template <class T> RAWPMU_ALWAYS_ static void keep(T &value)
	{
		__asm__ __volatile__("" : : "r"(__builtin_addressof(value)) : "memory");
	}
};

#define RAWPMU_KEEPER_(where, writable, ...) \
	template <> struct keeper<where, writable> { \
		template <class T> RAWPMU_ALWAYS_ static void keep(T &value) \
		{ \
			__asm__ __volatile__("" __VA_ARGS__); \
		} \
	}
RAWPMU_KEEPER_(in_register, true, : "+r"(value));
RAWPMU_KEEPER_(in_register, false, : : "r"(value));
RAWPMU_KEEPER_(in_vector, true, : "+x"(value));
RAWPMU_KEEPER_(in_vector, false, : : "x"(value));
RAWPMU_KEEPER_(in_pointer, true, : "+r"(value) : : "memory");
RAWPMU_KEEPER_(in_pointer, false, : : "r"(value) : "memory");
#undef RAWPMU_KEEPER_

} /* namespace rawpmu_private_ */

/*
 * Makes the compiler compute @value here, with all that it points to. If it is a variable that is
 * not const, the compiler also forgets what it holds. Nothing is copied, whatever its type.
 */
template <class T> RAWPMU_ALWAYS_ inline void rawpmu_keep(T &&value)
{
	typedef typename std::remove_reference<T>::type type;

	rawpmu_private_::keeper<rawpmu_private_::place_of<type>::value,
				!std::is_const<type>::value>::keep(value);
}
/* clang-format on */

#endif
