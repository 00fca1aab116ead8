/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/* /dev/sep: records. Skip those of an unknown type, and bytes past the fields that you know. */
#ifndef _UAPI_SEP_RECORD_H
#define _UAPI_SEP_RECORD_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define SEP_IOC_TYPE 0xbe

enum sep_record_type {
	SEP_RECORD_PAD = 0, /* only the header: fills the end of the ring */
	SEP_RECORD_SAMPLE = 1, /* struct sep_sample */
	SEP_RECORD_LOST = 2, /* struct sep_gap: count records did not fit in this ring */
	SEP_RECORD_THROTTLE = 3, /* struct sep_gap: this CPU takes no samples for a while */

	/* struct sep_task */
	SEP_RECORD_FORK = 4, /* a new thread; if tid is pid, a process with its parent's mappings */
	SEP_RECORD_EXEC = 5, /* a new name, and no mappings until the next records give some */
	SEP_RECORD_NAME = 6, /* a thread's name, new or listed */
	SEP_RECORD_EXIT = 7, /* the thread may still be sampled, in the kernel, for a short time */
	SEP_RECORD_PROCESS = 8, /* listed: the mappings that follow replace all earlier ones */

	SEP_RECORD_MAPPING = 9, /* struct sep_mapping */
	SEP_RECORD_KERNEL_MODULE = 10, /* struct sep_kernel_module */

	/* struct sep_gap: something else had this CPU's counters, for at most that long */
	SEP_RECORD_STALL = 11,

	SEP_RECORD_STACK_SAMPLE = 12, /* struct sep_stack_sample, in place of each sample */

	SEP_RECORD_SWITCH_OUT = 13, /* struct sep_stack_sample: a thread begins to wait */
	SEP_RECORD_WAKE_UP = 14, /* struct sep_switch: it can run again */
	SEP_RECORD_SWITCH_IN = 15, /* struct sep_switch: it runs */
};

struct sep_record {
	__u16 type; /* enum sep_record_type */
	__u16 size; /* of the whole record, a multiple of 8 */
	__u16 flags; /* their meaning depends on the type */
	__u16 event; /* in a sample, the index of its event */
};

#endif
