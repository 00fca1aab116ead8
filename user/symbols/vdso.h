/* SPDX-License-Identifier: MIT */
/* The code that the kernel maps into every process. */
#ifndef SEP_SYMBOLS_VDSO_H
#define SEP_SYMBOLS_VDSO_H

#include "symbols/plt.h"

/* The vDSO of every 32-bit process. False if the kernel will not show it. For one thread only. */
bool elf_reader_of_vdso_32(struct elf_reader *reader);

/* In many kernels an exported function is one jump to a body without a name. Adds the bodies. */
void vdso_bodies_load(struct plt *bodies, struct elf_image *image,
		      const struct elf_symbols *symbols);

#endif
