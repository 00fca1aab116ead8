// SPDX-License-Identifier: MIT
#include "export/selection.h"

void selection_begin_batch(const struct selection *selection)
{
	if (selection->filter)
		filter_forget(selection->filter);
}

bool selection_has(const struct selection *selection, const struct trace_sample *sample)
{
	struct trace_frame sampled = { sample->address, sample->mapping, sample->mode };

	if (selection->event != SELECTION_ALL_EVENTS && selection->event != sample->event &&
	    !(selection->keeps_waits && event_is_wait(sample->event)))
		return false;
	return !selection->filter ||
	       filter_passes(selection->filter, sample,
			     names_site(selection->names, &sampled, sample).module);
}

static struct level level_make(const char *name, const struct trace_line *line, bool inlined)
{
	bool known = line && line->file && line->line;

	return (struct level){ name, known ? line->file : NULL, known ? line->line : 0, inlined };
}

void selection_name(const struct selection *selection, const struct site *site,
		    struct levels *levels)
{
	const struct location *location = NULL;
	const char *name = site->jit_name;

	levels->symbol = (struct verdict){ 0 };
	levels->count = 0;
	if (!name) {
		levels->symbol = claims_judge(&site->module->symbols, site->offset);
		location = u64map_pointer(&site->module->locations, site->offset);
		name = levels->symbol.claim ? levels->symbol.claim->name : NULL;
	}
	for (uint32_t i = 0; location && selection->inlined && i + 1 < location->count; i++)
		levels->items[levels->count++] = level_make(
			location->lines[i].function ?: "[inlined]", &location->lines[i], true);
	levels->items[levels->count++] =
		level_make(name, location ? &location->lines[location->count - 1] : NULL, false);
}
