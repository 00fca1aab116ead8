/* SPDX-License-Identifier: MIT */
/* A subcommand's options: one table gives the parser, the errors and the text of --help. */
#ifndef SEP_CLI_OPTIONS_H
#define SEP_CLI_OPTIONS_H

#include "collect/backend.h"
#include "collect/targets.h"
#include "util/cpus.h"

/* The first key for options that have no letter. */
#define OPTION_LONG_ONLY 256

/* The longest time that any option takes. */
#define DURATION_MAX_NS (NS_PER_S * 3600 * 24 * 366)

struct option_spec {
	int key; /* its letter, or from OPTION_LONG_ONLY up */
	const char *name; /* without the dashes */
	const char *value; /* what --help calls its value, or NULL if it takes none */
	const char *help; /* may have several lines; NULL hides the option */
};

struct command_spec {
	const char *name; /* "record" */
	const char *usage; /* what follows the name: "[OPTIONS] [-- COMMAND]" */
	const char *about; /* printed before the options */
	const char *notes; /* printed after them, or NULL */
	const struct option_spec *options; /* ends with { 0 }; -h and --help are implied */
	bool runs_command; /* options end at the first operand, and the rest is left as it is */
	int max_operands; /* unless runs_command */

	/* Called for each option in order. value is NULL if the option takes none. */
	struct error *(*apply)(void *settings, int key, const char *value);
};

struct operands {
	bool helped; /* the help was printed, and nothing else is to be done */
	int count;
	char **words; /* ends with NULL */
};

/* argv[0] is the subcommand's name. A usage error without a remedy gets "See sep help NAME." */
struct error *options_parse(const struct command_spec *command, int argc, char **argv,
			    void *settings, struct operands *operands);

/* Finds word among choices, which ends with NULL, in any letter case. option is like "--format". */
struct error *options_choose(const char *option, const char *word, const char *const *choices,
			     int *index);
struct error *options_choose_backend(const char *text, enum backend_choice *choice);

/* -n: a number of rows, or UINT64_MAX for "all" and for 0. */
struct error *options_parse_limit(const char *text, uint64_t *limit);
/* -I: milliseconds, or a duration with its unit. */
struct error *options_parse_interval(const char *text, uint64_t *interval_ns);
/* -d: seconds, likewise. */
struct error *options_parse_duration(const char *text, uint64_t *duration_ns);
/* -D: seconds, and may be 0. */
struct error *options_parse_delay(const char *text, uint64_t *delay_ns);

/* Refuses -a beside -p, and sets *system_wide where the options imply it. command may be NULL. */
struct error *options_settle_scope(bool *system_wide, const struct targets *targets,
				   const struct cpus *cpus, char *const *command);

#endif
