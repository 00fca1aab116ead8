// SPDX-License-Identifier: MIT
#include "analyze/filter.h"

#include <string.h>

#include "analyze/phrases.h"
#include "util/parse.h"

#define TIME_MAX_NS (UINT64_MAX / 2)

const char *const filter_words[NR_FILTER_KINDS] = { "process", "thread", "container", "cgroup",
						    "module",  "cpu",	 "time" };

static struct error *bound_parse(const char *text, size_t length, uint64_t *ns)
{
	CLEANUP_FREE char *bound = xasprintf("%.*s", (int)length, text);

	if (!bound[strspn(bound, " ")])
		return NULL;
	return parse_duration("--time", bound, 0, TIME_MAX_NS, ns);
}

static struct error *range_parse(struct filter_term *term)
{
	static const char remedy[] = "Give FROM-TO in seconds after the start, or with units: "
				     "1.5-3, 500ms-2s, 10- or -10.";
	const char *text = term->text, *dots = strstr(text, "..");
	const char *mark = dots ?: strpbrk(text, "-,:");
	struct error *error;

	if (!mark || !strpbrk(text, "0123456789"))
		return error_remedy(error_usage("--time cannot be '%s'", text), remedy);
	term->until_ns = UINT64_MAX;
	error = bound_parse(text, (size_t)(mark - text), &term->from_ns);
	mark += dots ? 2 : 1;
	if (!error)
		error = bound_parse(mark, strlen(mark), &term->until_ns);
	if (!error && term->from_ns >= term->until_ns)
		error = error_usage("--time %s does not end after it starts", text);
	return error ? error_remedy(error, remedy) : NULL;
}

static struct error *term_add(struct filter *filter, enum filter_kind kind, const char *list,
			      const char *text)
{
	struct filter_term term = { kind, xstrdup(text), list, .id = TRACE_UNKNOWN };
	struct error *error = NULL;

	if (kind == FILTER_CPU)
		error = cpus_parse(text, &term.cpus);
	else if (kind == FILTER_TIME)
		error = range_parse(&term);
	else if (!text[strspn(text, "0123456789")])
		term.id = strtoull(text, NULL, 10);
	vec_push(&filter->terms, term);
	filter->kinds |= 1U << kind;
	return error;
}

struct error *filter_add(struct filter *filter, enum filter_kind kind, const char *value)
{
	CLEANUP_FREE char *copy = xstrdup(value);
	struct error *error = NULL;

	if (!value[strspn(value, ", ")])
		return error_usage("--%s needs a value, not '%s'", filter_words[kind], value);
	if (kind == FILTER_CPU || kind == FILTER_TIME)
		return term_add(filter, kind, value, value);
	for (char *rest = copy, *part; !error && (part = strsep(&rest, ","));) {
		part += strspn(part, " ");
		if (*part)
			error = term_add(filter, kind, value, part);
	}
	return error;
}

void filter_free(struct filter *filter)
{
	vec_for_each(term, &filter->terms) {
		free(term->text);
		free(term->containers[0]);
		free(term->containers[1]);
		cpus_free(&term->cpus);
	}
	vec_free(&filter->terms);
	u64map_free(&filter->verdicts);
}

void filter_forget(struct filter *filter)
{
	u64map_clear(&filter->verdicts);
}

static bool name_matches(const struct filter_term *term, const char *name)
{
	return !strcmp(term->list, name) ||
	       (term->id == TRACE_UNKNOWN && !strcmp(term->text, name));
}

static bool container_matches(struct filter_term *term, const struct trace_thread *thread)
{
	const char *id = thread_container(thread), *scheme = strstr(term->text, "://");
	const char *start = scheme ? scheme + strlen("://") : term->text;
	char **seen = term->containers;

	if (!*thread->container)
		return !strcmp(id, start) || (*thread->cgroup && !strcmp(start, "host"));
	if (!*start || strncasecmp(id, start, strlen(start)) != 0)
		return false;
	if (!seen[0])
		seen[0] = xstrdup(id);
	else if (!seen[1] && strcmp(seen[0], id) != 0)
		seen[1] = xstrdup(id);
	return true;
}

/* Whether path is the cgroup that was named, or lies below it. */
static bool cgroup_holds(const char *named, const char *path)
{
	static const char mount[] = "/sys/fs/cgroup";
	size_t length;

	if (!*path)
		return !strcmp(named, "[unknown]");
	if (!strncmp(named, mount, strlen(mount)))
		named += strlen(mount);
	named += strspn(named, "/");
	path += strspn(path, "/");
	for (length = strlen(named); length && named[length - 1] == '/';)
		length--;
	return !length || (!strncmp(named, path, length) && (!path[length] || path[length] == '/'));
}

static bool term_matches(struct filter_term *term, const struct trace_sample *sample,
			 const struct module *module, uint64_t start_ns)
{
	const struct trace_thread *thread = sample->thread;
	uint64_t time_ns = MAX(sample->time_ns, start_ns) - start_ns;

	switch (term->kind) {
	case FILTER_PROCESS:
		return thread->pid == term->id || name_matches(term, thread->process_name);
	case FILTER_THREAD:
		return thread->tid == term->id || name_matches(term, thread->name);
	case FILTER_CONTAINER:
		return container_matches(term, thread);
	case FILTER_CGROUP:
		return cgroup_holds(term->text, thread->cgroup) ||
		       cgroup_holds(term->list, thread->cgroup);
	case FILTER_MODULE:
		return module_is_called(module, term->text) || module_is_called(module, term->list);
	case FILTER_CPU:
		return cpus_has(&term->cpus, sample->cpu);
	default:
		return time_ns >= term->from_ns && time_ns < term->until_ns;
	}
}

/* Which of the kinds from first to last the sample passes. */
static uint32_t kinds_judge(struct filter *filter, const struct trace_sample *sample,
			    const struct module *module, enum filter_kind first,
			    enum filter_kind last)
{
	uint32_t passed = 0;

	vec_for_each(term, &filter->terms) {
		if (term->kind >= first && term->kind <= last &&
		    term_matches(term, sample, module, filter->start_ns)) {
			term->matched = true;
			passed |= 1U << term->kind;
		}
	}
	return passed;
}

bool filter_passes(struct filter *filter, const struct trace_sample *sample,
		   const struct module *module)
{
	const uint32_t judged = 1U << NR_FILTER_KINDS;
	uint32_t passed = kinds_judge(filter, sample, module, FILTER_CPU, FILTER_TIME);
	struct u64map_entry *entry = u64map_insert(&filter->verdicts, (uintptr_t)sample->thread);

	if (!entry->value)
		entry->value =
			judged | kinds_judge(filter, sample, module, FILTER_PROCESS, FILTER_CGROUP);
	passed |= (uint32_t)entry->value;
	entry = u64map_insert(&filter->verdicts, (uintptr_t)module);
	if (!entry->value)
		entry->value =
			judged | kinds_judge(filter, sample, module, FILTER_MODULE, FILTER_MODULE);
	passed |= (uint32_t)entry->value;
	for (size_t kind = 0; kind < NR_FILTER_KINDS; kind++)
		filter->passed[kind] += passed >> kind & 1;
	return passed == (filter->kinds | judged);
}

bool filter_admits(struct filter *filter, const struct trace_sample *sample,
		   const struct module *module)
{
	uint64_t passed[NR_FILTER_KINDS];
	bool passes;

	memcpy(passed, filter->passed, sizeof(passed));
	passes = filter_passes(filter, sample, module);
	memcpy(filter->passed, passed, sizeof(passed));
	return passes;
}

bool filter_allows_cpus(const struct filter *filter, const struct cpus *cpus)
{
	vec_for_each(term, &filter->terms)
		for (size_t i = 0; i < MIN(term->cpus.nr_words, cpus->nr_words); i++)
			if (term->cpus.words[i] & cpus->words[i])
				return true;
	return !(filter->kinds >> FILTER_CPU & 1);
}

char *filter_describe(const struct filter *filter, uint32_t kinds)
{
	const char *last = NULL;
	char *text = NULL;

	vec_for_each(term, &filter->terms) {
		if (term->list != last && kinds >> term->kind & 1)
			phrase_append(&text, " ", "--%s %s", filter_words[term->kind], term->list);
		last = term->list;
	}
	return text ?: xstrdup("");
}
