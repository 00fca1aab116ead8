// SPDX-License-Identifier: GPL-2.0-only
/*
 * Asks the page tables before it trusts a task's pointer. The list of mappings would say more, but
 * needs a lock. A wild pointer then costs no page fault, and reads no register of a mapped device.
 */
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <asm/asm.h>

#include "memory.h"

/* Libraries lie above these, whatever the limit of the stack. */
#define MMAP_FLOOR_32 (SZ_4G / 8)
#define MMAP_FLOOR_64 (DEFAULT_MAP_WINDOW / 8)

struct translation {
	unsigned long flags; /* of the entry that the walk ended at */
	enum pg_level level; /* PG_LEVEL_NONE above the last three */
	unsigned long pfn; /* of its first page, if the entry is present */
};

/*
 * As in get_user_pages_fast(), no table is freed while interrupts are off on a CPU that uses the
 * address space. In a context switch this CPU may have stopped being one.
 */
static struct translation translate(unsigned long address)
{
	struct translation none = { 0, PG_LEVEL_NONE };
	struct mm_struct *mm = current->mm;
	pgd_t *top, pgd;
	p4d_t p4d;
	pud_t pud;
	pmd_t pmd;
	pte_t pte;

	if (address >= TASK_SIZE_MAX || !cpumask_test_cpu(smp_processor_id(), mm_cpumask(mm)))
		return none;
	top = pgd_offset(mm, address);
	pgd = READ_ONCE(*top);
	if (!pgd_present(pgd))
		return none;
	p4d = READ_ONCE(*p4d_offset_lockless(top, pgd, address));
	if (!p4d_present(p4d))
		return none;
	pud = READ_ONCE(*pud_offset(&p4d, address));
	if (!(pud_flags(pud) & _PAGE_PRESENT) || pud_leaf(pud))
		return (struct translation){ pud_flags(pud), PG_LEVEL_1G, pud_pfn(pud) };
	pmd = READ_ONCE(*pmd_offset(&pud, address));
	if (!(pmd_flags(pmd) & _PAGE_PRESENT) || pmd_leaf(pmd))
		return (struct translation){ pmd_flags(pmd), PG_LEVEL_2M, pmd_pfn(pmd) };
	pte = ptep_get(pte_offset_kernel(&pmd, address));
	return (struct translation){ pte_flags(pte), PG_LEVEL_4K, pte_pfn(pte) };
}

unsigned long sep_memory_first_pfn(unsigned long address)
{
	struct translation found = translate(address);

	return found.flags & _PAGE_PRESENT ? found.pfn : 0;
}

/* A device's memory is not cached. Writing cannot be asked for: a fork takes that away. */
static noinline bool page_may_be_stack(unsigned long address)
{
	return (translate(address).flags & (_PAGE_PRESENT | _PAGE_PCD | _PAGE_PWT)) ==
	       _PAGE_PRESENT;
}

bool sep_memory_try_stack(struct sep_memory *memory, unsigned long address)
{
	const mm_context_t *context = &current->mm->context;
	/* Before the tables: whoever changes them later raises it before the page is reused. */
	u64 generation = atomic64_read_acquire(&context->tlb_gen);
	unsigned long page = address & PAGE_MASK;
	struct sep_checked_page *checked = &memory->checked[page / PAGE_SIZE % SEP_CHECKED_PAGES];

	if (page != checked->page || generation != checked->generation ||
	    context->ctx_id != checked->context) {
		if (!page_may_be_stack(address))
			return false;
		*checked = (struct sep_checked_page){ page, context->ctx_id, generation };
	}
	/*
	 * This call alone can tell a module that the CPU has the task's own page tables loaded,
	 * which then holds until the interrupt ends.
	 */
	if (memory->stack_page == ULONG_MAX &&
	    copy_from_user_nmi(&memory->probe, (const void __user *)page, sizeof(memory->probe)))
		return false;
	memory->stack_page = page;
	return true;
}

u32 sep_memory_copy(struct sep_memory *memory, void *to, unsigned long from, u32 size)
{
	u32 done = 0;

	while (done < size && sep_memory_is_stack(memory, from + done)) {
		u32 part = min_t(u32, size - done, PAGE_SIZE - offset_in_page(from + done));

		if (copy_from_user_nmi(to + done, (const void __user *)(from + done), part))
			break;
		done += part;
	}
	return done;
}

u32 sep_memory_copy_words(struct sep_memory *memory, u64 *to, unsigned long from, u32 size)
{
	const void __user *source = (const void __user *)from;
	unsigned long words, left;
	u32 sound = 0;

	while (sound < size && sep_memory_is_stack(memory, from + sound))
		sound += PAGE_SIZE - offset_in_page(from + sound);
	words = min(sound, size) / sizeof(*to);
	left = words;
	if (!words || !sep_memory_open(source, words * sizeof(*to)))
		return 0;
	/* Another thread may take a page away meanwhile. */
	asm volatile("1: rep movsq\n2:\n" _ASM_EXTABLE_UA(1b, 2b)
		     : "+D"(to), "+S"(source), "+c"(left)
		     :
		     : "memory");
	sep_memory_close();
	return (words - left) * sizeof(*to);
}

/*
 * A caller's page need not be in memory: a fork copies no entry of a mapped file. So an absent page
 * passes if it is the program's own, or lies among other mappings. That lets through pointers to
 * absent data, but not the text, keys and small numbers that a wild frame pointer may lead to.
 */
bool sep_memory_may_be_code(struct sep_memory *memory, unsigned long address, bool is_32_bit)
{
	u64 tag = sep_memory_code_tag(memory, address);
	const struct mm_struct *mm = current->mm;
	struct translation found;

	if (sep_memory_was_code(memory, address))
		return true;
	found = translate(address);
	if (found.flags & _PAGE_PRESENT && found.flags & _PAGE_NX)
		return false;
	/* A guess is not remembered: the page may turn out to be data. */
	if (found.flags & _PAGE_PRESENT || (address >= mm->start_code && address < mm->end_code)) {
		memory->code_tags[tag % SEP_CODE_PAGES] = tag;
		return true;
	}
	if (is_32_bit)
		return address >= MMAP_FLOOR_32 && found.level == PG_LEVEL_4K;
	return address >= MMAP_FLOOR_64 &&
	       (found.level == PG_LEVEL_4K || found.level == PG_LEVEL_2M);
}
