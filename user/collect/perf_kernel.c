// SPDX-License-Identifier: MIT
#include "collect/perf_kernel.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <xxhash.h>

#define LOOK_INTERVAL_NS (200 * NS_PER_MS)

/* Another build can come at once to the same address, but each load gets a new folder. */
static struct u64map folders_read(void)
{
	DIR *folder = opendir("/sys/module");
	struct u64map inodes = { 0 };
	const struct dirent *entry;

	if (!folder)
		return inodes;
	while ((entry = readdir(folder)))
		u64map_insert(&inodes, XXH3_64bits(entry->d_name, strlen(entry->d_name)))->value =
			entry->d_ino;
	closedir(folder);
	return inodes;
}

static uint64_t folder_find(const struct u64map *inodes, const char *name)
{
	const struct u64map_entry *entry = u64map_find(inodes, XXH3_64bits(name, strlen(name)));

	return entry ? entry->value : 0;
}

/* A module's names are trusted only from the time when it was first seen at its address. */
static void modules_look(struct perf_kernel *kernel)
{
	struct loaded_modules modules = loaded_modules_read("/proc");
	struct u64map folders = modules.count ? folders_read() : (struct u64map){ 0 };
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	bool changed = modules.count != kernel->modules.count;

	vec_for_each(module, &modules) {
		const struct loaded_module *old =
			loaded_modules_find(&kernel->modules, module->name);
		bool is_new = !old || old->start != module->start || old->size != module->size ||
			      folder_find(&folders, module->name) !=
				      folder_find(&kernel->folders, module->name);

		module->seen_ns = !kernel->looked_ns ? 0 : is_new ? now_ns : old->seen_ns;
		changed = changed || is_new;
	}
	if (changed && kernel->looked_ns) {
		kernel->is_outdated = true;
		kernel->changed_ns = kernel->changed_ns ?: kernel->looked_ns;
	}
	vec_free(&kernel->modules);
	kernel->modules = modules;
	u64map_free(&kernel->folders);
	kernel->folders = folders;
	kernel->looked_ns = now_ns;
}

static void head_start_run(struct job *job)
{
	container_of(job, struct perf_kernel, head_start)->reading = kallsyms_begin("/proc");
}

static void head_start_finish(struct job *job)
{
	(void)job;
}

void perf_kernel_prepare(struct perf_kernel *kernel)
{
	kernel->worker = worker_create("sep-kallsyms");
	kernel->head_start = (struct job){ .run = head_start_run, .finish = head_start_finish };
	worker_submit(kernel->worker, &kernel->head_start);
}

static void symbols_load(struct perf_kernel *kernel)
{
	struct kallsyms_reading *reading;
	struct error *error;

	worker_destroy(TAKE(kernel->worker));
	reading = TAKE(kernel->reading) ?: kallsyms_begin("/proc");
	kallsyms_destroy(kernel->kallsyms);
	modules_look(kernel);
	kernel->is_outdated = false;
	error = kallsyms_finish(reading, &kernel->kallsyms);
	if (!error)
		return;
	notice("kernel code stays unnamed: %s. %s", error->cause, error->remedy ?: "");
	/* ENOENT would say that the address is in no function. */
	kernel->failure = error->number == ENOENT ? ENOSYS : error->number;
	error_destroy(error);
}

void perf_kernel_watch(struct perf_kernel *kernel, struct source_sink *sink)
{
	if (!kernel->looked_ns)
		symbols_load(kernel);
	/* Once a module has named a sample, its successor must not go by those names for a moment. */
	if (!kernel->failure && (kernel->has_named_module ||
				 clock_ns(CLOCK_MONOTONIC) - kernel->looked_ns >= LOOK_INTERVAL_NS))
		modules_look(kernel);
	if (!kernel->changed_ns)
		return;
	sink->task(sink, &(struct task_event){ .kind = TASK_KERNEL_MODULE,
					       .time_ns = kernel->changed_ns });
	kernel->changed_ns = 0;
}

int perf_kernel_code(struct perf_kernel *kernel, uint64_t address, struct kernel_code *code)
{
	const struct kallsyms_symbol *symbol =
		kernel->kallsyms ? kallsyms_find(kernel->kallsyms, address) : NULL;
	const struct loaded_module *module = NULL;
	bool is_lasting = symbol && !symbol->module;

	if (!kernel->failure && symbol && symbol->module && !kernel->has_named_module) {
		kernel->has_named_module = true;
		modules_look(kernel);
	}
	if (!kernel->failure && !is_lasting && kernel->is_outdated) {
		symbols_load(kernel);
		symbol = kernel->kallsyms ? kallsyms_find(kernel->kallsyms, address) : NULL;
	}
	if (symbol && symbol->module)
		module = loaded_modules_find(&kernel->modules, symbol->module);
	if (!symbol || (symbol->module && !module))
		return kernel->failure ?: ENOENT;
	*code = (struct kernel_code){
		.owner = module ? KERNEL_CODE_MODULE : KERNEL_CODE_IMAGE,
		.start = symbol->start,
		.size = symbol->end - symbol->start,
		.loaded_ns = module ? module->seen_ns : 0,
	};
	snprintf(code->module, sizeof(code->module), "%s", module ? module->name : "");
	snprintf(code->name, sizeof(code->name), "%s", symbol->name);
	return 0;
}

void perf_kernel_free(struct perf_kernel *kernel)
{
	worker_destroy(TAKE(kernel->worker));
	kallsyms_abandon(TAKE(kernel->reading));
	kallsyms_destroy(TAKE(kernel->kallsyms));
	vec_free(&kernel->modules);
	u64map_free(&kernel->folders);
}
