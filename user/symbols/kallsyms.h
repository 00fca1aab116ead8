/* SPDX-License-Identifier: MIT */
/* Kernel functions from /proc, for collection without the driver. */
#ifndef SEP_SYMBOLS_KALLSYMS_H
#define SEP_SYMBOLS_KALLSYMS_H

#include "util/error.h"

/* The addresses start <= address < end. */
struct kallsyms_symbol {
	uint64_t start, end;
	const char *name;
	const char *module; /* NULL in the kernel itself */
};

struct kallsyms;
struct kallsyms_reading;

/*
 * Reads kallsyms and modules in the folder proc ("/proc"). That takes the kernel about a tenth of a
 * second, so call it only if the kernel is sampled. The error says why if the addresses are hidden.
 */
struct error *kallsyms_load(const char *proc, struct kallsyms **kallsyms);
void kallsyms_destroy(struct kallsyms *kallsyms);

/*
 * The same in two steps. The first is most of the work and reads only what never changes, so another
 * thread may do it early. Either of the others ends the reading; the last allows NULL.
 */
struct kallsyms_reading *kallsyms_begin(const char *proc);
struct error *kallsyms_finish(struct kallsyms_reading *reading, struct kallsyms **kallsyms);
void kallsyms_abandon(struct kallsyms_reading *reading);

/* The function that was at an address when the table was loaded, or NULL. */
const struct kallsyms_symbol *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address);

/* The name of the BPF function that began at an address, or NULL. */
const char *kallsyms_bpf_name(const struct kallsyms *kallsyms, uint64_t start);

/* False if an address is known not to be where the kernel is entered or a thread begins. */
bool kallsyms_may_be_entry(const struct kallsyms *kallsyms, uint64_t address);

#endif
