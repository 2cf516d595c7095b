// SPDX-License-Identifier: MIT
#include "common/hooking/protocol.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

union descriptor_message {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

socklen_t hook_address(struct sockaddr_un *address, const char *word)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	return offsetof(struct sockaddr_un, sun_path) + 1 +
	       snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "rawpmu.hook.%.*s",
			HOOK_WORD_BYTES, word);
}

bool hook_send(int socket, const void *message, size_t bytes, int passed)
{
	union descriptor_message control = { .room = "" };
	struct iovec part = { (void *)message, bytes };
	struct msghdr header = { .msg_iov = &part, .msg_iovlen = 1 };
	ssize_t sent;

	if (passed >= 0) {
		control.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(passed)),
						   .cmsg_level = SOL_SOCKET,
						   .cmsg_type = SCM_RIGHTS };
		memcpy(CMSG_DATA(&control.header), &passed, sizeof(passed));
		header.msg_control = &control;
		header.msg_controllen = sizeof(control);
	}
	do
		sent = sendmsg(socket, &header, MSG_NOSIGNAL);
	while (sent < 0 && errno == EINTR);
	return sent == (ssize_t)bytes;
}

bool hook_receive(int socket, void *message, size_t bytes, int *passed)
{
	union descriptor_message control = { .room = "" };
	struct iovec part = { message, bytes };
	struct msghdr header = { .msg_iov = &part,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = CMSG_LEN(sizeof(*passed)) };
	ssize_t received;

	do
		received = recvmsg(socket, &header, MSG_CMSG_CLOEXEC | MSG_TRUNC);
	while (received < 0 && errno == EINTR);
	*passed = -1;
	if (received >= 0 && control.header.cmsg_len == CMSG_LEN(sizeof(*passed)))
		memcpy(passed, CMSG_DATA(&control.header), sizeof(*passed));
	if (received == (ssize_t)bytes)
		return true;
	if (*passed >= 0)
		close(*passed);
	*passed = -1;
	return false;
}
