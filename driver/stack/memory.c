// SPDX-License-Identifier: GPL-2.0-only
/*
 * Asks the page tables before it trusts a task's pointer. The list of mappings would say more, but
 * needs a lock. A wild pointer then costs no page fault, and reads no register of a mapped device.
 */
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "memory.h"

/* Libraries lie above these, whatever the limit of the stack. */
#define MMAP_FLOOR_32 (SZ_4G / 8)
#define MMAP_FLOOR_64 (DEFAULT_MAP_WINDOW / 8)

struct translation {
	unsigned long flags; /* of the entry that the walk ended at */
	enum pg_level level; /* PG_LEVEL_NONE above the last three */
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
		return (struct translation){ pud_flags(pud), PG_LEVEL_1G };
	pmd = READ_ONCE(*pmd_offset(&pud, address));
	if (!(pmd_flags(pmd) & _PAGE_PRESENT) || pmd_leaf(pmd))
		return (struct translation){ pmd_flags(pmd), PG_LEVEL_2M };
	return (struct translation){ pte_flags(ptep_get(pte_offset_kernel(&pmd, address))),
				     PG_LEVEL_4K };
}

/* A device's memory is not cached. Writing cannot be asked for: a fork takes that away. */
static bool page_may_be_stack(unsigned long address)
{
	return (translate(address).flags & (_PAGE_PRESENT | _PAGE_PCD | _PAGE_PWT)) ==
	       _PAGE_PRESENT;
}

u32 sep_memory_copy(void *to, unsigned long from, u32 size)
{
	u32 done = 0;

	while (done < size && page_may_be_stack(from + done)) {
		u32 part = min_t(u32, size - done, PAGE_SIZE - offset_in_page(from + done));

		if (copy_from_user_nmi(to + done, (const void __user *)(from + done), part))
			break;
		done += part;
	}
	return done;
}

/*
 * A caller's page need not be in memory: a fork copies no entry of a mapped file. So an absent page
 * passes if it is the program's own, or lies among other mappings. That lets through pointers to
 * absent data, but not the text, keys and small numbers that a wild frame pointer may lead to.
 */
bool sep_memory_may_be_code(unsigned long address, bool is_32_bit)
{
	struct translation found = translate(address);
	const struct mm_struct *mm = current->mm;

	if (found.flags & _PAGE_PRESENT)
		return !(found.flags & _PAGE_NX);
	if (address >= mm->start_code && address < mm->end_code)
		return true;
	if (is_32_bit)
		return address >= MMAP_FLOOR_32 && found.level == PG_LEVEL_4K;
	return address >= MMAP_FLOOR_64 &&
	       (found.level == PG_LEVEL_4K || found.level == PG_LEVEL_2M);
}
