// SPDX-License-Identifier: MIT
#include "page/page.h"

#include <string.h>

#include "page/assets.h"
#include "page/columns.h"
#include "page/reduce.h"

/* A page may take so much for each million samples and waits, within these bounds. */
#define BYTES_PER_MILLION 4900000
#define MAX_MILLIONS 4.0
/* Recordings that aim at a round number end a little over it. */
#define MILLION 1.25e6

/* From the whole truth to the smallest page. Time gives way first, since that costs no figure. */
static const struct step {
	size_t slices; /* at most */
	uint64_t least; /* for page_reduce(), or 0 */
} steps[] = {
	{ AXIS_MAX_SLICES, 0 }, { 1024, 0 },   { 256, 0 },    { 256, 2 }, { 256, 8 }, { 256, 32 },
	{ 128, 128 },		{ 128, 1024 }, { 64, 16384 },
};

static const char *const column_names[] = {
#define X(name, text) text,
	PAGE_COLUMNS(X)
#undef X
};

/* *timeless gets the bytes that longer slices would not save. */
static struct buffer step_take(const struct step *step, struct page_content *content,
			       const struct page_frame *frame, size_t *timeless)
{
	struct buffer columns[NR_PAGE_COLUMNS] = { 0 }, packed;
	size_t ends[NR_PAGE_COLUMNS];

	while (axis_count(&content->cells.axis) > step->slices)
		cells_coarsen(&content->cells);
	if (step->least)
		page_reduce(content, step->least);
	cells_merge(&content->cells);
	columns_put_setting(columns, content, frame);
	columns_put_profile(columns, content);
	packed = pack_columns(columns, column_names, ends,
			      frame->insights ? NR_PAGE_COLUMNS : DATA_SHEET);
	*timeless = ends[DATA_RUN_CELLS];
	return packed;
}

static struct buffer data_fit(struct page_content *content, const struct page_frame *frame)
{
	double millions = (double)(content->nr_samples + content->nr_waits) / MILLION;
	size_t room = (size_t)(fmin(fmax(millions, 1), MAX_MILLIONS) * BYTES_PER_MILLION) -
		      strlen(page_before_data) - strlen(page_after_data) -
		      (frame->insights ? strlen(page_sheet_assets) : 0);
	const struct step *last = &steps[ARRAY_SIZE(steps) - 1];

	for (const struct step *step = steps;; step++) {
		size_t timeless, size;
		struct buffer packed = step_take(step, content, frame, &timeless);

		size = pack_printed_size(packed.count);
		if (size <= room || step == last)
			return packed;
		vec_free(&packed);
		/* Skip the steps that cannot save enough, since each takes as long as the first. */
		if (size / 2 > room && step + 1 < last)
			step++;
		while (pack_printed_size(timeless) > room && !step->least && !step[1].least)
			step++;
	}
}

void page_print(FILE *out, struct page_content *content, const struct page_frame *frame)
{
	struct buffer packed = data_fit(content, frame);

	fputs(page_before_data, out);
	pack_print(out, &packed);
	if (frame->insights)
		fputs(page_sheet_assets, out);
	fputs(page_after_data, out);
	vec_free(&packed);
}
