// SPDX-License-Identifier: MIT
#include "symbols/kernel_modules.h"

#include <string.h>

struct loaded_modules loaded_modules_read(const char *proc)
{
	CLEANUP_FREE char *path = xasprintf("%s/modules", proc);
	CLEANUP_FCLOSE FILE *file = fopen(path, "re");
	CLEANUP_FREE char *line = NULL;
	struct loaded_modules modules = { 0 };
	size_t capacity = 0;

	while (file && getline(&line, &capacity, file) > 0) {
		struct loaded_module module = { 0 };
		char size[24], start[24];

		if (sscanf(line, "%63s %23s %*s %*s %*s %23s", module.name, size, start) != 3)
			continue;
		module.size = strtoull(size, NULL, 10);
		module.start = strtoull(start, NULL, 16);
		vec_push(&modules, module);
	}
	return modules;
}

struct loaded_module *loaded_modules_find(const struct loaded_modules *modules, const char *name)
{
	for (size_t i = 0; i < modules->count; i++)
		if (!strcmp(modules->items[i].name, name))
			return &modules->items[i];
	return NULL;
}
