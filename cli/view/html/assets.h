/* SPDX-License-Identifier: MIT */
/*
 * The style sheets and scripts of this folder, as strings. The Makefile compiles NAME.EXT into
 * NAME_EXT[], without the lines that hold only a comment.
 */
#ifndef CLI_VIEW_HTML_ASSETS_H
#define CLI_VIEW_HTML_ASSETS_H

extern const char page_css[], flames_css[], flames_js[];

#endif
