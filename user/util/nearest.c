// SPDX-License-Identifier: MIT
#include "util/nearest.h"

#include <ctype.h>
#include <string.h>

static bool letters_match(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t nearest_distance(const char *from, const char *to)
{
	size_t width = strlen(to) + 1;
	CLEANUP_FREE size_t *rows = xcalloc(width, 3 * sizeof(*rows));
	size_t *row = rows, *above = rows + width, *above2 = rows + 2 * width;

	for (size_t j = 0; j < width; j++)
		row[j] = j;
	for (size_t i = 1; from[i - 1]; i++) {
		size_t *spare = above2;

		above2 = above;
		above = row;
		row = spare;
		row[0] = i;
		for (size_t j = 1; j < width; j++) {
			size_t changed = above[j - 1] + !letters_match(from[i - 1], to[j - 1]);

			row[j] = MIN(changed, MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && letters_match(from[i - 1], to[j - 2]) &&
			    letters_match(from[i - 2], to[j - 1]))
				row[j] = MIN(row[j], above2[j - 2] + 1);
		}
	}
	return row[width - 1];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	size_t length = strlen(nearest->word);
	size_t distance = nearest_distance(nearest->word, name);
	bool begins_name = length >= 2 && !strncasecmp(nearest->word, name, length);

	if (!begins_name && distance > (length + 1) / 3)
		return;
	if (!nearest->best || distance < nearest->distance) {
		nearest->best = name;
		nearest->distance = distance;
	}
}
