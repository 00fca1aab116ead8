# SPDX-License-Identifier: MIT
# The fuzz targets: one for each C file. With FUZZ_GUIDED, libFuzzer sees the parsers' coverage.
# Without, it sees nothing, so that its inputs follow from the seeds and from no machine's luck.

FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz$(if $(FUZZ_GUIDED),-guided)
FUZZ_FLAGS := -fsanitize=address,undefined -fno-sanitize-recover=all -gline-tables-only -fno-pie \
	$(if $(FUZZ_GUIDED),-O1 -fsanitize=fuzzer-no-link,-O0)

# What these need beside each other comes from the ordinary build.
FUZZ_SOURCES := $(wildcard $(addprefix user/,analyze/*.c compat/*.c events/*.c symbols/*.c \
	trace/*.c unwind/*.c util/*.c output/*.c cli/report*.c cli/info.c cli/trace_*.c \
	export/*.c page/*.c jit/code.c jit/jitdump.c jit/perf_map.c))
FUZZ_OBJECTS := $(patsubst %.c,$(FUZZ_BUILD)/obj/%.o,$(FUZZ_SOURCES))
FUZZ_TARGETS := $(patsubst tests/fuzz/%.c,$(FUZZ_BUILD)/%,$(wildcard tests/fuzz/*.c))

.PHONY: fuzz-programs
fuzz-programs: $(FUZZ_TARGETS) $(BUILD)/tools/trace-bodies $(BUILD)/tools/make-trace

$(FUZZ_BUILD)/obj/%.o: %.c | $(BUILD)/obj/libraries-found
	@mkdir -p $(@D)
	$(FUZZ_CC) $(SEP_CPPFLAGS) -std=gnu11 $(FUZZ_FLAGS) -MMD -MP -c -o $@ $<

$(FUZZ_BUILD)/libsep.a: $(FUZZ_OBJECTS) $(LIB_OBJECTS) $(CLI_OBJECTS)
	$(RM) $@
	$(AR) qcsT $@ $(FUZZ_OBJECTS) $(filter-out %/main.o \
		$(call objects,$(FUZZ_SOURCES)),$(LIB_OBJECTS) $(CLI_OBJECTS))

# With 32 bits of randomness, the kernel may load a PIE where ASan keeps its heap.
$(FUZZ_TARGETS): $(FUZZ_BUILD)/%: tests/fuzz/%.c $(FUZZ_BUILD)/libsep.a
	$(FUZZ_CC) $(SEP_CPPFLAGS) -std=gnu11 $(FUZZ_FLAGS) -fsanitize=fuzzer -no-pie -MMD -MP \
		-o $@ $< $(FUZZ_BUILD)/libsep.a $(SEP_LIBS)

-include $(FUZZ_OBJECTS:.o=.d) $(FUZZ_TARGETS:=.d)
