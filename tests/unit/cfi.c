// SPDX-License-Identifier: MIT
/* This program's own unwinding rules: sound, hostile and damaged; and stacks that use them later. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "unwind/cfi.h"
#include "unwind/recover.h"
#include "unwind/spool.h"

#define FUNCTION(name, rules)                                     \
	__asm__(".pushsection .text\n.cfi_startproc\n" rules "\n" \
		".ascii \"@" #name "\"\n.cfi_endproc\n.popsection")

/* They are found by their content. */
FUNCTION(ordinary, "");
FUNCTION(first, ".cfi_undefined 16");
FUNCTION(huge, ".cfi_offset 100000000, -8");
FUNCTION(hoarder, ".rept 1000\n.cfi_remember_state\n.endr");
FUNCTION(loop, ".cfi_escape 0x0f, 4, 0x30, 0x2f, 0xfd, 0xff");
FUNCTION(last, "");

#define START_NS 1234
#define BASE 0x400000
#define MODULE 7

static uint8_t *file;
static size_t file_size;
static GElf_Shdr eh_frame;
static char folder[] = "/tmp/sep-cfi-XXXXXX", *trace_path, *spool_path;

static int group_setup(void **state)
{
	CLEANUP_CLOSE int fd = open("/proc/self/exe", O_RDONLY);
	struct stat status;
	GElf_Shdr header;
	size_t names;
	Elf *elf;

	(void)state;
	if (fd < 0 || fstat(fd, &status) || !mkdtemp(folder))
		return -1;
	trace_path = xasprintf("%s/run.tb", folder);
	spool_path = xasprintf("%s.spool", trace_path);
	file_size = (size_t)status.st_size;
	file = mmap(NULL, file_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (file == MAP_FAILED || elf_getshdrstrndx(elf, &names))
		return -1;
	for (Elf_Scn *at = elf_nextscn(elf, NULL); gelf_getshdr(at, &header);
	     at = elf_nextscn(elf, at))
		if (!strcmp(elf_strptr(elf, names, header.sh_name), ".eh_frame"))
			eh_frame = header;
	elf_end(elf);
	return eh_frame.sh_size ? 0 : -1;
}

static int group_teardown(void **state)
{
	(void)state;
	unlink(spool_path);
	free(spool_path);
	free(trace_path);
	return rmdir(folder);
}

static uint64_t offset_of(const char *name)
{
	CLEANUP_FREE char *content = xasprintf("@%s", name);
	const uint8_t *found = memmem(file, file_size, content, strlen(content));

	assert_non_null(found);
	return (uint64_t)(found - file);
}

static struct cfi *rules_load(void)
{
	struct elf_reader reader = elf_reader_of_memory(file, file_size);

	return cfi_load(&reader, "");
}

static enum rule_result rule_try(const struct rule *rule)
{
	static const uint8_t zeros[256];
	struct registers registers = { .known = UINT32_MAX };

	return rule_apply(rule, &(struct stack_memory){ zeros, 0, sizeof(zeros), 8 }, &registers);
}

static void a_hostile_function_costs_only_itself(void **state)
{
	struct cfi *cfi = rules_load();

	(void)state;
	assert_null(cfi_rule(cfi, offset_of("huge")));
	assert_null(cfi_rule(cfi, offset_of("hoarder")));
	assert_int_equal(rule_try(cfi_rule(cfi, offset_of("loop"))), RULE_FAILED);
	assert_int_equal(rule_try(cfi_rule(cfi, offset_of("ordinary"))), RULE_DONE);
	assert_int_equal(rule_try(cfi_rule(cfi, offset_of("last"))), RULE_DONE);
	assert_true(cfi_rule(cfi, offset_of("first"))->is_first);
	cfi_destroy(cfi);
}

/* Changes a few bytes of one part, and returns how many offsets still have a rule. */
static size_t damage_try(uint64_t start, uint64_t size, unsigned int *seed)
{
	CLEANUP_FREE uint8_t *sound = memcpy(xcalloc(size, 1), file + start, size);
	size_t found = 0;
	struct cfi *cfi;

	for (int count = 1 + rand_r(seed) % 40; count--;)
		file[start + (uint64_t)rand_r(seed) % size] = (uint8_t)rand_r(seed);
	cfi = rules_load();
	for (uint64_t offset = (uint64_t)rand_r(seed) % 41; offset < eh_frame.sh_offset;
	     offset += 41) {
		const struct rule *rule = cfi_rule(cfi, offset);

		found += rule && !rule->is_first && rule_try(rule) == RULE_DONE;
	}
	cfi_destroy(cfi);
	memcpy(file + start, sound, size);
	return found;
}

static void damaged_files_are_survived(void **state)
{
	const Elf64_Ehdr header = *(const Elf64_Ehdr *)file;
	unsigned int seed = 1;
	size_t found = 0;

	(void)state;
	for (int round = getenv("SEP_TEST_FULL") ? 5000 : 150; round--;) {
		found += damage_try(eh_frame.sh_offset, eh_frame.sh_size, &seed);
		damage_try(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), &seed);
		damage_try(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr), &seed);
	}
	assert_true(found > 1000);
}

/* Leaves three stacks as a killed collector would: ordinary, called by last, called by first. */
static void spool_leave(void)
{
	const struct spool_mapping mapping = {
		BASE, BASE + file_size, 0, 0, UINT64_MAX, MODULE, 0
	};
	const uint64_t copy[] = { BASE + offset_of("last") + 1, BASE + offset_of("first") + 1 };
	struct spool *spool = spool_create(trace_path, START_NS);
	struct spool_stack stack = {
		.space = spool_add_space(spool, &mapping, 1),
		.written = 1,
		.input = { .by_copy = true, .limit = TRACE_MAX_FRAMES },
	};

	stack.input.stack = (struct source_stack){ .copy = copy, .copy_size = sizeof(copy) };
	stack.input.stack.registers[SOURCE_IP] = BASE + offset_of("ordinary");
	for (stack.ticket = 1; stack.ticket <= 3; stack.ticket++)
		assert_true(spool_add_stack(spool, &stack));
	spool_close(spool);
}

struct outcome {
	bool has_file;
	unsigned int tickets; /* a bit for each that was finished */
};

static bool ticket_is_pending(void *context, uint64_t ticket)
{
	(void)context;
	return ticket != 1;
}

static bool module_open(void *context, uint32_t module, struct elf_reader *reader)
{
	assert_int_equal(module, MODULE);
	*reader = elf_reader_of_memory(file, file_size);
	return ((struct outcome *)context)->has_file;
}

static void stack_check(void *context, uint64_t ticket, const struct trace_stack *stack)
{
	struct outcome *outcome = context;

	outcome->tickets |= 1U << ticket;
	assert_int_equal(stack->end, outcome->has_file ? TRACE_STACK_WHOLE : TRACE_STACK_NO_RULE);
	assert_int_equal(stack->count, outcome->has_file);
	if (stack->count) {
		assert_int_equal(stack->frames->mapping->module, MODULE);
		assert_int_equal(trace_frame_offset(stack->frames), offset_of("first"));
	}
}

static unsigned int tickets_recover(uint64_t start_ns, bool has_file)
{
	struct outcome outcome = { .has_file = has_file };
	struct recovery recovery = { &outcome, ticket_is_pending, module_open, stack_check };

	assert_null(spool_recover(trace_path, start_ns, &recovery));
	return outcome.tickets;
}

static void pending_stacks_are_finished_from_their_own_spool(void **state)
{
	struct stat status;

	(void)state;
	spool_leave();
	assert_int_equal(stat(spool_path, &status), 0);
	assert_int_equal(status.st_mode & 077, 0);
	assert_int_equal(tickets_recover(START_NS, true), 1 << 2 | 1 << 3);
	assert_int_equal(tickets_recover(START_NS, false), 1 << 2 | 1 << 3);
	assert_int_equal(tickets_recover(START_NS + 1, true), 0);
	spool_remove(trace_path, START_NS + 1);
	assert_int_equal(truncate(spool_path, status.st_size - 1), 0);
	assert_int_equal(tickets_recover(START_NS, true), 1 << 2);
	spool_remove(trace_path, START_NS);
	assert_int_equal(access(spool_path, F_OK), -1);
}

static void another_file_of_the_spools_name_is_left_alone(void **state)
{
	struct stat status;

	(void)state;
	assert_int_equal(mkfifo(spool_path, 0600), 0);
	spool_leave();
	assert_int_equal(tickets_recover(START_NS, true), 0);
	spool_remove(trace_path, START_NS);
	assert_int_equal(stat(spool_path, &status), 0);
	assert_true(S_ISFIFO(status.st_mode));
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_hostile_function_costs_only_itself),
		cmocka_unit_test(damaged_files_are_survived),
		cmocka_unit_test(pending_stacks_are_finished_from_their_own_spool),
		cmocka_unit_test(another_file_of_the_spools_name_is_left_alone),
	};

	return cmocka_run_group_tests(tests, group_setup, group_teardown);
}
