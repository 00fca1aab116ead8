# SPDX-License-Identifier: GPL-2.0-only
# Both modules, in one kbuild run so that sep finds pax's symbols. See scripts/build-driver.

obj-m := pax.o sep.o

pax-y := $(addprefix pax/,device.o lease.o core.o watchdog.o)

sep-folders := pmu precise stack count uncore
sep-sources := $(wildcard $(addprefix $(src)/driver/,*.c $(addsuffix /*.c,$(sep-folders))))
sep-y := $(patsubst $(src)/%.c,%.o,$(sort $(sep-sources)))

ccflags-y := -I$(obj) -DSEP_VERSION='"$(shell cat $(src)/VERSION)"'

include $(src)/driver/compat/probes.mk
