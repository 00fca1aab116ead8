// SPDX-License-Identifier: MIT
/* From a trace that was just recorded to the file for llvm-profgen, without a command line. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "export/profgen.h"
#include "output/destination.h"

struct conversion {
	struct trace_reading reading;
	struct overview overview;
	struct names names;
	struct selection selection;
	struct profgen profgen;
	struct destination destination;
};

static void conversion_free(struct conversion *conversion)
{
	destination_abandon(&conversion->destination);
	profgen_free(&conversion->profgen);
	names_free(&conversion->names);
	overview_free(&conversion->overview);
	close_pointer(&conversion->reading.fd);
}

static struct error *conversion_read(struct conversion *conversion, struct trace_visitor visitor,
				     bool skips_samples)
{
	struct trace_extent extent;

	if (lseek(conversion->reading.fd, 0, SEEK_SET) < 0)
		return error_system(errno, "cannot read %s again", conversion->reading.path);
	conversion->reading.skips_samples = skips_samples;
	return trace_read_with(&conversion->reading, &visitor, 1, &extent);
}

/* It has the trace's addresses, so it is for the trace's readers. */
static struct error *rights_copy(const struct conversion *conversion)
{
	const struct destination *destination = &conversion->destination;
	int fd = fileno(destination->out);
	struct stat trace;

	if (!destination->temporary)
		return NULL;
	if (fstat(conversion->reading.fd, &trace) || fchmod(fd, trace.st_mode & ACCESSPERMS) ||
	    (!geteuid() && fchown(fd, trace.st_uid, trace.st_gid) && errno != EPERM))
		return error_system(errno, "cannot set the permissions of %s", destination->path);
	return NULL;
}

struct error *profgen_export(const char *trace_path, const char *output_path, bool with_events)
{
	CLEANUP(conversion_free)
	struct conversion job = { .reading = { .fd = open(trace_path, O_RDONLY | O_CLOEXEC),
					       .path = trace_path } };
	struct destination *destination = &job.destination;
	struct error *error;

	if (job.reading.fd < 0)
		return error_system(errno, "cannot open %s", trace_path);
	job.selection =
		(struct selection){ &job.overview, &job.names, .event = SELECTION_ALL_EVENTS };
	job.profgen.selection = &job.selection;
	job.profgen.with_events = with_events;
	error = conversion_read(&job, overview_visitor(&job.overview), true) ?:
			conversion_read(&job, names_visitor(&job.names), true);
	if (error)
		return error;
	overview_finish(&job.overview);
	names_finish(&job.names);
	error = conversion_read(&job, profgen_surveyor(&job.profgen), false)	   ?:
			profgen_check(&job.profgen, trace_path)			   ?:
			destination_open(destination, output_path, job.reading.fd) ?:
			rights_copy(&job);
	if (error)
		return error;
	job.profgen.out = destination->out;
	profgen_begin(&job.profgen);
	return conversion_read(&job, profgen_visitor(&job.profgen), false) ?:
		       destination_flush(destination)			   ?:
		       destination_close(destination);
}
