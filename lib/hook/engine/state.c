// SPDX-License-Identifier: MIT
#include "hook/engine/state.h"

struct thread new_thread, in_engine;
__thread struct thread *this_thread __attribute__((tls_model("initial-exec"))) = &new_thread;

struct stubs stubs;
struct hook_board *board;
struct hook hooks[MOST_HOOKS];
