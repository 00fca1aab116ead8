// SPDX-License-Identifier: GPL-2.0-or-later
/* `-device lab-uncore,platform=NAME`: gives each of the guest's sockets its uncore devices. */
#include "device.h"
#include "hw/boards.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"

#define BUSES 256

struct uncore {
	DeviceState device;
	char *platform;
	uint32_t absent; /* the channels that the last socket lacks */
};

static const struct platform {
	const char *name;
	void (*create)(const struct lab_socket *socket);
	unsigned int sockets_max;
} platforms[] = {
	{ "skx", lab_skx_create, LAB_SOCKETS }, { "icx", lab_icx_create, LAB_SOCKETS },
	{ "spr", lab_spr_create, LAB_SOCKETS }, { "gnr", lab_gnr_create, LAB_SOCKETS },
	{ "skl", lab_skl_create, 1 },		{ "rpl", lab_rpl_create, 1 },
};

static const struct platform *platform_find(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(platforms); i++) {
		if (!strcmp(platforms[i].name, name))
			return &platforms[i];
	}
	return NULL;
}

static void uncore_realize(DeviceState *device, Error **errp)
{
	const struct uncore *uncore = container_of(device, struct uncore, device);
	const struct platform *platform = platform_find(uncore->platform);
	unsigned int sockets = MACHINE(qdev_get_machine())->smp.sockets;
	unsigned int buses = BUSES / MAX(pow2ceil(sockets), 1);

	if (!platform) {
		error_setg(errp, "no such platform; tests/lab/model/device.c lists them");
		return;
	}
	if (sockets > platform->sockets_max) {
		error_setg(errp, "--sockets is at most %u on this machine", platform->sockets_max);
		return;
	}
	lab_port_create();
	/* The last socket has the first buses, so that their order gives nothing away. */
	for (unsigned int i = 0; i < sockets; i++) {
		platform->create(&(struct lab_socket){ .number = sockets - 1 - i,
						       .first_bus = i * buses,
						       .last_bus = (i + 1) * buses - 1,
						       .absent = i ? 0 : uncore->absent });
	}
}

static void uncore_class_init(ObjectClass *class, void *data)
{
	static Property properties[] = {
		DEFINE_PROP_STRING("platform", struct uncore, platform),
		DEFINE_PROP_UINT32("absent", struct uncore, absent, 0),
		DEFINE_PROP_END_OF_LIST(),
	};

	DEVICE_CLASS(class)->realize = uncore_realize;
	DEVICE_CLASS(class)->hotpluggable = false;
	device_class_set_props(DEVICE_CLASS(class), properties);
}

static const TypeInfo types[] = { {
	.name = "lab-uncore",
	.parent = TYPE_DEVICE,
	.instance_size = sizeof(struct uncore),
	.class_init = uncore_class_init,
} };

DEFINE_TYPES(types)
