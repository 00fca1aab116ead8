# SPDX-License-Identifier: MIT
# Builds the program; 'make help' lists the rest. The modules are built by scripts/build-driver.

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
FUZZ_SECONDS ?= 600
PKG_CONFIG ?= pkg-config
export BUILD PREFIX DESTDIR

VERSION := $(shell cat VERSION)
PACKAGES := libdw libelf liblzma libzstd libxxhash jansson capstone zlib

# Continuous integration sets WERROR=1; a user's build survives a newer compiler's warnings.
SEP_CPPFLAGS = -D_GNU_SOURCE -DSEP_VERSION='"$(VERSION)"' -Iuser -I. \
	-DSEP_PREFIX='"$(PREFIX)"' \
	$(shell $(PKG_CONFIG) --silence-errors --cflags $(PACKAGES))
SEP_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	$(if $(WERROR),-Werror)
SEP_LIBS = $(shell $(PKG_CONFIG) --silence-errors --libs $(PACKAGES)) -lpfm -liberty -lm -pthread
COMPILE = $(CC) $(SEP_CPPFLAGS) $(CPPFLAGS) $(SEP_CFLAGS) $(CFLAGS) -MMD -MP

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
CLI_OBJECTS := $(call objects,$(wildcard user/cli/*.c))
LIB_OBJECTS := $(call objects,$(filter-out user/cli/%,$(wildcard user/*/*.c)))

.PHONY: all clean help install uninstall dist deb rpm demo demo-lab fuzz bench lint print-cppflags
.PHONY: test-quick test test-full test-hardware
.DELETE_ON_ERROR:

all: $(BUILD)/sep $(BUILD)/libsep-itt.so

# sep check finds its workload's functions by name, also once a package has stripped the program.
$(BUILD)/sep: $(CLI_OBJECTS) $(BUILD)/libsep.a
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--dynamic-list=user/check/workload.list -o $@ $^ $(SEP_LIBS) $(LDLIBS)

$(BUILD)/libsep.a: $(LIB_OBJECTS)
	$(RM) $@
	$(AR) qcs $@ $^

# Other people's programs load it, so it takes none of the flags that may need a runtime library.
$(BUILD)/libsep-itt.so: $(wildcard user/jit/library/*) user/jit/itt_channel.h user/util/base.h
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -Iuser $(SEP_CFLAGS) -O2 -g -fPIC -fvisibility=hidden -shared \
		-Wl,-z,nodelete,-z,now,-z,defs -o $@ $(filter %.c,$^) -pthread

$(BUILD)/obj/user/page/assets.o: $(wildcard user/page/assets/*)

# Link-time optimisation does not see what assembly defines.
$(BUILD)/obj/user/check/workload.o: override CFLAGS += -fno-lto

$(BUILD)/obj/%.o: %.c VERSION | $(BUILD)/obj/libraries-found
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(BUILD)/obj/libraries-found:
	@PKG_CONFIG='$(PKG_CONFIG)' scripts/check-libraries $(CC) $(SEP_CPPFLAGS) $(CPPFLAGS)
	@mkdir -p $(@D)
	@touch $@

clean:
	$(RM) -r $(BUILD)

install: all
	@packaging/install

uninstall:
	@packaging/install --remove

dist:
	@packaging/make-dist

deb rpm:
	@scripts/install-deps package
	@packaging/make-$@

help:
	@echo 'make             Build $(BUILD)/sep and $(BUILD)/libsep-itt.so'
	@echo 'make install     Install under PREFIX (/usr/local); make uninstall undoes it'
	@echo 'make dist        Make a source archive; make deb and make rpm make packages'
	@echo 'make demo        Profile a real workload on this machine'
	@echo 'make demo-lab    Load the driver and profile with it, in a guest'
	@echo 'make test-quick  Run the host tests'
	@echo 'make test        Run the host and guest tests'
	@echo 'make test-full   The same, with the longer runs and a debug kernel; LEDGER=FILE resumes'
	@echo 'make test-hardware  Test the driver on this machine, beside perf; needs root'
	@echo 'make fuzz        Fuzz each parser for FUZZ_SECONDS ($(FUZZ_SECONDS))'
	@echo 'make bench       Measure the costs, beside perf; BENCH=PART... chooses'
	@echo 'make lint        Run the linters'
	@echo 'Those from make deb on install the Debian packages that they lack.'

# Each builds in a second make, which starts once the packages are there.
REMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

demo:
	@scripts/install-deps build
	+@$(REMAKE) -s all $(BUILD)/demo/compress
	@tests/demo/run

demo-lab:
	@scripts/install-deps build lab
	+@$(REMAKE) -s $(BUILD)/workloads/split
	@tests/demo/lab

test-quick:
	@scripts/install-deps test
	+@$(REMAKE) -s test-programs fuzz-programs
	@tests/run unit cli fuzz

test-full: export SEP_TEST_FULL = 1
test-full: export SEP_TEST_LEDGER = $(LEDGER)
test test-full:
	@scripts/install-deps test package lab
	+@$(REMAKE) -s test-programs fuzz-programs
	@tests/unpack udev >/dev/null
	@$(if $(SEP_TEST_FULL),tests/lab/build kernel debug >/dev/null)
	@$(if $(SEP_TEST_FULL),tests/lab/build kernel bare >/dev/null)
	@tests/run unit cli fuzz package guest

test-hardware:
	@scripts/install-deps build
	+@$(REMAKE) -s all workloads
	@scripts/build-driver -ni
	@tests/hardware/run

# A prerequisite runs first, so that the tests' count stays the last line.
test-full: lint

fuzz:
	@scripts/install-deps test
	+@$(REMAKE) -s FUZZ_GUIDED=1 fuzz-programs
	@FUZZ_SECONDS=$(FUZZ_SECONDS) tests/fuzz/run $(FUZZ_ONLY)

bench:
	@scripts/install-deps build lab
	+@$(REMAKE) -s all workloads
	@tests/bench/run $(BENCH)

lint:
	@scripts/install-deps lint lab
	+@tests/lint

print-cppflags:
	@printf '%s\n' $(SEP_CPPFLAGS)

# Linked statically, zstd keeps the names of its inner functions, which Debian's library lacks.
$(BUILD)/demo/compress: tests/demo/compress.c
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $< -l:libzstd.a -pthread

include tests/build.mk
-include tests/fuzz/build.mk
-include $(CLI_OBJECTS:.o=.d) $(LIB_OBJECTS:.o=.d)
