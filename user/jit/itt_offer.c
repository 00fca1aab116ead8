// SPDX-License-Identifier: MIT
#include "jit/itt_offer.h"

#include <sys/random.h>

#include "util/error.h"
#include "util/install.h"

#define LIBRARY_NAME "libsep-itt.so"

static char *library_find(void)
{
	CLEANUP_FREE char *program = install_program();
	CLEANUP_FREE char *installed = install_path("lib/sep/" LIBRARY_NAME);
	char *slash = program ? strrchr(program, '/') : NULL;

	if (slash) {
		CLEANUP_FREE char *beside =
			xasprintf("%.*s/" LIBRARY_NAME, (int)(slash - program), program);

		if (!access(beside, R_OK))
			return TAKE(beside);
	}
	return realpath(installed, NULL);
}

/* True if the variable now names the library. An empty value asks for none. */
static bool variable_offer(const char *variable, const char *library)
{
	const char *value = getenv(variable);

	if (!value || !strcmp(basename(value), LIBRARY_NAME))
		return !setenv(variable, library, 1);
	if (*value)
		notice("%s is already set, so what the command reports through it is not recorded. Unset it to have that.",
		       variable);
	return false;
}

void itt_offer_make(struct itt_offer *offer)
{
	CLEANUP_FREE char *library = library_find();
	char text[sizeof(offer->address) + 1] = { 0 };
	unsigned char bytes[sizeof(offer->address)];

	if (!library || getrandom(bytes, sizeof(bytes), 0) != sizeof(bytes))
		return;
	for (size_t i = 0; i < sizeof(bytes); i++)
		text[i] = "0123456789abcdef"[bytes[i] % 16];
	memcpy(&offer->address, text, sizeof(offer->address));
	offer->made = variable_offer("INTEL_JIT_PROFILER64", library);
	offer->made |= variable_offer("INTEL_LIBITTNOTIFY64", library);
	offer->made = offer->made && !setenv(ITT_VARIABLE, text, 1);
}
