/* SPDX-License-Identifier: MIT */
#ifndef CLI_OS_HOOK_DIRECTORY_H
#define CLI_OS_HOOK_DIRECTORY_H

/* Where the libraries behind --function are: in the build's folder, or where they are installed. */
extern const char hook_directory[];

#endif
