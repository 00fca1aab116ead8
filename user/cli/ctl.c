// SPDX-License-Identifier: MIT
/* sep ctl: picks a running recording, and passes one request on to it. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "collect/control_client.h"
#include "output/json.h"
#include "output/plain.h"
#include "util/parse.h"
#include "util/text.h"

struct settings {
	uint64_t pid;
	const char *output;
	int json;
	bool has_format;
};

struct found {
	struct control_name name;
	struct control_reply *status; /* NULL if it was not asked for */
};

struct choice {
	VEC(struct found) recordings;
	size_t foreign; /* other users' that would have matched */
	bool has_failed;
};

static const char *const verbs[] = {
	[CONTROL_STATUS] = "status", [CONTROL_PAUSE] = "pause",	      [CONTROL_RESUME] = "resume",
	[CONTROL_MARK] = "mark",     [CONTROL_SNAPSHOT] = "snapshot", [CONTROL_STOP] = "stop",
	[CONTROL_VERBS] = NULL,
};

static struct error *option_apply(void *context, int key, const char *value)
{
	static const char *const formats[] = { "text", "json", NULL };
	struct settings *settings = context;

	if (key == 'p')
		return parse_integer("-p", value, 1, INT32_MAX, &settings->pid);
	if (key == 'f') {
		settings->has_format = true;
		return options_choose("--format", value, formats, &settings->json);
	}
	settings->output = value;
	return NULL;
}

static const struct option_spec options[] = {
	{ 'p', "pid", "PID", "the recording whose sep has this pid" },
	{ 'o', "output", "FILE", "the recording that was given -o FILE" },
	{ 'f', "format", "FORMAT", "for status: text (the default) or json" },
	{ 0 },
};

static const struct command_spec command = {
	.name = "ctl",
	.usage = "[OPTIONS] status|pause|resume|mark TEXT|snapshot|stop",
	.about = "Controls a running 'sep record' of yours; root controls anyone's.\n\n"
		 "  status     list the recordings\n"
		 "  pause      keep no samples until resume\n"
		 "  mark TEXT  note this moment in the trace\n"
		 "  snapshot   write a whole trace of what there is so far, and print its name\n"
		 "  stop       end the recording, and wait until its trace is complete",
	.notes = "With several recordings, choose one with -p or -o.",
	.options = options,
	.max_operands = 2,
	.apply = option_apply,
};

static struct error *request_parse(const struct settings *settings, const struct operands *operands,
				   struct control_request *request)
{
	const char *text = operands->count > 1 ? operands->words[1] : NULL;
	int verb = CONTROL_STATUS;
	struct error *error;

	if (!operands->count)
		return error_remedy(error_usage("ctl needs to be told what to do"),
				    "Give status, pause, resume, mark TEXT, snapshot or stop.");
	error = options_choose("ctl", operands->words[0], verbs, &verb);
	if (error)
		return error;
	if (verb != CONTROL_MARK && text)
		return error_remedy(
			error_usage("%s did not expect the argument '%s'", verbs[verb], text),
			"Choose a recording with -p PID or -o FILE.");
	if (verb == CONTROL_MARK && (!text || !*text || strlen(text) >= sizeof(request->text)))
		return error_remedy(error_usage("mark needs a text of 1 to %zu bytes",
						sizeof(request->text) - 1),
				    "For example: sep ctl mark 'cache is warm'");
	if (verb != CONTROL_STATUS && settings->has_format)
		return error_remedy(error_usage("--format is only for status"), "Leave it out.");
	*request = (struct control_request){ CONTROL_VERSION, (uint32_t)verb, "" };
	snprintf(request->text, sizeof(request->text), "%s", text ?: "");
	return NULL;
}

static void choice_consider(struct choice *choice, const struct settings *settings,
			    const struct control_name *name, bool needs_status)
{
	static const struct control_request request = { CONTROL_VERSION, CONTROL_STATUS, "" };
	CLEANUP_FREE struct control_reply *status = NULL;

	if (!control_is_recording(name) || (settings->pid && name->pid != settings->pid))
		return;
	if (settings->output && name->output != control_output_hash(settings->output))
		return;
	if (geteuid() && name->uid != geteuid()) {
		choice->foreign++;
		return;
	}
	if (needs_status) {
		struct error *error;

		status = xcalloc(1, sizeof(*status));
		error = control_ask(name, &request, status);
		if (error && error->number == ESRCH) {
			error_destroy(error);
			return;
		}
		if (error_report(error)) {
			choice->has_failed = true;
			return;
		}
	}
	vec_push(&choice->recordings, (struct found){ *name, TAKE(status) });
}

static struct error *choice_make(struct choice *choice, const struct settings *settings,
				 enum control_verb verb)
{
	CLEANUP_FREE struct control_name *names = NULL;
	size_t count = 0;
	struct error *error = control_list(&names, &count);

	if (error)
		return error;
	for (size_t i = 0; i < count; i++)
		choice_consider(choice, settings, &names[i],
				verb == CONTROL_STATUS || !settings->pid);
	if (verb != CONTROL_STATUS &&
	    (choice->recordings.count > 1 || (choice->has_failed && choice->recordings.count)))
		return error_remedy(
			error_usage("it is not clear which recording is meant"),
			"Choose one with -p PID or -o FILE; 'sep ctl status' lists them.");
	if (choice->recordings.count || choice->has_failed)
		return NULL;
	if (choice->foreign)
		return error_remedy(error_create("the recording is another user's"),
				    "Its owner and root may control it.");
	if (settings->pid)
		error = error_create("no recording has pid %" PRIu64, settings->pid);
	else if (settings->output)
		error = error_create("no recording writes %s", settings->output);
	else
		error = error_create("no recording is running");
	return error_remedy(error,
			    "'sep ctl status' lists them, and 'sep record --daemon' starts one.");
}

static void status_print(const struct choice *choice, bool json)
{
	static const struct column columns[] = {
		{ "pid", "PID", COLUMN_ID },
		{ "uid", "UID", COLUMN_ID },
		{ "state", "State", COLUMN_TEXT },
		{ "backend", "Back end", COLUMN_TEXT },
		{ "elapsed_ns", "Time", COLUMN_DURATION },
		{ "samples", "Samples", COLUMN_COUNT },
		{ "lost", "Lost", COLUMN_COUNT },
		{ "marks", "Marks", COLUMN_COUNT },
		{ "bytes", "Bytes", COLUMN_COUNT },
		{ "file", "File", COLUMN_TEXT },
	};
	struct json_printer printer = { .out = stdout };
	struct table table;

	table_init(&table, columns, ARRAY_SIZE(columns));
	vec_for_each(found, &choice->recordings) {
		const struct control_reply *status = found->status;
		struct cell *cell = table_add_row(&table);

		*cell++ = cell_number(found->name.pid);
		*cell++ = cell_number(found->name.uid);
		*cell++ = cell_text(status->paused ? "paused" : "recording");
		*cell++ = cell_text(status->is_driver ? "driver" : "perf");
		*cell++ = cell_number(status->elapsed_ns);
		*cell++ = cell_number(status->samples);
		*cell++ = cell_number(status->lost);
		*cell++ = cell_number(status->marks);
		*cell++ = cell_number(status->bytes);
		*cell = cell_text(status->file);
	}
	if (json) {
		json_print_tables(&printer, "sessions", &table, 1);
		json_print_finish(&printer);
	} else {
		plain_print_table(stdout, &table);
	}
	table_free(&table);
}

static struct error *request_pass(const struct control_name *name,
				  const struct control_request *request)
{
	struct control_reply reply;
	struct error *error = control_ask(name, request, &reply);

	if (error)
		return error;
	if (request->verb == CONTROL_SNAPSHOT)
		plain_print_line(stdout, "%s", reply.file);
	else if (request->verb == CONTROL_STOP)
		notice("stopped after %s samples, %s lost; the trace is %s.",
		       text_count(reply.samples).text, text_count(reply.lost).text, reply.file);
	return NULL;
}

int command_ctl(int argc, char **argv)
{
	struct control_request request = { 0 };
	struct settings settings = { 0 };
	struct operands operands = { 0 };
	struct choice choice = { 0 };
	struct error *error = options_parse(&command, argc, argv, &settings, &operands);

	if (!error && !operands.helped)
		error = request_parse(&settings, &operands, &request) ?:
				choice_make(&choice, &settings, request.verb);
	if (!error && choice.recordings.count) {
		if (request.verb == CONTROL_STATUS)
			status_print(&choice, settings.json);
		else
			error = request_pass(&choice.recordings.items->name, &request);
	}
	vec_for_each(found, &choice.recordings)
		free(found->status);
	vec_free(&choice.recordings);
	if (!error && choice.has_failed)
		return STATUS_FAILED;
	return error_report(error);
}
