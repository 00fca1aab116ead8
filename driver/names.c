// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mm.h>

#include "deferred.h"
#include "names.h"

int sep_names_init(struct sep_names *names, const struct sep_opener *opener, bool with_data)
{
	names->with_data = with_data;
	names->view = opener->confined ? sep_view_create(opener) : NULL;
	names->ksyms = opener->confined ? NULL : sep_ksyms_create();
	names->files = sep_files_create();
	names->origins = sep_origins_create(names->view);
	names->jits = sep_jits_create(names->view);
	if (names->files && names->origins && names->jits && (names->view || names->ksyms))
		return 0;
	sep_names_free(names);
	return -ENOMEM;
}

void sep_names_free(struct sep_names *names)
{
	sep_jits_destroy(names->jits);
	sep_origins_destroy(names->origins);
	sep_files_destroy(names->files);
	sep_ksyms_destroy(names->ksyms);
	sep_view_destroy(names->view);
	sep_deferred_settle();
}

u64 sep_names_hold(const struct sep_names *names, struct vm_area_struct *vma, pid_t pid)
{
	/* There can be any number of data files, and they would crowd out those of code. */
	if (!(vma->vm_flags & VM_EXEC))
		return 0;
	/* Some runtimes write code through a second mapping of shared memory, which has no link. */
	if (vma->vm_file ? !file_inode(vma->vm_file)->i_nlink : vma_is_anonymous(vma))
		sep_origins_mark(names->origins, pid);
	return vma->vm_file ? sep_files_hold(names->files, vma->vm_file) : 0;
}
