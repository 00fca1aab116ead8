/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads other tasks' files for the caller. No descriptor is ever handed out: even a read-only one
 * can be reopened for writing through /proc.
 */
#ifndef SEP_READING_H
#define SEP_READING_H

#include <linux/file.h>
#include <linux/fs.h>

#include "uapi/sep.h"

static inline bool sep_reading_is_bounded(u64 offset, u32 size)
{
	return size <= SEP_FILE_READ_MAX && offset <= MAX_LFS_FILESIZE - SEP_FILE_READ_MAX;
}

/* A regular file, with the caller's own rights, except that no folder on the way to it is asked. */
struct file *sep_reading_open(const struct path *path);

/* To the caller's memory at buffer. Returns the number of bytes. */
long sep_reading_copy(struct file *file, loff_t offset, u64 buffer, u32 size);

#endif
