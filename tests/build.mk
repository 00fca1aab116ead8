# SPDX-License-Identifier: MIT
# The programs that the tests run: one for each C file.

programs = $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/$(1)/*.c))
UNIT_TESTS := $(call programs,unit)
TEST_TOOLS := $(call programs,tools)
WORKLOADS := $(call programs,workloads)

.PHONY: test-programs workloads

test-programs: all workloads $(UNIT_TESTS)

workloads: $(WORKLOADS) $(TEST_TOOLS)

$(BUILD)/unit/%: tests/unit/%.c $(BUILD)/libsep.a
	@mkdir -p $(@D)
	$(COMPILE) -Itests/unit/kernel $(LDFLAGS) -o $@ $< $(BUILD)/libsep.a $(SEP_LIBS) -lcmocka -pthread

$(BUILD)/tools/%: tests/tools/%.c $(BUILD)/libsep.a
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $< $(BUILD)/libsep.a $(SEP_LIBS) -pthread

# A workload's answer is known for these flags, whatever the user's are.
$(BUILD)/workloads/%: tests/workloads/%.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -I. $(SEP_CFLAGS) -O0 -g -fno-omit-frame-pointer -MMD -MP -o $@ $< -pthread

# Without the C library, so that no 32-bit one has to be installed.
$(BUILD)/workloads/%-32: tests/workloads/%-32.c
	@mkdir -p $(@D)
	$(CC) -I. $(SEP_CFLAGS) -m32 -O0 -g -fno-omit-frame-pointer -fno-stack-protector -fno-pie \
		-no-pie -ffreestanding -nostdlib -static -MMD -MP -o $@ $<

-include $(addsuffix .d,$(UNIT_TESTS) $(TEST_TOOLS) $(WORKLOADS))
