/* SPDX-License-Identifier: MIT */
/* What libFuzzer calls, and how a target says that a promise was broken. */
#ifndef SEP_TESTS_FUZZ_H
#define SEP_TESTS_FUZZ_H

#include <assert.h>
#include <string.h>
#include <sys/mman.h>

#include "util/error.h"

#ifdef NDEBUG
#error "the targets check with assert()"
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline int fuzz_file(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", MFD_CLOEXEC);
	ssize_t written = pwrite(fd, data, size, 0);

	assert(written == (ssize_t)size);
	return fd;
}

/* Every refusal has a cause. True if there was none. */
static inline bool fuzz_passed(struct error *error)
{
	bool passed = !error;

	assert(passed || strlen(error->cause));
	error_destroy(error);
	return passed;
}

#endif
