/* SPDX-License-Identifier: MIT */
/* The names of C++, Rust and Fortran functions as their programmers write them. */
#ifndef SEP_SYMBOLS_DEMANGLE_H
#define SEP_SYMBOLS_DEMANGLE_H

/* To be freed. NULL if the name is not mangled, or is too long or intricate. */
char *demangle(const char *name);

#endif
