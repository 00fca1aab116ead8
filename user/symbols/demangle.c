// SPDX-License-Identifier: MIT
#include "symbols/demangle.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Debian has it in a folder, and Fedora does not. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#define NAME_SIZE_MAX 8192
#define PACK_REFERENCES_MAX 28

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

struct output {
	jmp_buf overflow;
	size_t length;
	char text[NAME_SIZE_MAX];
};

/* A name that refers to its own parts can double with each few bytes, so this does not return. */
static void output_append(const char *text, size_t length, void *context)
{
	struct output *output = context;

	if (length >= sizeof(output->text) - output->length)
		longjmp(output->overflow, 1);
	memcpy(output->text + output->length, text, length);
	output->length += length;
}

/* libiberty searches all of a parameter pack's pattern before it prints any of it. */
static bool pack_is_intricate(const char *name)
{
	size_t references = 0;

	if (!strstr(name, "Dp") && !strstr(name, "sp") && !strstr(name, "sZ"))
		return false;
	for (const char *at = name; (at = strchr(at, 'S')); at++)
		references += at[1 + strspn(at + 1, DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_';
	return references > PACK_REFERENCES_MAX;
}

static bool library_demangle(const char *name, struct output *output)
{
	if (setjmp(output->overflow))
		return false;
	/* Rust's older names are valid C++ too. */
	output->length = 0;
	if (rust_demangle_callback(name, 0, output_append, output))
		return true;
	output->length = 0;
	return !pack_is_intricate(name) &&
	       cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP,
					  output_append, output);
}

static char *names_join(const char *module, const char *module_end, const char *name, size_t length)
{
	char *joined;

	if (asprintf(&joined, "%.*s::%.*s", (int)(module_end - module), module, (int)length, name) <
	    0)
		return NULL;
	return joined;
}

/* gfortran's __module_MOD_procedure, and Intel's module_mp_procedure_. */
static char *fortran_demangle(const char *name, size_t length)
{
	const char *mark = strstr(name, "_MOD_");

	if (mark && !strncmp(name, "__", 2) && mark > name + 2 && mark[5] &&
	    name + strspn(name, LOWER DIGITS "_.") == mark + 1)
		return names_join(name + 2, mark, mark + 5, strlen(mark + 5));
	mark = strstr(name, "_mp_");
	if (mark && strspn(name, LOWER) && strspn(mark + 4, LOWER) && name[length - 1] == '_' &&
	    strspn(name, LOWER DIGITS "_") == length)
		return names_join(name, mark, mark + 4, strlen(mark + 4) - 1);
	return NULL;
}

char *demangle(const char *name)
{
	size_t length = strnlen(name, NAME_SIZE_MAX);
	struct output output;

	if (length == NAME_SIZE_MAX)
		return NULL;
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return fortran_demangle(name, length);
	if (!library_demangle(name, &output) || !output.length)
		return NULL;
	return strndup(output.text, output.length);
}
