/* SPDX-License-Identifier: MIT */
/*
 * What the preloaded library and the recorder say to each other. The recorder reads the symbols and
 * decodes the code, so that the hooked process needs no library but libc. Both ends come from one
 * build, so none of this is frozen.
 *
 * A process connects when it starts, and again for each library that it opens later:
 *
 *	process					recorder
 *	hook_hello, and a hook_object for each	->
 *						<-	hook_order
 *	hook_answer				->
 *						<-	further orders, and then it hangs up
 */
#ifndef COMMON_HOOKING_PROTOCOL_H
#define COMMON_HOOKING_PROTOCOL_H

#include "common/format/record.h"
#include "common/hooking/moved.h"

#include <limits.h>
#include <sys/socket.h>
#include <sys/un.h>

#define HOOK_PRELOAD_FILE "librawpmu-preload.so"
/* It holds "SOCKET TOKEN UID": two words of HOOK_WORD_BYTES, and the recorder's effective user. */
#define HOOK_VARIABLE "RAWPMU_HOOK"

enum { MOST_HOOKS = 32, HOOK_WORD_BYTES = 32, MOST_HOOKED_THREADS = 1024 };

struct hook_hello {
	char token[HOOK_WORD_BYTES];
	uint32_t object_count;
	uint32_t hooked; /* the mask of the functions that are hooked in the process now */
	bool is_start; /* If so, the objects are in the loader's order, and the program is first. */
};

/* It comes with a descriptor of the file, unless that could not be opened. */
struct hook_object {
	char path[PATH_MAX];
};

enum hook_tag { TAG_CALL_NUMBER, TAG_FIRST_ARGUMENT, TAG_RESULT = TAG_FIRST_ARGUMENT + 6 };

/* How a function's calls are recorded. */
struct hook_options {
	char region[NAME_MAX_BYTES + 1];
	uint64_t tag_mask;
	enum hook_tag tag;
	enum rawpmu_fence fence; /* the same for all */
};

struct hook_order {
	enum {
		ORDER_RESOLVE, /* call the IFUNC resolver at .resolver */
		ORDER_PATCH, /* it comes with a descriptor of the board */
	} kind;
	uint32_t object; /* from 0, among those that were sent */
	uint64_t resolver;
	uint32_t function; /* below MOST_HOOKS */
	struct hook_options options;
	struct moved_prologue moved;
};

struct hook_answer {
	struct rawpmu_error error; /* Its text is a clause, such as "it is in the vDSO". */
	uint32_t object; /* with the address, where the resolver's choice is */
	uint64_t address;
};

/* Why a call was made with no ring to count it in. */
enum unmeasured {
	UNMEASURED_CROWDED, /* MOST_HOOKED_THREADS others of its process had sessions */
	UNMEASURED_FAILED, /* the session or the region failed, and report_loss() has said why */
	UNMEASURED_SANDBOXED, /* a seccomp filter may have been added, which a session might trip */
	UNMEASURED_SPAWNING, /* between vfork and exec, where no session can be opened */
	UNMEASURED_REASONS
};

/*
 * Shared memory for all the processes of one run. Each maps the descriptor that it is sent and then
 * closes it, so a lock on that open file lasts until the process and its forked children are gone.
 */
struct hook_board {
	bool has_no_recorder; /* The run is over, so nobody will remove the rings. */
	uint64_t rings; /* made so far */
	uint64_t unmeasured[MOST_HOOKS][UNMEASURED_REASONS];
};

/* Fills in the abstract address of a SOCK_SEQPACKET socket, and returns its size. */
socklen_t hook_address(struct sockaddr_un *address, const char *word);
/* Sends a message, and with it @passed unless that is negative. It raises no SIGPIPE. */
bool hook_send(int socket, const void *message, size_t bytes, int passed);
/* Returns false unless a message of that size came. *@passed becomes its descriptor, or -1. */
bool hook_receive(int socket, void *message, size_t bytes, int *passed);

#endif
