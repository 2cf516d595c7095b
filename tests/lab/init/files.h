/* SPDX-License-Identifier: MIT */
/* The file systems that a command sees. */
#ifndef LAB_INIT_FILES_H
#define LAB_INIT_FILES_H

/* What the host put in the initramfs. A command finds it in /run/lab. */
#define REQUEST "/run/request"

/* Makes the host's files the root. Writes go to memory, except in the folders of @shares. */
void enter_host_files(char **shares);
/* Gives this process mounts of its own and an empty /run and /dev/shm, for no later one to see. */
void enter_private_mounts(void);

#endif
