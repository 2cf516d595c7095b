// SPDX-License-Identifier: MIT
/* The names that a profile shows for C++ and Rust. */
#include "analysis/functions/names.h"
#include "analysis/functions/short_names.h"
#include "kselftest_harness.h"

#define STRING "std::basic_string<char, std::char_traits<char>, std::allocator<char> >"

TEST(a_name_loses_only_what_it_must)
{
	static const char *const cases[][2] = {
		{ "void book::side<int>::insert<long>(int)",
		  "void book::side<int>::insert<long>(int)" },
		{ "book::side<" STRING " >::best() const",
		  "book::side<std::basic_string<...> >::best() const" },
		{ STRING " quote<int>(" STRING " const&)",
		  "quote<int>(std::basic_string<...> const&)" },
		{ "bool std::operator< <char>(" STRING " const&, " STRING " const&)",
		  "std::operator< <char>(...)" },
		{ "holder<" STRING " >::operator->() const",
		  "holder<std::basic_string<...> >::operator->() const" },
		{ "holder<" STRING " >::operator bool() const",
		  "holder<std::basic_string<...> >::operator bool() const" },
		{ "(anonymous namespace)::match(" STRING ") [clone .cold]",
		  "(anonymous namespace)::match(...) [clone .cold]" },
		{ "run(" STRING ")::{lambda(order const&)#1}::operator()(order const&) const",
		  "run(...)::{lambda(...)#1}::operator()(...) const" },
		{ "decltype ((a)>(b)) most<" STRING " >(int)",
		  "most<std::basic_string<...> >(int)" },
		{ "<alloc::vec::Vec<alloc::boxed::Box<dyn Fn() -> book::Order>> as core::ops::Drop>::drop",
		  "<alloc::vec::Vec<...> as core::ops::Drop>::drop" },
		{ "unbalanced<" STRING "(", "unbalanced<std::basic_string<...>(" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *name = short_name(cases[i][0]);

		EXPECT_STREQ(cases[i][1], name);
		free(name);
	}
}

TEST(rust_is_demangled_in_both_schemes)
{
	static const char *const cases[][2] = {
		{ "_ZN51_$LT$app..Book$LT$T$GT$$u20$as$u20$app..Stepped$GT$4step17hd3324884b1f5bf55E",
		  "<app::Book<T> as app::Stepped>::step" },
		{ "_ZN3app4step17hd3324884b1f5bf55E.llvm.123", "app::step" },
		{ "_RNvXCsbbGGCGM1a6a_12trait_methodINtB2_4BookhENtB2_4Step4stepB2_",
		  "<trait_method::Book<u8> as trait_method::Step>::step" },
		{ "_Read", "_Read" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *name = demangle(cases[i][0]);

		EXPECT_STREQ(cases[i][1], name);
		free(name);
	}
}

TEST_HARNESS_MAIN
