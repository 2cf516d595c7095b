// SPDX-License-Identifier: MIT
/*
 * Counts the time that datagrams wait in a socket, from the kernel's timestamps.
 *
 *	rawpmu record -- udp_arrival && rawpmu report --flow receive
 *
 * It sends itself bursts over the loopback, so the later datagrams of each wait for the earlier.
 */
#include <arpa/inet.h>
#include <rawpmu.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

#include <linux/errqueue.h>
#include <linux/net_tstamp.h>

enum { BURSTS = 500, IN_BURST = 16 };

/* Returns a socket that is connected to itself, or -1. */
static int open_socket(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int flags = SOF_TIMESTAMPING_RX_SOFTWARE | SOF_TIMESTAMPING_SOFTWARE;
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	socklen_t size = sizeof(address);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_TIMESTAMPING, &flags, sizeof(flags)) ||
	    bind(fd, (struct sockaddr *)&address, size) ||
	    getsockname(fd, (struct sockaddr *)&address, &size) ||
	    connect(fd, (struct sockaddr *)&address, size))
		return -1;
	return fd;
}

/*
 * ts[0] is the kernel's time, on CLOCK_REALTIME. A NIC's is in ts[2], and will do only if its clock
 * is kept to that one. The first datagrams may have none, while the kernel switches timestamps on.
 */
static int64_t arrival_of(struct msghdr *header)
{
	for (struct cmsghdr *part = CMSG_FIRSTHDR(header); part; part = CMSG_NXTHDR(header, part)) {
		struct scm_timestamping stamps;

		if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_TIMESTAMPING)
			continue;
		memcpy(&stamps, CMSG_DATA(part), sizeof(stamps));
		return stamps.ts[0].tv_sec * 1000000000LL + stamps.ts[0].tv_nsec;
	}
	return RAWPMU_NO_COUNT;
}

/* Returns the datagram's arrival time, RAWPMU_NO_COUNT if it has none, or 0 on failure. */
static int64_t receive(int fd, struct rawpmu_region *region)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct scm_timestamping))];
	uint64_t id;
	struct iovec body = { &id, sizeof(id) };
	struct msghdr header = { .msg_iov = &body,
				 .msg_iovlen = 1,
				 .msg_control = control,
				 .msg_controllen = sizeof(control) };
	int64_t arrival;

	rawpmu_enter(region);
	if (recvmsg(fd, &header, 0) != sizeof(id)) {
		rawpmu_cancel(region);
		return 0;
	}
	arrival = arrival_of(&header);
	rawpmu_arrived(region, arrival);
	rawpmu_leave(region, id);
	return arrival;
}

static int exchange(int fd, struct rawpmu_region *region)
{
	int64_t arrival = RAWPMU_NO_COUNT;
	uint64_t id = 0;

	while (arrival == RAWPMU_NO_COUNT)
		arrival = send(fd, &id, sizeof(id), 0) < 0 ? 0 : receive(fd, NULL);
	for (int burst = 0; burst < BURSTS && arrival; burst++) {
		for (int i = 0; i < IN_BURST; i++, id++)
			if (send(fd, &id, sizeof(id), 0) < 0)
				return -1;
		for (int i = 0; i < IN_BURST && arrival; i++)
			arrival = receive(fd, region);
	}
	return arrival ? 0 : -1;
}

int main(void)
{
	struct rawpmu *pmu = rawpmu_open(NULL, NULL, NULL);
	int fd = open_socket(),
	    failed = fd < 0 || exchange(fd, rawpmu_region(pmu, "receive", NULL));

	if (failed)
		perror("udp_arrival");
	rawpmu_close(pmu);
	return failed;
}
