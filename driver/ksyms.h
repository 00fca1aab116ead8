/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SEP_KSYMS_H
#define SEP_KSYMS_H

#include "uapi/sep.h"

/* Knows when kernel code was loaded, for as long as names may be asked for. */
struct sep_ksyms;

struct sep_ksyms *sep_ksyms_create(void);
void sep_ksyms_destroy(struct sep_ksyms *ksyms);

/* The fields of symbol other than its address are zeros. */
int sep_ksyms_find(const struct sep_ksyms *ksyms, struct sep_kernel_symbol *symbol);

#endif
