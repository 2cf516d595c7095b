// SPDX-License-Identifier: MIT
#include "hook/engine/orders.h"
#include "hook/engine/patch.h"
#include "hook/engine/sandbox.h"
#include "common/support/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TOKEN_AT = HOOK_WORD_BYTES + 1, USER_AT = 2 * TOKEN_AT };

/* Once a recorder has ended, anybody can take its socket's name, and its orders are code to run. */
static int connect_to_recorder(const char *setting, struct rawpmu_error *error)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), result;
	struct sockaddr_un address;
	socklen_t size = hook_address(&address, setting), peer_size = sizeof(struct ucred);
	struct ucred peer;

	if (fd < 0)
		return fail(error, errno, "it cannot make a socket: %s", errno_text(errno));
	if (connect(fd, (struct sockaddr *)&address, size) ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size))
		result = fail(error, errno,
			      "it cannot reach the recorder, as from another network namespace: %s",
			      errno_text(errno));
	else if (peer.uid != geteuid() && peer.uid != strtoul(setting + USER_AT, NULL, 10))
		result = fail(error, EPERM, "the recorder's socket is another user's");
	else
		return fd;
	close(fd);
	return result;
}

static bool is_vdso(const struct dl_phdr_info *object)
{
	return code_segment(object, getauxval(AT_SYSINFO_EHDR), 1);
}

static bool send_object(int recorder, const struct dl_phdr_info *object)
{
	const char *path = *object->dlpi_name ? object->dlpi_name : "/proc/self/exe";
	int fd = is_vdso(object) ? -1 : open(path, O_RDONLY | O_CLOEXEC);
	struct hook_object message = { "" };
	bool sent;

	if (*object->dlpi_name || readlink(path, message.path, sizeof(message.path) - 1) < 0)
		copy_text(message.path, sizeof(message.path), path);
	sent = hook_send(recorder, &message, sizeof(message), fd);
	if (fd >= 0)
		close(fd);
	return sent;
}

static void resolve(const struct objects *offered, const struct hook_order *order,
		    struct hook_answer *answer)
{
	const struct dl_phdr_info *object = &offered->list[order->object];
	uintptr_t resolver = object->dlpi_addr + order->resolver;
	uintptr_t chosen = code_segment(object, resolver, 1) ? ((uintptr_t (*)(void))resolver)() :
							       0;

	object = object_at(offered, chosen);
	if (!object || is_vdso(object)) {
		set_error(&answer->error, ENOTSUP,
			  "it is an IFUNC, and the code that it chose is %s",
			  object ? "in the kernel's vDSO" : "outside its library");
		return;
	}
	answer->object = object - offered->list;
	answer->address = chosen - object->dlpi_addr;
}

static int map_board(int fd, struct rawpmu_error *error)
{
	void *mapped =
		board ?: mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (mapped == MAP_FAILED)
		return fail(error, errno, "the process cannot map the recorder's memory: %s",
			    errno_text(errno));
	board = mapped;
	return 0;
}

static bool obey_order(int recorder, const struct objects *offered)
{
	struct hook_answer answer = { 0 };
	struct hook_order order;
	int board_fd;

	if (!hook_receive(recorder, &order, sizeof(order), &board_fd))
		return false;
	if (order.object >= offered->count || order.function >= MOST_HOOKS)
		set_error(&answer.error, EPROTO, "the recorder is of another version");
	else if (order.kind == ORDER_RESOLVE)
		resolve(offered, &order, &answer);
	else if (!map_board(board_fd, &answer.error))
		patch_function(&offered->list[order.object], &order, &answer.error);
	if (board_fd >= 0)
		close(board_fd);
	return hook_send(recorder, &answer, sizeof(answer), -1);
}

static void report_unhooked(const struct dl_phdr_info *object, const char *reason)
{
	char text[sizeof(struct rawpmu_error) + NAME_MAX];

	snprintf(text, sizeof(text), "nothing in %s is hooked: %s",
		 *object->dlpi_name ? basename(object->dlpi_name) : program_invocation_short_name,
		 reason);
	if (is_being_recorded())
		report_loss(text);
}

void take_orders(const struct objects *offered, uint32_t hooked, bool is_start)
{
	struct hook_hello hello = { .object_count = offered->count,
				    .hooked = hooked,
				    .is_start = is_start };
	const char *setting = getenv(HOOK_VARIABLE);
	struct rawpmu_error error;
	int recorder;
	bool is_heard;

	if (!setting || strlen(setting) <= USER_AT || is_sandboxed())
		return;
	recorder = connect_to_recorder(setting, &error);
	if (recorder < 0) {
		report_unhooked(offered->list, error.text);
		return;
	}
	memcpy(hello.token, setting + TOKEN_AT, sizeof(hello.token));
	is_heard = hook_send(recorder, &hello, sizeof(hello), -1);
	for (size_t i = 0; is_heard && i < offered->count; i++)
		is_heard = send_object(recorder, &offered->list[i]);
	while (is_heard)
		is_heard = obey_order(recorder, offered);
	close(recorder);
}
