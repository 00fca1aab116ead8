// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stands between the kernel and the modules sep and pax, which must be loaded after it. It makes
 * their allocations and registrations fail, and keeps a ledger of those not yet given back.
 *
 *   fail   write N, and the Nth such call from now fails; reads as the function, once it has
 *   held   the function behind each entry of the ledger, a line each
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/string.h>

#include "driver/compat/tracing.h"

#define LEDGER_MAX 4096
#define CALLS_AT_ONCE 32

/* What identifies a resource: the call's result, or else its argument with this index. */
#define RESULT 6

enum kind {
	NOT_KEPT,
	SLAB_OR_VMALLOC,
	PAGES,
	MAPPING,
	PER_CPU,
	WORKQUEUE,
	KPROBE,
	KRETPROBE,
	NOTIFIER,
	TRACEPOINT,
	NMI_HANDLER,
	HOTPLUG_STATE,
	HOTPLUG_INSTANCE,
	DEVICE,
	SELECTOR,
};

struct taker {
	const char *name;
	enum kind kind;
	unsigned int key;
	long (*failure)(void);
	struct kprobe entry;
	struct kretprobe exit;
};

struct giver {
	const char *name;
	enum kind kind;
	unsigned int key;
	struct kprobe entry;
};

struct entry {
	const struct taker *taker;
	unsigned long key;
};

static long fail_with_zero(void)
{
	return 0;
}

static long fail_with_errno(void)
{
	return -ENOMEM;
}

#define ALLOCATOR(function, kind)                      \
	{                                              \
		function, kind, RESULT, fail_with_zero \
	}
#define REGISTRAR(function, kind, key)               \
	{                                            \
		function, kind, key, fail_with_errno \
	}

/* A kernel has only some of the allocators' names. */
static struct taker takers[] = {
	ALLOCATOR("__kmalloc", SLAB_OR_VMALLOC),
	ALLOCATOR("__kmalloc_node", SLAB_OR_VMALLOC),
	ALLOCATOR("kmem_cache_alloc_trace", SLAB_OR_VMALLOC),
	ALLOCATOR("kmem_cache_alloc_node_trace", SLAB_OR_VMALLOC),
	ALLOCATOR("kmalloc_order_trace", SLAB_OR_VMALLOC),
	ALLOCATOR("kmalloc_trace", SLAB_OR_VMALLOC),
	ALLOCATOR("kmalloc_node_trace", SLAB_OR_VMALLOC),
	ALLOCATOR("kmalloc_large", SLAB_OR_VMALLOC),
	ALLOCATOR("kmalloc_large_node", SLAB_OR_VMALLOC),
	ALLOCATOR("kvmalloc_node", SLAB_OR_VMALLOC),
	ALLOCATOR("__vmalloc", SLAB_OR_VMALLOC),
	ALLOCATOR("__alloc_pages_nodemask", PAGES),
	ALLOCATOR("__alloc_pages", PAGES),
	ALLOCATOR("__alloc_percpu_gfp", PER_CPU),
	ALLOCATOR("__kmalloc_noprof", SLAB_OR_VMALLOC),
	ALLOCATOR("__kmalloc_node_noprof", SLAB_OR_VMALLOC),
	ALLOCATOR("__kmalloc_cache_noprof", SLAB_OR_VMALLOC),
	ALLOCATOR("__kmalloc_cache_node_noprof", SLAB_OR_VMALLOC),
	ALLOCATOR("__kmalloc_large_noprof", SLAB_OR_VMALLOC),
	ALLOCATOR("__kmalloc_large_node_noprof", SLAB_OR_VMALLOC),
	ALLOCATOR("__kvmalloc_node_noprof", SLAB_OR_VMALLOC),
	ALLOCATOR("__vmalloc_noprof", SLAB_OR_VMALLOC),
	ALLOCATOR("__alloc_pages_noprof", PAGES),
	ALLOCATOR("alloc_pages_node_noprof", PAGES),
	ALLOCATOR("pcpu_alloc_noprof", PER_CPU),
	ALLOCATOR("bitmap_zalloc", SLAB_OR_VMALLOC),
	ALLOCATOR("vmap", MAPPING),
	ALLOCATOR("ioremap", MAPPING),
	ALLOCATOR("alloc_workqueue", WORKQUEUE),
	ALLOCATOR("alloc_workqueue_noprof", WORKQUEUE),
	REGISTRAR("vm_insert_page", NOT_KEPT, 0),
	REGISTRAR("remap_pfn_range", NOT_KEPT, 0),
	REGISTRAR("register_kprobe", KPROBE, 0),
	REGISTRAR("register_kretprobe", KRETPROBE, 0),
	REGISTRAR("register_module_notifier", NOTIFIER, 0),
	REGISTRAR("tracepoint_probe_register", TRACEPOINT, 0),
	REGISTRAR("__register_nmi_handler", NMI_HANDLER, 0),
	REGISTRAR("__cpuhp_setup_state", HOTPLUG_STATE, RESULT),
	REGISTRAR("__cpuhp_state_add_instance", HOTPLUG_INSTANCE, 1),
	REGISTRAR("misc_register", DEVICE, 0),
	{ "reserve_evntsel_nmi", SELECTOR, 0, fail_with_zero },
};

static struct giver givers[] = {
	{ "kfree", SLAB_OR_VMALLOC },
	{ "vfree", SLAB_OR_VMALLOC },
	{ "__put_page", PAGES },
	{ "__folio_put", PAGES },
	{ "free_percpu", PER_CPU },
	{ "vunmap", MAPPING },
	{ "iounmap", MAPPING },
	{ "destroy_workqueue", WORKQUEUE },
	{ "unregister_kprobe", KPROBE },
	{ "unregister_kretprobe", KRETPROBE },
	{ "unregister_module_notifier", NOTIFIER },
	{ "tracepoint_probe_unregister", TRACEPOINT },
	{ "unregister_nmi_handler", NMI_HANDLER },
	{ "__cpuhp_remove_state", HOTPLUG_STATE },
	{ "__cpuhp_state_remove_instance", HOTPLUG_INSTANCE, 1 },
	{ "misc_deregister", DEVICE },
	{ "release_evntsel_nmi", SELECTOR },
};

static const char *const watched_names[] = { "sep", "pax" };
static struct module *watched[ARRAY_SIZE(watched_names)];

static atomic_t calls_to_failure;
static const char *failed = "";

static DEFINE_RAW_SPINLOCK(ledger_lock);
static struct entry ledger[LEDGER_MAX];
static unsigned int ledger_count;

/* The probes that were registered, so that each sort is removed with one wait. */
static struct kprobe *entry_probes[ARRAY_SIZE(takers) + ARRAY_SIZE(givers)];
static struct kretprobe *exit_probes[ARRAY_SIZE(takers)];
static int entry_count, exit_count;

static bool address_is_watched(unsigned long address)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(watched); i++) {
		struct module *module = READ_ONCE(watched[i]);

		if (module && within_module(address, module))
			return true;
	}
	return false;
}

/* At a function's entry. An init function may jump to misc_register(), and so not be its caller. */
static bool caller_is_watched(const struct taker *taker, struct pt_regs *regs)
{
	return address_is_watched(taker->kind == DEVICE ?
					  regs_get_kernel_argument(regs, 0) :
					  *(unsigned long *)kernel_stack_pointer(regs));
}

/* Some keys are ints, above which a register holds anything, so only the low half is kept. */
static unsigned long key_read(struct pt_regs *regs, unsigned int key)
{
	return (u32)(key == RESULT ? regs_return_value(regs) : regs_get_kernel_argument(regs, key));
}

/* Runs another function in place of the one that was called. */
static int taker_divert(struct kprobe *probe, struct pt_regs *regs)
{
	const struct taker *taker = container_of(probe, struct taker, entry);

	if (!caller_is_watched(taker, regs) || atomic_dec_if_positive(&calls_to_failure))
		return 0;
	WRITE_ONCE(failed, taker->name);
	instruction_pointer_set(regs, (unsigned long)taker->failure);
	return 1;
}

static const struct taker *taker_of(struct kretprobe_instance *call)
{
	return container_of(get_kretprobe(call), struct taker, exit);
}

static int taker_enter(struct kretprobe_instance *call, struct pt_regs *regs)
{
	if (!caller_is_watched(taker_of(call), regs))
		return 1;
	*(unsigned long *)call->data = key_read(regs, taker_of(call)->key);
	return 0;
}

static bool taker_has_taken(const struct taker *taker, unsigned long result)
{
	if (taker->failure == fail_with_errno)
		return (int)result >= 0;
	return taker->key == RESULT ? !ZERO_OR_NULL_PTR(result) : (int)result;
}

static int taker_return(struct kretprobe_instance *call, struct pt_regs *regs)
{
	const struct taker *taker = taker_of(call);
	struct entry entry = { taker, *(unsigned long *)call->data };
	unsigned long flags;

	if (!taker_has_taken(taker, regs_return_value(regs)))
		return 0;
	if (taker->key == RESULT)
		entry.key = key_read(regs, RESULT);
	raw_spin_lock_irqsave(&ledger_lock, flags);
	if (!WARN_ON_ONCE(ledger_count == LEDGER_MAX))
		ledger[ledger_count++] = entry;
	raw_spin_unlock_irqrestore(&ledger_lock, flags);
	return 0;
}

static int giver_enter(struct kprobe *probe, struct pt_regs *regs)
{
	const struct giver *giver = container_of(probe, struct giver, entry);
	unsigned long flags, key = key_read(regs, giver->key);
	unsigned int i;

	raw_spin_lock_irqsave(&ledger_lock, flags);
	for (i = 0; i < ledger_count; i++) {
		if (ledger[i].key == key && ledger[i].taker->kind == giver->kind) {
			ledger[i] = ledger[--ledger_count];
			break;
		}
	}
	raw_spin_unlock_irqrestore(&ledger_lock, flags);
	return 0;
}

static int fail_set(const char *text, const struct kernel_param *param)
{
	int calls, err = kstrtoint(text, 0, &calls);

	if (err)
		return err;
	WRITE_ONCE(failed, "");
	atomic_set(&calls_to_failure, calls);
	return 0;
}

static int fail_get(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "%s\n", READ_ONCE(failed));
}

static const struct kernel_param_ops fail_ops = { .set = fail_set, .get = fail_get };
module_param_cb(fail, &fail_ops, NULL, 0600);

static int held_get(char *buffer, const struct kernel_param *param)
{
	unsigned int i;
	int length = 0;

	raw_spin_lock_irq(&ledger_lock);
	for (i = 0; i < ledger_count; i++)
		length += scnprintf(buffer + length, PAGE_SIZE - length, "%s\n",
				    ledger[i].taker->name);
	raw_spin_unlock_irq(&ledger_lock);
	return length;
}

static const struct kernel_param_ops held_ops = { .get = held_get };
module_param_cb(held, &held_ops, NULL, 0400);

static int module_watch(struct notifier_block *notifier, unsigned long state, void *data)
{
	struct module *module = data;
	int i = match_string(watched_names, ARRAY_SIZE(watched_names), module->name);

	if (i >= 0)
		WRITE_ONCE(watched[i], state == MODULE_STATE_GOING ? NULL : module);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = module_watch };

static int entry_attach(struct kprobe *probe, const char *name, kprobe_pre_handler_t handler)
{
	int err;

	probe->symbol_name = name;
	probe->pre_handler = handler;
	err = register_kprobe(probe);
	if (!err)
		entry_probes[entry_count++] = probe;
	return err;
}

/* The later probe runs first, while the caller's address is still on the stack. */
static int taker_attach(struct taker *taker)
{
	int err;

	if (taker->kind != NOT_KEPT) {
		taker->exit.kp.symbol_name = taker->name;
		taker->exit.entry_handler = taker_enter;
		taker->exit.handler = taker_return;
		taker->exit.data_size = sizeof(unsigned long);
		taker->exit.maxactive = CALLS_AT_ONCE;
		err = register_kretprobe(&taker->exit);
		if (err)
			return err;
		exit_probes[exit_count++] = &taker->exit;
	}
	return entry_attach(&taker->entry, taker->name, taker_divert);
}

static void faults_detach(void)
{
	unregister_kprobes(entry_probes, entry_count);
	unregister_kretprobes(exit_probes, exit_count);
	unregister_module_notifier(&module_notifier);
}

static int __init faults_init(void)
{
	int err = register_module_notifier(&module_notifier);
	unsigned int i;

	for (i = 0; !err && i < ARRAY_SIZE(takers); i++) {
		err = taker_attach(&takers[i]);
		if (err == -ENOENT && takers[i].key == RESULT)
			err = 0;
	}
	for (i = 0; !err && i < ARRAY_SIZE(givers); i++) {
		err = entry_attach(&givers[i].entry, givers[i].name, giver_enter);
		if (err == -ENOENT && givers[i].kind == PAGES)
			err = 0;
	}
	if (err)
		faults_detach();
	return err;
}

module_init(faults_init);
module_exit(faults_detach);
MODULE_DESCRIPTION("Fails and audits what the profiler's modules ask of the kernel");
MODULE_LICENSE("GPL");
