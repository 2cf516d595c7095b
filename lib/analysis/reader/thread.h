/* SPDX-License-Identifier: MIT */
/* The library's threads, which must take no signal that the program waits for. */
#ifndef ANALYSIS_READER_THREAD_H
#define ANALYSIS_READER_THREAD_H

#include <pthread.h>
#include <signal.h>

/* As pthread_create(), with every signal blocked in the new thread. */
static inline int start_thread(pthread_t *thread, void *(*run)(void *data), void *data)
{
	sigset_t all, before;
	int code;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	code = pthread_create(thread, NULL, run, data);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return code;
}

#endif
