// SPDX-License-Identifier: MIT
#include "symbols/binary.h"

#include <string.h>

#include "symbols/debuginfod.h"
#include "symbols/demangle.h"
#include "symbols/lines.h"
#include "symbols/vdso.h"

#define CHEAP_DWARF_MAX (64U << 10)

struct binary {
	struct debug_search search;
	struct elf_reader reader; /* without a function if the file is gone */
	struct elf_file own_file; /* what the reader reads, if it was opened here */
	struct elf_layout layout;
	enum debug_result debug;

	struct elf_symbols *symbols;
	struct plt plt; /* in a vDSO, the bodies that its functions jump to */
	struct elf_symbol plt_extent;
	bool is_vdso, plt_loaded;
	struct elf_symbol function; /* the last one found */
	char *function_name;
	struct variables *variables; /* NULL until one is asked for */

	uint64_t dwarf_size;
	struct lines *lines;
	struct error *lines_error;
};

/* The files are open only while they are read, since an open file pins its file system. */
struct files {
	struct elf_image opened;
	struct elf_image *mapped, *dwarf; /* or NULL */
	struct elf_file debug;
};

static void files_close(struct files *files)
{
	elf_file_close(&files->debug);
	elf_image_close(&files->opened);
}

static struct error *files_open(struct files *files, struct binary *binary)
{
	GElf_Shdr header;

	if (!files->mapped && binary->reader.read) {
		struct error *error = elf_image_open(&files->opened, &binary->reader);

		if (error)
			return error;
		files->mapped = &files->opened;
	}
	if (files->mapped && debug_info_size(files->mapped))
		files->dwarf = files->mapped;
	if (files->dwarf && elf_image_section_of_type(files->mapped, SHT_SYMTAB, &header))
		return NULL;
	binary->debug = debug_file_find(&binary->search, files->mapped, &files->debug);
	if (!files->dwarf && binary->debug == DEBUG_FOUND)
		files->dwarf = &files->debug.image;
	return NULL;
}

/* After a failure, the functions are as they were. mapped is the file, if it is open already. */
static struct error *functions_load(struct binary *binary, struct elf_image *mapped)
{
	CLEANUP(files_close) struct files files = { .mapped = mapped };
	struct error *error = files_open(&files, binary);
	struct elf_symbols *symbols;

	if (!error && files.mapped && !binary->symbols)
		error = elf_image_layout(files.mapped, &binary->layout);
	error = error ?:
			elf_symbols_load(&binary->layout, files.mapped,
					 files.debug.path ? &files.debug.image : NULL, &symbols);
	if (error)
		return error;
	elf_symbols_destroy(binary->symbols);
	binary->symbols = symbols;
	binary->dwarf_size = files.dwarf ? debug_info_size(files.dwarf) : 0;
	plt_free(&binary->plt);
	binary->plt_loaded = false;
	variables_destroy(TAKE(binary->variables));
	if (files.mapped)
		binary->plt_extent = plt_extent(files.mapped);
	return NULL;
}

static struct binary *binary_create(const char *path, const struct elf_identity *identity,
				    const char *const *debug_roots)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));

	binary->search.path = xstrdup(path);
	binary->is_vdso = !strncmp(path, "[vdso", strlen("[vdso"));
	binary->search.identity = *identity;
	binary->search.roots = debug_roots;
	return binary;
}

void binary_destroy(struct binary *binary)
{
	if (!binary)
		return;
	error_destroy(binary->lines_error);
	lines_destroy(binary->lines);
	free(binary->function_name);
	variables_destroy(binary->variables);
	plt_free(&binary->plt);
	elf_symbols_destroy(binary->symbols);
	elf_file_close(&binary->own_file);
	fetched_free(&binary->search.fetched);
	free((char *)binary->search.path);
	free(binary);
}

struct error *binary_open(struct elf_image *image, const char *path,
			  const struct elf_identity *identity, const char *const *debug_roots,
			  struct binary **binary)
{
	struct error *error;

	*binary = binary_create(path, identity, debug_roots);
	(*binary)->reader = image->reader;
	error = functions_load(*binary, image);
	if (error)
		binary_destroy(TAKE(*binary));
	return error;
}

void binary_set_reader(struct binary *binary, const struct elf_reader *reader)
{
	binary->reader = *reader;
}

void binary_add_fetched(struct binary *binary, const struct fetched *fetched)
{
	if (!fetched->debug || binary->dwarf_size || binary->search.fetched.debug)
		return;
	binary->search.fetched.debug = xstrdup(fetched->debug);
	binary->search.fetched.shared = fetched->shared ? xstrdup(fetched->shared) : NULL;
	error_destroy(functions_load(binary, NULL));
}

/* A debug file has the build ID too, but none of the code. */
static bool image_has_code(struct elf_image *image)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(image->elf, section)))
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    header.sh_type == SHT_NOBITS)
			return false;
	return true;
}

static void reader_try(struct binary *binary, const struct elf_reader *reader)
{
	struct elf_identity found = { 0 };

	error_destroy(elf_identify(reader, &found));
	if (!memcmp(&found, &binary->search.identity, sizeof(found)))
		binary->reader = *reader;
}

static void path_try(struct binary *binary, const char *path)
{
	struct elf_file *file = &binary->own_file;

	if (binary->reader.read)
		return;
	error_destroy(elf_file_open(file, path));
	if (file->path && image_has_code(&file->image))
		reader_try(binary, &file->image.reader);
	if (!binary->reader.read)
		elf_file_close(file);
}

/* Sets the reader, if the module's file is still there and still the same, or a root is a copy. */
static void module_file_find(struct binary *binary, const struct trace_module *module)
{
	struct elf_reader vdso;

	if (module->kind != TRACE_MODULE_VDSO)
		path_try(binary, module->path);
	else if (strcmp(module->path, "[vdso32]") ? elf_reader_of_vdso(&vdso) :
						    elf_reader_of_vdso_32(&vdso))
		reader_try(binary, &vdso);
	for (const char *const *root = binary->search.roots; root && *root; root++)
		path_try(binary, *root);
}

static struct error *module_load(struct binary *binary, const struct trace_module *module)
{
	CLEANUP(fetched_free) struct fetched fetched = { 0 };
	struct error *error;

	module_file_find(binary, module);
	/* A debug file has no offsets of its own. */
	binary->layout.count = MIN(module->nr_segments, TRACE_MAX_SEGMENTS);
	for (size_t i = 0; i < binary->layout.count; i++) {
		const struct trace_segment *segment = &module->segments[i];

		if (segment->offset > INT64_MAX / 2 || segment->size > INT64_MAX / 2)
			return error_create("the trace is wrong about where its code lies");
		binary->layout.segments[i] =
			(struct elf_segment){ segment->offset, segment->address, segment->size };
	}
	if (!binary->reader.read &&
	    (!binary->layout.count || binary->search.identity.kind != ELF_IDENTITY_BUILD_ID))
		return error_create("the file is gone or has changed");
	error = functions_load(binary, NULL);
	if (error)
		return error;
	if (!binary->dwarf_size) {
		fetch_debug_files(&binary->search.identity, NULL, &fetched);
		binary_add_fetched(binary, &fetched);
	}
	if (binary->reader.read || binary->debug == DEBUG_FOUND)
		return NULL;
	return error_create("the file is gone or has changed, and %s",
			    binary->debug == DEBUG_OTHER_BUILD ?
				    "the debug file is of another build" :
				    "no debug file was found");
}

struct error *binary_of_module(const struct trace_module *module, const char *const *debug_roots,
			       struct binary **binary)
{
	struct elf_identity identity = { .size = module->identity_size };
	struct error *error;

	*binary = NULL;
	if (module->identity_kind == TRACE_IDENTITY_NONE || !identity.size ||
	    identity.size > ELF_IDENTITY_MAX)
		return error_create("the trace does not say which build of the file ran");
	identity.kind = module->identity_kind == TRACE_IDENTITY_BUILD_ID ? ELF_IDENTITY_BUILD_ID :
									   ELF_IDENTITY_HASH;
	memcpy(identity.bytes, module->identity, identity.size);
	*binary = binary_create(module->path, &identity, debug_roots);
	error = module_load(*binary, module);
	if (error)
		binary_destroy(TAKE(*binary));
	return error;
}

void binary_describe(const struct binary *binary, struct trace_module *module)
{
	module->nr_segments = (uint32_t)MIN(binary->layout.count, TRACE_MAX_SEGMENTS);
	for (size_t i = 0; i < module->nr_segments; i++) {
		const struct elf_segment *segment = &binary->layout.segments[i];

		module->segments[i] =
			(struct trace_segment){ segment->offset, segment->address, segment->size };
	}
}

static const struct elf_symbol *plt_entry_find(struct binary *binary, uint64_t offset)
{
	if (!binary->is_vdso && !elf_symbol_search(&binary->plt_extent, 1, offset))
		return NULL;
	if (!binary->plt_loaded && binary->reader.read) {
		CLEANUP_IMAGE struct elf_image image = { 0 };
		struct error *error = elf_image_open(&image, &binary->reader);

		if (!error && binary->is_vdso)
			vdso_bodies_load(&binary->plt, &image, binary->symbols);
		else if (!error)
			plt_load(&binary->plt, &image, &binary->layout, binary->symbols);
		error_destroy(error);
		binary->plt_loaded = true;
	}
	return plt_find(&binary->plt, &binary->reader, offset);
}

const struct elf_symbol *binary_symbol(struct binary *binary, uint64_t offset)
{
	return elf_symbols_find(binary->symbols, offset) ?: plt_entry_find(binary, offset);
}

const struct elf_symbol *binary_function(struct binary *binary, uint64_t offset)
{
	const struct elf_symbol *symbol = elf_symbols_find(binary->symbols, offset);
	const struct elf_symbol *found = symbol ?: plt_entry_find(binary, offset);
	CLEANUP_FREE char *readable = NULL;

	if (!found)
		return NULL;
	readable = demangle(found->name);
	free(binary->function_name);
	binary->function_name = symbol || binary->is_vdso ?
					TAKE(readable) :
					xasprintf("%s@plt", readable ?: found->name);
	binary->function = *found;
	binary->function.name = binary->function_name ?: found->name;
	return &binary->function;
}

struct variable binary_variable(struct binary *binary, uint64_t offset)
{
	if (!binary->variables) {
		CLEANUP(files_close) struct files files = { 0 };

		error_destroy(files_open(&files, binary));
		binary->variables = variables_load(&binary->layout, files.mapped,
						   files.debug.path ? &files.debug.image : NULL);
	}
	return variables_find(binary->variables, offset);
}

static struct error *dwarf_load(struct binary *binary)
{
	CLEANUP(files_close) struct files files = { 0 };
	CLEANUP_ELF_FILE struct elf_file shared = { 0 };
	struct error *error = files_open(&files, binary);

	if (error)
		return error;
	if (!files.dwarf)
		return error_create("its debug file has gone");
	debug_shared_find(&binary->search, files.dwarf,
			  files.dwarf == files.mapped ? binary->search.path : files.debug.path,
			  &shared);
	return lines_load(&binary->layout, &files.dwarf->reader,
			  shared.path ? &shared.image.reader : NULL, &binary->lines);
}

uint32_t binary_lines(struct binary *binary, uint64_t offset,
		      struct trace_line lines[TRACE_MAX_INLINED])
{
	if (binary->dwarf_size && !binary->lines && !binary->lines_error)
		binary->lines_error = dwarf_load(binary);
	return binary->lines ? lines_find(binary->lines, offset, lines) : 0;
}

bool binary_has_names_of(const struct binary *binary, struct elf_image *image)
{
	return elf_symbols_came_from(binary->symbols, image);
}

bool binary_has_dwarf(const struct binary *binary)
{
	return binary->dwarf_size;
}

bool binary_lines_are_dear(const struct binary *binary)
{
	return binary->dwarf_size > CHEAP_DWARF_MAX && !binary->lines && !binary->lines_error;
}

const char *binary_why_no_lines(const struct binary *binary)
{
	if (binary->lines && lines_are_exhausted(binary->lines))
		return "its debug information takes too much time or memory";
	return binary->lines_error ? binary->lines_error->cause : NULL;
}

const char *binary_why_unnamed(const struct binary *binary)
{
	static const char *const reasons[] = {
		[DEBUG_ABSENT] = "the file is stripped",
		[DEBUG_UNREADABLE] = "the file is stripped, and its debug file cannot be read",
		[DEBUG_OTHER_BUILD] =
			"the file is stripped, and its debug file is of another build",
		[DEBUG_FOUND] = "the file is stripped, and its debug file has no usable symbols",
	};

	if (!elf_symbols_are_stripped(binary->symbols))
		return NULL;
	return binary->is_vdso ? "the vDSO names only its entry points" : reasons[binary->debug];
}
