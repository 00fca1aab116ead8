/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_JITS_H
#define SEP_JITS_H

#include "files.h"
#include "origins.h"

/* The perf maps and jitdumps that a session's caller has opened. */
struct sep_jits;

struct sep_jits *sep_jits_create(const struct sep_view *view);
void sep_jits_destroy(struct sep_jits *jits);

int sep_jits_open(struct sep_jits *jits, struct sep_files *files, struct sep_origins *origins,
		  struct sep_jit_open *request);
long sep_jits_read(struct sep_jits *jits, struct sep_jit_read *request);
int sep_jits_close(struct sep_jits *jits, u64 jit_id);

#endif
