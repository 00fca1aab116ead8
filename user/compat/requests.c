// SPDX-License-Identifier: MIT
#include "compat/requests.h"

#include <errno.h>

/* Counts those that were there to be asked. Root's own are asked before anyone else's. */
static struct error *requests_pass(const struct control_name *names, size_t count, bool own,
				   const struct control_request *request, size_t *asked)
{
	struct error *first = NULL;

	for (size_t i = 0; i < count; i++) {
		struct control_reply reply;
		struct error *error;

		if ((names[i].uid == geteuid()) != own)
			continue;
		error = control_ask(&names[i], request, &reply);
		if (!error || error->number != ESRCH)
			++*asked;
		if (error && error->number != ESRCH && !first)
			first = error;
		else
			error_destroy(error);
	}
	return first;
}

struct error *requests_send(unsigned int origins, const char *starter, enum control_verb verb)
{
	const struct control_request request = { CONTROL_VERSION, verb, "" };
	CLEANUP_FREE struct control_name *names = NULL;
	size_t all = 0, count = 0, foreign = 0, asked = 0;
	struct error *error = control_list(&names, &all);

	for (size_t i = 0; i < all; i++) {
		if (names[i].origin > CONTROL_BY_EMON || !(origins & 1U << names[i].origin))
			continue;
		foreign += names[i].uid != geteuid();
		names[count++] = names[i];
	}
	error = error ?: requests_pass(names, count, true, &request, &asked);
	if (!error && !asked && !geteuid() && foreign == 1)
		error = requests_pass(names, count, false, &request, &asked);
	if (error || asked)
		return error;
	if (foreign > !geteuid())
		return error_remedy(
			error_create("what '%s' has running belongs to other users", starter),
			"Run this as the user whose collection is meant.");
	return error_remedy(error_create("nothing that '%s' began is running", starter),
			    "For a 'sep record', use 'sep ctl'.");
}
