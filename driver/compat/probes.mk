# SPDX-License-Identifier: GPL-2.0-only
# Compiles each section of probes.c, and defines HAVE_NAME in sep-probes.h for those that pass.

sep-probe-source := $(src)/driver/compat/probes.c
sep-probes := $(shell sed -n 's/^.ifdef PROBE_//p' $(sep-probe-source))
sep-probe-cc = $(CC) $(NOSTDINC_FLAGS) $(LINUXINCLUDE) \
	-include $(srctree)/include/linux/compiler_types.h $(KBUILD_CPPFLAGS) $(KBUILD_CFLAGS) \
	-DMODULE -DKBUILD_MODNAME='"sep"' -DKBUILD_BASENAME='"probes"' -Wno-error \
	-Werror=implicit-function-declaration -fsyntax-only $(sep-probe-source)

# The first compilation has no section: if that fails, no answer can be trusted, and build-driver
# finds the file sep-probes.failed. No header tells whether a function is exported.
quiet_cmd_sep_probe = PROBE   $@
      cmd_sep_probe = touch $(@:.h=.failed) && $(sep-probe-cc) && rm $(@:.h=.failed) && \
	for name in $(sep-probes); do \
	if $(sep-probe-cc) -DPROBE_$$name 2>/dev/null; then echo "$(pound)define HAVE_$$name"; fi; \
	done >$@ && if grep -qsw find_ge_pid $(objtree)/Module.symvers; then \
	echo "$(pound)define HAVE_FIND_GE_PID"; fi >>$@

$(obj)/sep-probes.h: $(sep-probe-source) $(sep-probe-source:.c=.mk) \
		     $(objtree)/include/generated/autoconf.h
	$(call cmd,sep_probe)

$(addprefix $(obj)/,$(sep-y) $(pax-y)): $(obj)/sep-probes.h

clean-files += sep-probes.h sep-probes.failed
