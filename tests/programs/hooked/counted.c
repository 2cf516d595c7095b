// SPDX-License-Identifier: MIT
/* Calls the functions of lengths.S, with 0 and 1 in turn. */
#include "modes.h"

#include <sys/wait.h>
#include <unistd.h>

typedef void known_function(long number, void (*callee)(void));

void leaf(void);
known_function straight, with_endbr, early_branch, early_call, early_indirect_call, only_a_jump,
	far_argument;

MODE(lengths)
{
	static known_function *const functions[] = {
		straight,    with_endbr,   early_branch, early_call, early_indirect_call,
		only_a_jump, far_argument,
	};

	for (long i = 0; i < number; i++)
		for (size_t j = 0; j < sizeof(functions) / sizeof(*functions); j++)
			functions[j](i % 2, leaf);
}

/* The parent makes no call, so that the child can have the CPU's counters. */
MODE(lengths_in_child)
{
	int status;

	if (!fork()) {
		lengths(number);
		_exit(0);
	}
	require(wait(&status) > 0 && status == 0);
}

MODE(lengths_in_both)
{
	lengths(number);
	lengths_in_child(number);
	lengths(number);
}
