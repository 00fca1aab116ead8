// SPDX-License-Identifier: GPL-2.0-only
/* Names kernel addresses for a collector that reads only zeros from /proc/kallsyms. */
#include <linux/jhash.h>
#include <linux/kallsyms.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/timekeeping.h>

#include "ksyms.h"

static u32 loads_index(const struct sep_module_loads *loads, const char *name)
{
	return jhash(name, strlen(name), 0) % ARRAY_SIZE(loads->time_ns);
}

void sep_module_loads_note(struct sep_module_loads *loads, const char *name)
{
	WRITE_ONCE(loads->time_ns[loads_index(loads, name)], ktime_get_ns());
}

/* The kernel writes "name+0x10/0x80", then " [module]" if there is one; or only the address. */
static int symbol_parse(struct sep_kernel_symbol *symbol, char *text)
{
	const char *name = strsep(&text, "+");
	u64 offset;

	if (!text || sscanf(text, "%llx/%llx", &offset, &symbol->size) != 2 ||
	    offset >= symbol->size)
		return -ENOENT;
	symbol->start = symbol->address - offset;
	strscpy(symbol->name, name, sizeof(symbol->name));

	strsep(&text, "[");
	if (text)
		strscpy(symbol->module, strsep(&text, "]"), sizeof(symbol->module));
	return 0;
}

int sep_ksyms_find(const struct sep_module_loads *loads, struct sep_kernel_symbol *symbol)
{
	char *text = kmalloc(KSYM_SYMBOL_LEN, GFP_KERNEL);
	int err;

	if (!text)
		return -ENOMEM;
	/* It prints a module's name after the lookup has let go of the module. */
	preempt_disable();
	sprint_symbol(text, symbol->address);
	preempt_enable();
	err = symbol_parse(symbol, text);
	kfree(text);
	if (err)
		return err;

	if (!symbol->module[0]) {
		symbol->owner = SEP_SYMBOL_KERNEL;
	} else if (!strcmp(symbol->module, "bpf") || strstarts(symbol->module, "__builtin__")) {
		symbol->owner = SEP_SYMBOL_DYNAMIC;
	} else {
		symbol->owner = SEP_SYMBOL_MODULE;
		symbol->loaded_ns = READ_ONCE(loads->time_ns[loads_index(loads, symbol->module)]);
	}
	return 0;
}
