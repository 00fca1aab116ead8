// SPDX-License-Identifier: MIT
#include "collect/control_protocol.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "collect/file_names.h"
#include "util/parse.h"

#define OVERFLOW_UID 65534

uint64_t control_output_hash(const char *output)
{
	CLEANUP_FREE char *absolute = file_name_absolute(output);

	return XXH64(absolute, strlen(absolute), 0);
}

socklen_t control_address(const struct control_name *name, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1,
		 CONTROL_PREFIX "/%" PRIu32 "/%" PRIu32 "/%" PRIu64 "/%" PRIu64 "/%" PRIu64,
		 name->uid, name->pid, name->output, name->secret, name->origin);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 +
			   strlen(address->sun_path + 1));
}

/* Every user that our namespace does not map has the same id. */
static bool uid_is_ambiguous(uid_t uid)
{
	CLEANUP_FREE char *map = NULL;

	if (uid != read_number("/proc/sys/kernel/overflowuid", OVERFLOW_UID))
		return false;
	map = read_first_line("/proc/self/uid_map");
	return map && !strstr(map, "4294967295");
}

bool control_peer(int fd, uid_t *uid)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return false;
	*uid = peer.uid;
	return !uid_is_ambiguous(peer.uid);
}
