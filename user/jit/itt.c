// SPDX-License-Identifier: MIT
#include "jit/itt.h"

#include "jit/itt_listener.h"
#include "jit/itt_tasks.h"

/* Keeps the library's ids apart from a jitdump's. */
#define ID_BASE (UINT64_C(1) << 63)
#define MAX_SHOWN 65536

struct client {
	struct itt_ring *ring;
	uint32_t pid;
	uint64_t tail, last_ns, lost_code;
	struct jit_process *process; /* from its first record on */
	struct itt_tasks tasks;
};

struct itt {
	struct jit_processes *processes;
	struct itt_listener listener;
	VEC(struct client) clients;
	struct u64map shown; /* pids, by the id of a ring that has not come yet */
	struct itt_pauses pauses;
};

/* Copies a record out, since its writer could change it while it is checked. */
static void ring_copy(const struct itt_ring *ring, uint64_t place, void *to, size_t size)
{
	size_t part = itt_ring_part(place, size);

	memcpy(to, &ring->data[place % ITT_RING_BYTES], part);
	memcpy((char *)to + part, ring->data, size - part);
}

static void client_consume(struct client *client, size_t size)
{
	size_t part = itt_ring_part(client->tail, size);

	memset(&client->ring->data[client->tail % ITT_RING_BYTES], 0, part);
	memset(client->ring->data, 0, size - part);
	client->tail += size;
}

static void code_take(struct itt *itt, struct client *client, const struct itt_record *record,
		      const char *name)
{
	struct jit_record code = {
		.start = record->start,
		.size = record->code_size,
		.time_ns = record->time_ns,
		.name = "",
	};

	if (record->kind == ITT_CODE) {
		code.id = ID_BASE + record->number;
		code.name = *name ? name : NULL;
		code.name_size = strlen(name);
	}
	if (code.size && code.time_ns && jit_range_is_sane(code.start, code.size))
		jit_add(itt->processes->context, &client->process->code, &code, 0, 0);
}

static void record_take(struct itt *itt, struct client *client, const struct itt_record *record,
			const char *name)
{
	switch (record->kind) {
	case ITT_CODE:
	case ITT_CODE_GONE:
		code_take(itt, client, record, name);
		break;
	case ITT_TASK_BEGIN:
	case ITT_TASK_END:
		itt_tasks_take(&client->tasks, record, name);
		break;
	case ITT_PAUSE:
	case ITT_RESUME:
		vec_push(&itt->pauses.requests,
			 (struct itt_request){ record->time_ns, record->kind == ITT_PAUSE });
		break;
	default:
		break;
	}
}

static void client_drain(struct itt *itt, struct client *client, uint64_t watermark_ns)
{
	struct itt_ring *ring = client->ring;
	uint64_t limit = client->tail + ITT_RING_BYTES;
	struct itt_record record;
	char name[ITT_MAX_NAME + 1];

	while (client->tail < limit) {
		/* Pairs with the writer's release: the rest of the record is there. */
		uint32_t size =
			__atomic_load_n(itt_ring_size_at(ring, client->tail), __ATOMIC_ACQUIRE);

		if (size < sizeof(record) || size > sizeof(record) + ITT_MAX_NAME)
			break;
		ring_copy(ring, client->tail, &record, sizeof(record));
		if (record.time_ns >= watermark_ns)
			break;
		ring_copy(ring, client->tail + sizeof(record), name, size - sizeof(record));
		name[size - sizeof(record)] = 0;
		client_consume(client, itt_record_span(size));
		client->last_ns = record.time_ns;
		record_take(itt, client, &record, name);
	}
	/* Pairs with the writer's acquire: what is before the tail is zeros. */
	__atomic_store_n(&ring->tail, client->tail, __ATOMIC_RELEASE);
}

static void client_check_losses(struct itt *itt, struct client *client)
{
	uint64_t lost_code = __atomic_load_n(&client->ring->lost_code, __ATOMIC_RELAXED);

	if (lost_code || __atomic_load_n(&client->ring->lost_tasks, __ATOMIC_RELAXED))
		jit_note(
			itt->processes->context, JIT_ITT_LOST,
			"process %u reported %s faster than they could be taken, and some are missing",
			client->pid, lost_code ? "functions" : "tasks");
	if (lost_code != client->lost_code)
		jit_code_miss(&client->process->code, client->last_ns);
	client->lost_code = lost_code;
}

void itt_see_mapping(struct itt *itt, uint32_t pid, const char *path)
{
	static const char prefix[] = "memfd:" ITT_MEMFD_NAME;
	const char *name = path ? strstr(path, prefix) : NULL;

	if (!name)
		return;
	if (itt->shown.count >= MAX_SHOWN)
		u64map_clear(&itt->shown);
	u64map_insert(&itt->shown, strtoull(name + strlen(prefix), NULL, 10))->value = pid;
}

/* False until the model of the tasks has come as far as the ring's making. */
static bool client_identify(struct itt *itt, struct client *client, uint64_t watermark_ns)
{
	uint64_t made_ns = __atomic_load_n(&client->ring->made_ns, __ATOMIC_RELAXED);
	const struct u64map_entry *shown;

	if (client->process)
		return true;
	if (made_ns >= watermark_ns)
		return false;
	shown = u64map_find(&itt->shown, client->ring->id);
	if (shown) {
		client->pid = (uint32_t)shown->value;
		u64map_remove(&itt->shown, shown->key);
	}
	client->process = jit_process_at(itt->processes, client->pid, made_ns);
	client->process->holders++;
	client->tasks = (struct itt_tasks){
		.context = itt->processes->context,
		.pid = client->pid,
		.inner_pid = client->ring->pid,
	};
	return true;
}

static void client_end(struct client *client, uint64_t end_ns)
{
	if (client->process) {
		end_ns = MIN(end_ns, jit_process_end_ns(client->process));
		itt_tasks_end(&client->tasks, client->ring->lost_tasks ? 0 : end_ns);
		client->process->holders--;
	}
	itt_ring_close(client->ring);
}

static void clients_accept(struct itt *itt)
{
	struct client client = { 0 };

	itt_listener_accept(&itt->listener);
	while ((client.ring = itt_listener_next(&itt->listener, &client.pid))) {
		if (itt->clients.count < ITT_MAX_CLIENTS) {
			vec_push(&itt->clients, client);
			continue;
		}
		jit_note(
			itt->processes->context, JIT_ITT_TOO_MANY_CLIENTS,
			"more than %d processes used the collector library at once, and the rest were not heard",
			ITT_MAX_CLIENTS);
		itt_ring_close(client.ring);
	}
}

void itt_advance(struct itt *itt, uint64_t watermark_ns)
{
	size_t kept = 0;

	clients_accept(itt);
	vec_for_each(client, &itt->clients) {
		if (client_identify(itt, client, watermark_ns)) {
			client_drain(itt, client, watermark_ns);
			client_check_losses(itt, client);
		}
		if (client->process && client->process->ended_ns)
			client_end(client, watermark_ns);
		else
			itt->clients.items[kept++] = *client;
	}
	itt->clients.count = kept;
	itt_pauses_advance(&itt->pauses, watermark_ns, false, itt->processes->context->writer);
}

void itt_store_pauses(struct itt *itt, uint64_t watermark_ns)
{
	itt_pauses_advance(&itt->pauses, watermark_ns, true, itt->processes->context->writer);
}

void itt_finish(struct itt *itt, uint64_t end_ns)
{
	vec_for_each(client, &itt->clients)
		client_end(client, end_ns);
	itt->clients.count = 0;
	itt_pauses_advance(&itt->pauses, end_ns, true, itt->processes->context->writer);
}

const struct itt_pauses *itt_pauses(const struct itt *itt)
{
	return &itt->pauses;
}

struct error *itt_create(struct jit_processes *processes, const struct itt_offer *offer,
			 struct itt **itt)
{
	CLEANUP_FREE struct itt *made = xcalloc(1, sizeof(*made));
	struct error *error = itt_listener_open(&made->listener, &offer->address);

	made->processes = processes;
	if (!error)
		*itt = TAKE(made);
	return error;
}

void itt_destroy(struct itt *itt)
{
	if (!itt)
		return;
	vec_for_each(client, &itt->clients)
		client_end(client, 0);
	vec_free(&itt->clients);
	u64map_free(&itt->shown);
	itt_pauses_free(&itt->pauses);
	itt_listener_close(&itt->listener);
	free(itt);
}
