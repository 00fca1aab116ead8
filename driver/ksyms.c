// SPDX-License-Identifier: GPL-2.0-only
/* Names kernel addresses for a collector that reads only zeros from /proc/kallsyms. */
#include <linux/filter.h>
#include <linux/hash.h>
#include <linux/jhash.h>
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/timekeeping.h>

#include "ksyms.h"

#define LOAD_BITS 8

/*
 * The times of the last loads: modules by a hash of their names, BPF programs of their addresses.
 * A collision makes code seem newer than it is, which can cost a few samples their name but never
 * gives a wrong one.
 */
struct sep_ksyms {
	u64 module_ns[BIT(LOAD_BITS)];
	u64 program_ns[BIT(LOAD_BITS)];
	u64 programs_since_ns; /* 0 where their loading cannot be watched */
	struct notifier_block module_notifier;
	struct kprobe program_probe;
};

static u32 module_index(const char *name)
{
	return jhash(name, strlen(name), 0) % BIT(LOAD_BITS);
}

static int ksyms_on_module(struct notifier_block *notifier, unsigned long state, void *data)
{
	struct sep_ksyms *ksyms = container_of(notifier, struct sep_ksyms, module_notifier);
	const struct module *module = data;

	if (state == MODULE_STATE_COMING)
		WRITE_ONCE(ksyms->module_ns[module_index(module->name)], ktime_get_ns());
	return NOTIFY_DONE;
}

/* bpf_prog_kallsyms_add() gives a program, or one of its functions, its symbol. */
static int ksyms_on_program(struct kprobe *probe, struct pt_regs *regs)
{
	struct sep_ksyms *ksyms = container_of(probe, struct sep_ksyms, program_probe);
	const struct bpf_prog *program = (struct bpf_prog *)regs_get_kernel_argument(regs, 0);

	BUILD_BUG_ON(!__same_type(bpf_prog_kallsyms_add, void(struct bpf_prog *)));
	WRITE_ONCE(ksyms->program_ns[hash_long((unsigned long)program->bpf_func, LOAD_BITS)],
		   ktime_get_ns());
	return 0;
}

struct sep_ksyms *sep_ksyms_create(void)
{
	struct sep_ksyms *ksyms = kzalloc(sizeof(*ksyms), GFP_KERNEL_ACCOUNT);

	if (!ksyms)
		return NULL;
	ksyms->module_notifier.notifier_call = ksyms_on_module;
	if (register_module_notifier(&ksyms->module_notifier)) {
		kfree(ksyms);
		return NULL;
	}
	ksyms->program_probe.symbol_name = "bpf_prog_kallsyms_add";
	ksyms->program_probe.pre_handler = ksyms_on_program;
	if (!register_kprobe(&ksyms->program_probe))
		ksyms->programs_since_ns = ktime_get_ns();
	return ksyms;
}

void sep_ksyms_destroy(struct sep_ksyms *ksyms)
{
	if (!ksyms)
		return;
	if (ksyms->programs_since_ns)
		unregister_kprobe(&ksyms->program_probe);
	unregister_module_notifier(&ksyms->module_notifier);
	kfree(ksyms);
}

static u64 program_loaded_ns(const struct sep_ksyms *ksyms, const struct sep_kernel_symbol *symbol)
{
	u64 time_ns = READ_ONCE(ksyms->program_ns[hash_long(symbol->start, LOAD_BITS)]);

	if (!ksyms->programs_since_ns || !strstarts(symbol->name, "bpf_prog_"))
		return 0;
	return max(time_ns, ksyms->programs_since_ns);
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

int sep_ksyms_find(const struct sep_ksyms *ksyms, struct sep_kernel_symbol *symbol)
{
	char *text;
	int err;

	if (!ksyms)
		return -EPERM;
	text = kmalloc(KSYM_SYMBOL_LEN, GFP_KERNEL);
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

	/* Most kernels print no owner for BPF code, which lies among the modules. */
	if (!symbol->module[0] && symbol->address >= MODULES_VADDR)
		strscpy(symbol->module, "bpf", sizeof(symbol->module));
	if (!symbol->module[0]) {
		symbol->owner = SEP_SYMBOL_KERNEL;
	} else if (!strcmp(symbol->module, "bpf") || strstarts(symbol->module, "__builtin__")) {
		symbol->owner = SEP_SYMBOL_DYNAMIC;
		symbol->loaded_ns = program_loaded_ns(ksyms, symbol);
	} else {
		symbol->owner = SEP_SYMBOL_MODULE;
		symbol->loaded_ns = READ_ONCE(ksyms->module_ns[module_index(symbol->module)]);
	}
	return 0;
}
