// SPDX-License-Identifier: MIT
/* The fields of an event's code. */
#include <string.h>

#include "events/encode.h"
#include "util/parse.h"

const struct field *field_find(const struct field *fields, const char *name)
{
	for (; fields && fields->name; fields++)
		if (!strcasecmp(fields->name, name))
			return fields;
	return NULL;
}

uint64_t field_max(const struct field *field)
{
	return UINT64_MAX >> (64 - __builtin_popcountll(field->mask));
}

void field_set(const struct field *field, uint64_t value, uint64_t *code)
{
	*code &= ~field->mask;
	for (uint64_t left = field->mask; left; left &= left - 1, value >>= 1)
		if (value & 1)
			*code |= left & -left;
}

struct error *field_parse(const struct field *field, const char *text, uint64_t *code)
{
	struct error *error = NULL;
	uint64_t value = 1;

	if (text || field_max(field) > 1)
		error = parse_integer(field->name, text ?: "", 0, field_max(field), &value);
	if (!error)
		field_set(field, value, code);
	return error;
}
