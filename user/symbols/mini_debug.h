/* SPDX-License-Identifier: MIT */
/* MiniDebugInfo: an ELF file of symbols, packed with xz into a section of a stripped one. */
#ifndef SEP_SYMBOLS_MINI_DEBUG_H
#define SEP_SYMBOLS_MINI_DEBUG_H

#include "symbols/elf_image.h"

/* The inner file, to be freed; or NULL if there is none, or it is damaged or too large. */
void *mini_debug_unpack(struct elf_image *image, size_t *size);

#endif
