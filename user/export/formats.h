/* SPDX-License-Identifier: MIT */
/* Writes a capture in the formats of other tools. A failure to write stays in the stream. */
#ifndef SEP_EXPORT_FORMATS_H
#define SEP_EXPORT_FORMATS_H

#include "analyze/warnings.h"
#include "export/capture.h"

/* Beside a perf.data, the folder for perf's --symfs has its name and this. */
#define PERF_SYMBOLS_SUFFIX ".symbols"

struct export_job {
	FILE *out;
	const char *path; /* of out; NULL for standard output */
	struct capture *capture;
	const struct warnings *warnings; /* for the formats that have room for them */
	const char *title;
	uint32_t event; /* the one to show first, or alone */
	bool weights; /* where a sample has one figure, it is its weight and not 1 */
};

/* From CAPTURE_ADDRESSES, to a file with a path. */
struct error *perf_export(const struct export_job *job);
/* From CAPTURE_SUMS. */
struct error *pprof_export(const struct export_job *job);
/* From CAPTURE_SAMPLES. */
struct error *speedscope_export(const struct export_job *job);
struct error *firefox_export(const struct export_job *job);

#endif
