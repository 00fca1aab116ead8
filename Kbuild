# SPDX-License-Identifier: GPL-2.0-only
# Both modules, in one kbuild run so that sep finds pax's symbols. See scripts/build-driver.

obj-m := pax.o sep.o

pax-y := $(addprefix pax/,device.o lease.o core.o watchdog.o)

sep-y := $(addprefix driver/,device.o session.o plan.o area.o ring.o ring_memory.o \
	sampler.o sampling.o targets.o hooks.o records.o list.o files.o ksyms.o \
	pmu/pmu.o pmu/intel.o pmu/amd.o pmu/counters.o pmu/timer.o)

ccflags-y := -I$(obj) -DSEP_VERSION='"$(shell cat $(src)/VERSION)"'

include $(src)/driver/compat/probes.mk
