# SPDX-License-Identifier: MIT
# Builds the program. The modules are built by scripts/build-driver.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
export BUILD

VERSION := $(shell cat VERSION)
PACKAGES := libelf libzstd libxxhash jansson

# Continuous integration sets WERROR=1; a user's build survives a newer compiler's warnings.
SEP_CPPFLAGS = -D_GNU_SOURCE -DSEP_VERSION='"$(VERSION)"' -Iuser -I. \
	$(shell $(PKG_CONFIG) --silence-errors --cflags $(PACKAGES))
SEP_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	$(if $(WERROR),-Werror)
SEP_LIBS = $(shell $(PKG_CONFIG) --silence-errors --libs $(PACKAGES)) -lpfm -lm
COMPILE = $(CC) $(SEP_CPPFLAGS) $(CPPFLAGS) $(SEP_CFLAGS) $(CFLAGS) -MMD -MP

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
CLI_OBJECTS := $(call objects,$(wildcard user/cli/*.c))
LIB_OBJECTS := $(call objects,$(filter-out user/cli/%,$(wildcard user/*/*.c)))

.PHONY: all clean
.DELETE_ON_ERROR:

all: $(BUILD)/sep

$(BUILD)/sep: $(CLI_OBJECTS) $(BUILD)/libsep.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(SEP_LIBS) $(LDLIBS)

$(BUILD)/libsep.a: $(LIB_OBJECTS)
	$(RM) $@
	$(AR) qcs $@ $^

$(BUILD)/obj/%.o: %.c VERSION | $(BUILD)/obj/libraries-found
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(BUILD)/obj/libraries-found:
	@PKG_CONFIG='$(PKG_CONFIG)' scripts/check-libraries $(CC) $(SEP_CPPFLAGS) $(CPPFLAGS)
	@mkdir -p $(@D)
	@touch $@

clean:
	$(RM) -r $(BUILD)

include tests/build.mk
-include $(CLI_OBJECTS:.o=.d) $(LIB_OBJECTS:.o=.d)
