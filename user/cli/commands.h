/* SPDX-License-Identifier: MIT */
/* The subcommands. Each gets its own name in argv[0], and returns the exit status. */
#ifndef SEP_CLI_COMMANDS_H
#define SEP_CLI_COMMANDS_H

#include "collect/control_protocol.h"

int command_annotate(int argc, char **argv);
int command_bandwidth(int argc, char **argv);
int command_check(int argc, char **argv);
int command_ctl(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_dump(int argc, char **argv);
int command_emon(int argc, char **argv);
int command_export(int argc, char **argv);
int command_info(int argc, char **argv);
int command_list(int argc, char **argv);
int command_pax(int argc, char **argv);
int command_record(int argc, char **argv);
int command_report(int argc, char **argv);
int command_seal(int argc, char **argv);
int command_stat(int argc, char **argv);
int command_top(int argc, char **argv);
int command_view(int argc, char **argv);

/* SEP's own form, which has no subcommand: argv[0] is its first flag. */
int command_flags(int argc, char **argv);

/* For a command line that was translated into these two. */
int command_record_for(enum control_origin origin, int argc, char **argv);
int command_stat_for(enum control_origin origin, int argc, char **argv);

#endif
