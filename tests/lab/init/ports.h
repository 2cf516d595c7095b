/* SPDX-License-Identifier: MIT */
/* The virtio ports that join the guest to ../run. */
#ifndef LAB_INIT_PORTS_H
#define LAB_INIT_PORTS_H

#include <sys/types.h>

enum port { PORT_OUT = 1, PORT_ERR, PORT_CONTROL };

int open_port(enum port port);
void write_all(int fd, const char *bytes, ssize_t size);
/*
 * Returns a pipe that a new process copies to the port. A port can be opened only once, which would
 * break a command's >/dev/stderr.
 */
int relay_to(enum port port);

#endif
