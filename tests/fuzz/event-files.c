// SPDX-License-Identifier: MIT
/* A mapfile.csv, a zero byte and a core.json; or only the last. Both go in the current folder. */
#include "events.h"
#include "events/file.h"

static void file_put(const char *path, const uint8_t *data, size_t size)
{
	CLEANUP_FCLOSE FILE *file = fopen(path, "we");

	assert(file);
	fwrite(data, 1, size, file);
}

static void on_event(void *context, const char *name, const char *description)
{
	assert(name && description);
	events_fuzz(name, context);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *zero = memchr(data, 0, size), *json = zero ? zero + 1 : data;
	struct cpu_model cpu = cpus[0];

	file_put("core.json", json, size - (size_t)(json - data));
	if (zero)
		file_put("mapfile.csv", data, (size_t)(zero - data));
	if (fuzz_passed(event_file_load_for(zero ? "mapfile.csv" : "core.json", &cpu)))
		file_visit(FILES_GIVEN, &cpu, on_event, &cpu);
	event_files_forget();
	unlink("mapfile.csv");
	unlink("core.json");
	return 0;
}
