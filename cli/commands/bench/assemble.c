// SPDX-License-Identifier: MIT
/* The assembler gets the user's lines and no others, so that its line numbers are the user's. */
#include "commands/bench/assemble.h"
#include "commands/bench/spelling.h"
#include "common/support/file.h"
#include "common/support/text.h"
#include "os/child.h"
#include "os/memory.h"
#include "os/messages.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PREAMBLE, SOURCE, OBJECT, MESSAGES, FILES, MOST_MESSAGES = 10 };

static char *line_of(const char *text, long number)
{
	while (--number > 0 && strchr(text, '\n'))
		text = strchr(text, '\n') + 1;
	return check_allocation(strndup(text, strcspn(text, "\r\n")));
}

/* Passes on the assembler's messages, each "PATH:LINE: words", with the line that is meant. */
static void show_messages(const char *messages, const char *source, const char *text,
			  const char *origin)
{
	char *all = NULL, *rest;
	int shown = 0;

	if (read_text_file(messages, SNIPPET_MAX_BYTES, &all, NULL))
		return;
	for (char *line = strtok_r(all, "\n", &rest); line && shown < MOST_MESSAGES;
	     line = strtok_r(NULL, "\n", &rest)) {
		char *words = has_prefix(line, source) ? line + strlen(source) + 1 : line, *quoted;
		long number = strtol(words, &words, 10);

		if (strstr(words, "Assembler messages") ||
		    strstr(line, "treating warnings as errors"))
			continue;
		quoted = line_of(text, number);
		if (number)
			warn("%s, line %ld, '%s'%s", origin, number, trim(quoted), words);
		else
			warn("%s: %s", origin, words);
		if (strstr(words, "no such instruction") && strchr(quoted, ';'))
			warn("%s, line %ld: " ADVICE_ON_COMMENTS, origin, number);
		free(quoted);
		shown++;
	}
	free(all);
}

/* In Intel's syntax a mistyped register is a symbol, and assembles without complaint. */
static void __attribute__((noreturn)) refuse_relocation(const uint8_t *object,
							const Elf64_Shdr *sections,
							const Elf64_Shdr *relocations,
							const struct source *source)
{
	const Elf64_Shdr *symbols = &sections[relocations->sh_link];
	const Elf64_Rela *first = (const Elf64_Rela *)(object + relocations->sh_offset);
	const Elf64_Sym *symbol =
		(const Elf64_Sym *)(object + symbols->sh_offset) + ELF64_R_SYM(first->r_info);
	const char *name =
		(const char *)object + sections[symbols->sh_link].sh_offset + symbol->st_name;

	suggest_spellings(source);
	die(STATUS_USAGE,
	    "%s refers to %s%s%s, which is no register and no label of its own; keep data in the "
	    "scratch buffer at r14, and write a label's address as [rip + label]",
	    source->origin, *name ? "'" : "",
	    *name ? name : "an absolute address or another section", *name ? "'" : "");
}

/* A compiler's output has sections that only describe the code. */
static bool holds_data(const Elf64_Shdr *section, const char *name)
{
	return section->sh_type == SHT_PROGBITS && section->sh_size &&
	       !(section->sh_flags & SHF_EXECINSTR) && !has_prefix(name, ".debug") &&
	       !has_prefix(name, ".note") && !is_listed(".comment,.eh_frame", ',', name);
}

static struct bytes text_section(int fd, const struct source *source)
{
	struct stat status;
	const uint8_t *object = fstat(fd, &status) ?
					MAP_FAILED :
					mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)object;
	const Elf64_Shdr *sections;
	struct bytes code = { 0 };

	if (object == MAP_FAILED || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_machine != EM_X86_64)
		die(STATUS_UNMEASURED, "`as` did not make an x86-64 ELF object");
	sections = (const Elf64_Shdr *)(object + header->e_shoff);
	for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum;
	     section++) {
		const char *name = (const char *)object + sections[header->e_shstrndx].sh_offset +
				   section->sh_name;

		if (section->sh_type == SHT_RELA && section->sh_size &&
		    sections[section->sh_info].sh_flags & SHF_EXECINSTR)
			refuse_relocation(object, sections, section, source);
		if (holds_data(section, name))
			die(STATUS_USAGE,
			    "%s has bytes in %s, which would not be run: put code in .text, and keep data in the scratch buffer at r14",
			    source->origin, name);
		if (!(section->sh_flags & SHF_EXECINSTR) || !section->sh_size)
			continue;
		if (code.data || section->sh_size > SNIPPET_MAX_BYTES)
			die(STATUS_USAGE, "%s must be one section, within the limit of %d KiB",
			    source->origin, SNIPPET_MAX_BYTES >> 10);
		code.alignment = section->sh_addralign;
		code.size = section->sh_size;
		code.data = memcpy(allocate(code.size, 1), object + section->sh_offset, code.size);
	}
	munmap((void *)object, status.st_size);
	return code;
}

/*
 * Returns a copy with no byte-order mark, and with a new line for a lone carriage return. The
 * no-break spaces of code pasted from a web page become spaces, except in strings.
 */
static char *plain_text(const char *text)
{
	char *source = check_allocation(strdup(text + (has_prefix(text, "\xef\xbb\xbf") ? 3 : 0)));
	bool quoted = false;

	for (char *at = source; *at; at++) {
		if (*at == '\r' && at[1] != '\n')
			*at = '\n';
		if (quoted && *at == '\\' && at[1])
			at++;
		else if (*at == '"' || *at == '\n')
			quoted = *at == '"' && !quoted;
		else if (!quoted && has_prefix(at, "\xc2\xa0"))
			at[0] = at[1] = ' ';
	}
	return source;
}

struct bytes assemble(const char *given, const char *origin, enum syntax syntax, double seconds)
{
	char *text = plain_text(given), paths[FILES][32];
	struct source source = { text, origin, syntax ?: guess_syntax(text) };
	bool intel = source.syntax == SYNTAX_INTEL;
	int fds[FILES], status;
	struct bytes code;

	refuse_misreadings(&source);
	/* The assembler inherits these, so nothing is left on disk whatever happens. */
	for (int i = 0; i < FILES; i++) {
		fds[i] = memfd_create("snippet", 0);
		snprintf(paths[i], sizeof(paths[i]), "/proc/self/fd/%d", fds[i]);
	}
	/* With -msyntax=intel in place of this directive, `as` rejects fs:[0]. */
	if (fds[MESSAGES] < 0 ||
	    dprintf(fds[PREAMBLE], "%s\n", intel ? ".intel_syntax noprefix; .intel_mnemonic" : "") <
		    0 ||
	    dprintf(fds[SOURCE], "%s\n", text) < 0)
		die(STATUS_UNMEASURED, "cannot make a file in memory: %s", errno_text(errno));
	status = run_tool((const char *[]){ "as", "--64", "--fatal-warnings", "-o", paths[OBJECT],
					    paths[PREAMBLE], paths[SOURCE], NULL },
			  NULL, paths[MESSAGES], seconds);
	if (status == NOT_FOUND)
		die(STATUS_UNMEASURED, "the assembler `as` is missing: install binutils");
	show_messages(paths[MESSAGES], paths[SOURCE], text, origin);
	if (status && status <= SIGNALLED)
		suggest_spellings(&source);
	if (status)
		die(STATUS_USAGE, "%s does not assemble %s", origin,
		    status > SIGNALLED ? "in the time allowed (see --timeout)" :
		    intel	       ? "in Intel's syntax (see --syntax)" :
					 "in AT&T syntax (see --syntax)");
	code = text_section(fds[OBJECT], &source);
	for (int i = 0; i < FILES; i++)
		close(fds[i]);
	free(text);
	return code;
}
