// SPDX-License-Identifier: MIT
#include "annotate/code.h"

#include <string.h>
#include <sys/stat.h>

#include "symbols/vdso.h"

#define COPY_REMEDY "Give --debug-dir a copy of the build that was recorded."

/* A debug file has the program's identity, but none of its instructions. */
static bool image_has_code(struct elf_image *image)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    header.sh_type == SHT_NOBITS)
			return false;
	return true;
}

static struct error *file_try(struct code *code, const char *path)
{
	struct error *error = elf_file_open(&code->file, path);
	struct stat status;
	GElf_Ehdr header;

	if (error)
		return error;
	if (!reader_is_of_module(&code->file.image.reader, code->stated))
		error = error_create("it is now another build than the one that was recorded");
	else if (!image_has_code(&code->file.image))
		error = error_create("it has only debug information");
	else if (!gelf_getehdr(code->file.image.elf, &header) ||
		 (header.e_machine != EM_X86_64 && header.e_machine != EM_386))
		error = error_create("its code is not for x86");
	else
		code->is_32_bit = header.e_machine == EM_386;
	if (error) {
		elf_file_close(&code->file);
		return error;
	}
	code->reader = code->file.image.reader;
	if (!fstat(code->file.fd, &status) && status.st_mtim.tv_sec > 0)
		code->modified_unix_ns = (uint64_t)status.st_mtim.tv_sec * NS_PER_S +
					 (uint64_t)status.st_mtim.tv_nsec;
	return NULL;
}

static struct error *vdso_try(struct code *code)
{
	struct elf_reader reader;

	code->is_32_bit = !strcmp(code->stated->path, "[vdso32]");
	if (!(code->is_32_bit ? elf_reader_of_vdso_32 : elf_reader_of_vdso)(&reader) ||
	    !reader_is_of_module(&reader, code->stated))
		return error_create("this machine's kernel has another");
	code->reader = reader;
	return NULL;
}

static void files_search(struct code *code, struct warnings *warnings)
{
	const struct trace_module *stated = code->stated;
	struct error *error =
		stated->kind == TRACE_MODULE_VDSO ? vdso_try(code) : file_try(code, stated->path);

	for (const char **path = code->roots; !code->reader.read && *path; path++)
		error_destroy(file_try(code, *path));
	if (error && !code->reader.read)
		warnings_add(warnings, "no-binary", COPY_REMEDY,
			     "There are no instructions, since %s cannot be used: %s.",
			     stated->path, error->cause);
	error_destroy(error);
	error_destroy(binary_of_module(stated, code->roots, &code->binary));
}

/* A clause; or NULL if the module is a file. */
static const char *fileless_explain(const struct module *module)
{
	switch (module->kind) {
	case TRACE_MODULE_FILE:
	case TRACE_MODULE_VDSO:
		return NULL;
	case TRACE_MODULE_KERNEL:
	case TRACE_MODULE_KERNEL_MODULE:
	case TRACE_MODULE_KERNEL_DYNAMIC:
		return "this is kernel code, which is patched as it runs and which a trace does not keep";
	default:
		if (module->kind == TRACE_MODULE_ANONYMOUS || !strcmp(module->name, "[jit]"))
			return "this code was made at run time, and a trace does not keep it";
		return module->unnamed.reason ?: "the code is in no known file";
	}
}

void code_open(struct code *code, const struct module *module, const struct survey *survey,
	       const struct finder *finder, struct warnings *warnings)
{
	const struct surveyed_module *surveyed = u64map_pointer(&survey->modules, module->id);
	const char *why = fileless_explain(module);

	if (why || !surveyed) {
		warnings_add(warnings, "no-code", "", "There are no instructions: %s.",
			     why ?: "the trace does not describe the module");
		return;
	}
	code->stated = &surveyed->stated;
	if (!module->identity) {
		warnings_add(
			warnings, "no-binary", "Record again, as a user who may read the file.",
			"There are no instructions: the trace does not say which build of %s ran.",
			module->path ?: module->name);
		return;
	}
	code->roots = finder_list(finder, code->stated);
	files_search(code, warnings);
}

void code_close(struct code *code)
{
	binary_destroy(code->binary);
	elf_file_close(&code->file);
	free(code->roots);
}

uint64_t code_address(const struct code *code, uint64_t offset)
{
	for (uint32_t i = 0; code->stated && i < code->stated->nr_segments; i++) {
		const struct trace_segment *segment = &code->stated->segments[i];

		if (offset - segment->offset < segment->size)
			return offset - segment->offset + segment->address;
	}
	return offset;
}

bool code_offset(const struct code *code, uint64_t address, uint64_t *offset)
{
	for (uint32_t i = 0; code->stated && i < code->stated->nr_segments; i++) {
		const struct trace_segment *segment = &code->stated->segments[i];

		*offset = address - segment->address + segment->offset;
		if (address - segment->address < segment->size)
			return true;
	}
	return false;
}
