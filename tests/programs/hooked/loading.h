/* SPDX-License-Identifier: MIT */
#ifndef HOOKED_LOADING_H
#define HOOKED_LOADING_H

/* Opens libplugin.so, calls each of its two functions twice, and unloads it. */
void use_plugin(void);

#endif
