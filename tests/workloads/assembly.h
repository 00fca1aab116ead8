/* SPDX-License-Identifier: MIT */
/* For workloads whose every instruction matters. */
#ifndef ASSEMBLY_H
#define ASSEMBLY_H

#define TEXT_OF(macro) TEXT_OF_TOKENS(macro)
#define TEXT_OF_TOKENS(tokens) #tokens

/* A function's symbol around some instructions, which may run on into the next function. */
#define FUNCTION(name, body)                                                           \
	".globl " name "\n.type " name ", @function\n" name ":\n" body "\n.size " name \
	", . - " name "\n"

#endif
