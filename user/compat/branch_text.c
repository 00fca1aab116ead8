// SPDX-License-Identifier: MIT
#include "compat/branch_text.h"

#include <string.h>

struct error *lbr_text_translate(struct words *line, const char *text, bool *is_call_stack)
{
	CLEANUP_FREE char *copy = xstrdup(text);
	char *rest = copy, *word = strsep(&rest, ":");
	bool user = false, kernel = false;

	*is_call_stack = !strcasecmp(word, "call_stack");
	if (!*is_call_stack && strcasecmp(word, "no_filter") != 0)
		return error_remedy(error_usage("-lbr cannot be '%s'", word),
				    "Give no_filter or call_stack; sep has no other filter.");
	while ((word = strsep(&rest, ":"))) {
		if (!strcasecmp(word, "usr"))
			user = true;
		else if (!strcasecmp(word, "os"))
			kernel = true;
		else
			return error_remedy(error_usage("-lbr has no mode '%s', in %s", word, text),
					    "Give :usr, :os, both or neither.");
	}
	if (*is_call_stack && kernel && !user)
		return error_remedy(
			error_usage("-lbr %s is not supported: that mode is for user code", text),
			"Give call_stack:usr. The kernel's callers are recorded too.");
	if (*is_call_stack)
		words_add(line, "--stacks=lbr");
	else
		words_add(line, "--branch-filter=any%s%s", user ? ",u" : "", kernel ? ",k" : "");
	return NULL;
}

struct error *script_fields_translate(struct words *line, const char *text)
{
	CLEANUP_FREE char *copy = xstrdup(text);
	bool ip = false, branches = false, event = false, other = false;

	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		if (!strcasecmp(word, "ip"))
			ip = true;
		else if (!strcasecmp(word, "brstack"))
			branches = true;
		else if (!strcasecmp(word, "event"))
			event = true;
		else
			other = true;
	}
	if (other || !ip || !branches)
		return error_remedy(error_usage("-perf-script cannot be '%s'", text),
				    "Give ip,brstack or event,ip,brstack.");
	if (event)
		words_add(line, "--perf-script-events");
	return NULL;
}
