// SPDX-License-Identifier: MIT
#include "collect/file_names.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define SUFFIX ".tb"

/* Slurm's comes last, since mpirun inside a job passes on that of its own launcher. */
static const char *const rank_variables[] = {
	"OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
	"PALS_RANKID",		"SLURM_PROCID",
};

static struct error *rank_find(char **rank)
{
	for (size_t i = 0; i < ARRAY_SIZE(rank_variables); i++) {
		const char *value = getenv(rank_variables[i]);

		if (!value || !*value)
			continue;
		if (value[strspn(value, "0123456789")])
			return error_remedy(error_usage("-o has %%r, but %s is no number: '%s'",
							rank_variables[i], value),
					    "Correct it, or use %%h and %%p.");
		*rank = xstrdup(value);
		return NULL;
	}
	return error_remedy(error_usage("-o has %%r, but no MPI or Slurm rank is set"),
			    "Start sep through mpirun or srun, or use %%h and %%p. "
			    "For a percent sign, write %%%%.");
}

static char *host_find(void)
{
	struct utsname system = { 0 };

	uname(&system);
	for (char *slash = system.nodename; (slash = strchr(slash, '/'));)
		*slash = '_';
	return xstrdup(system.nodename);
}

struct error *file_name_expand(const char *pattern, char **name)
{
	CLEANUP_FREE char *done = xstrdup("");

	while (*pattern) {
		CLEANUP_FREE char *before = TAKE(done);
		CLEANUP_FREE char *piece = NULL;
		bool is_field = pattern[0] == '%' && pattern[1] && strchr("hpr%", pattern[1]);
		struct error *error = NULL;

		if (!is_field)
			piece = xasprintf("%.*s", (int)strcspn(pattern + 1, "%") + 1, pattern);
		else if (pattern[1] == 'h')
			piece = host_find();
		else if (pattern[1] == 'p')
			piece = xasprintf("%d", getpid());
		else if (pattern[1] == 'r')
			error = rank_find(&piece);
		else
			piece = xstrdup("%");
		if (error)
			return error;
		pattern += is_field ? 2 : strlen(piece);
		done = xasprintf("%s%s", before, piece);
	}
	if (!*done)
		return error_usage("-o needs the name of a file");
	*name = TAKE(done);
	return NULL;
}

char *file_name_numbered(const char *name, const char *label, unsigned int *number, bool reuse)
{
	size_t stem = strlen(name);
	struct stat status;

	if (stem > strlen(SUFFIX) && !strcmp(name + stem - strlen(SUFFIX), SUFFIX))
		stem -= strlen(SUFFIX);
	for (;;) {
		char *numbered =
			xasprintf("%.*s.%s%04u%s", (int)stem, name, label, ++*number, name + stem);

		if (reuse || lstat(numbered, &status))
			return numbered;
		free(numbered);
	}
}

char *file_name_absolute(const char *name)
{
	const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
	CLEANUP_FREE char *folder = xasprintf("%.*s.", (int)(base - name), name);
	CLEANUP_FREE char *real = realpath(folder, NULL);

	if (!real)
		return xstrdup(name);
	return xasprintf("%s/%s", real[1] ? real : "", base);
}
