// SPDX-License-Identifier: MIT
/* Preloaded, this has the kernel accept precise events, which it then samples in the plain way. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	struct perf_event_attr *attr = NULL;
	unsigned int precise = 0;
	long a[6], result;
	va_list arguments;

	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		a[i] = va_arg(arguments, long);
	va_end(arguments);
	if (number == SYS_perf_event_open) {
		attr = (struct perf_event_attr *)a[0];
		precise = attr->precise_ip;
		attr->precise_ip = 0;
	}
	result = real(number, a[0], a[1], a[2], a[3], a[4], a[5]);
	if (attr)
		attr->precise_ip = precise;
	return result;
}
