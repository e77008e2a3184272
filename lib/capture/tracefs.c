// SPDX-License-Identifier: LGPL-2.1-or-later
/* Live capture through tracefs: raw pages from each CPU, read by the drivers' files. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "capture/capture.h"
#include "capture/drain.h"
#include "capture/instance.h"

struct live_cpu {
	struct cpu_stream stream;
	struct drain *drain; /* NULL until the CPU has been online */
	const u8 *begin;
	u64 overrun; /* as far as it has been told */
};

struct tracefs_capture {
	struct grtrace_reader base;
	struct instance instance;
	unsigned int buffer_kb;
	u32 long_size;
	int stop_fd;
	s64 started;
	s64 stopped;
	bool begun;
	bool ended;
	s64 until;
	unsigned int possible;
	struct live_cpu *cpus;
	struct binary binary;
};

/* For tasks from before the start. Later ones are named by their own events. */
static void look_up_task(u32 tid, struct task *task)
{
	char path[64], line[128];
	FILE *status;

	snprintf(path, sizeof(path), "/proc/%u/status", tid);
	status = fopen(path, "re");
	while (status && !task->tgid && fgets(line, sizeof(line), status)) {
		struct slice value = { line, strcspn(line, "\n") };
		u64 tgid;

		if (!task->comm[0] && slice_skip(&value, "Name:\t"))
			fill_name(task->comm, sizeof(task->comm) - 1, value.text, value.len);
		else if (slice_skip(&value, "Tgid:\t") && parse_digits(value, 10, &tgid))
			task->tgid = tgid;
	}
	if (status)
		fclose(status);
}

/* In a container /proc has other ids, which would name the wrong tasks. */
static void use_proc(struct translator *tr)
{
	if (!grt_has_initial_pids())
		return;
	tr->look_up_task = look_up_task;
	task_get(tr, gettid())->in_command = true;
}

/* A page has room for the count only by luck, but the CPU's statistics always have it. */
static void take_gap(struct binary *binary, struct cpu_stream *stream)
{
	struct tracefs_capture *capture = container_of(binary, struct tracefs_capture, binary);
	struct live_cpu *cpu = container_of(stream, struct live_cpu, stream);
	u64 overrun = instance_overrun(&capture->instance, stream->cursor.cpu);
	s64 since = MAX(stream->previous_ts, capture->started);

	if (overrun > cpu->overrun || stream->cursor.damaged)
		translator_loss(&binary->tr, GRTRACE_LOSS_BUFFER, since,
				overrun - MIN(overrun, cpu->overrun));
	else
		translator_gap(&binary->tr, since);
	cpu->overrun = MAX(cpu->overrun, overrun);
}

/* One that cannot go offline has no such file. */
static bool cpu_is_online(unsigned int cpu)
{
	char path[64], state = '1';
	int fd;

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u", cpu);
	if (access(path, F_OK))
		return !cpu;
	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/online", cpu);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return true;
	if (read(fd, &state, 1) != 1)
		state = '0';
	close(fd);
	return state == '1';
}

static int find_new_cpus(struct tracefs_capture *capture, struct grtrace_error *err)
{
	for (unsigned int i = 0; i < capture->possible; i++) {
		struct live_cpu *cpu = &capture->cpus[i];
		int fd;

		/* One that has never been online has no buffer to read yet. */
		if (cpu->drain || !cpu_is_online(i))
			continue;
		fd = instance_open_cpu(&capture->instance, i);
		cpu->drain = fd < 0 ? NULL : drain_start(fd, i, capture->stop_fd);
		if (!cpu->drain)
			return grt_fail(err, errno,
					"cannot start the reader of CPU %u: %s; check 'ulimit -a'",
					i, strerror(errno));
		cpu->stream.cursor = (struct page_cursor){ i, sysconf(_SC_PAGESIZE),
							   capture->long_size };
		capture->binary.streams[capture->binary.stream_count++] = &cpu->stream;
	}
	return 0;
}

/* Returns the time up to which @cpu's stream is complete, or a negative errno. */
static s64 refill(struct binary *binary, struct live_cpu *cpu, struct grtrace_error *err)
{
	struct page_cursor *cursor = &cpu->stream.cursor;
	size_t consumed = (cursor->page ? cursor->page : cursor->next_page) - cpu->begin;
	struct drain_view view = drain_look(cpu->drain, consumed);
	s64 last_page = 0;

	if (view.error)
		return grt_fail(err, view.error, "cannot read the events of CPU %u: %s",
				cursor->cpu, strerror(view.error));

	cpu->begin = view.begin;
	cursor->page = cursor->page ? view.begin : NULL;
	cursor->next_page = view.begin + (cursor->page ? cursor->page_size : 0);
	cursor->pages_end = view.end;
	if (view.end - view.begin >= cursor->page_size)
		last_page = (s64)(read_le(view.end - cursor->page_size, sizeof(u64)) & INT64_MAX);
	if (!cursor->has_event)
		binary_step(binary, &cpu->stream);
	return MAX(view.complete_until, last_page);
}

static int refill_all(struct tracefs_capture *capture, struct grtrace_error *err)
{
	int ret = find_new_cpus(capture, err);

	capture->until = INT64_MAX;
	for (unsigned int i = 0; !ret && i < capture->possible; i++) {
		s64 until = capture->cpus[i].drain ?
				    refill(&capture->binary, &capture->cpus[i], err) :
				    INT64_MAX;

		if (until < 0)
			return (int)until;
		capture->until = MIN(capture->until, until);
	}
	return ret;
}

static int tracefs_next(struct grtrace_reader *reader, const struct grtrace_record *const **records,
			struct grtrace_error *err)
{
	struct tracefs_capture *capture = container_of(reader, struct tracefs_capture, base);
	struct binary *binary = &capture->binary;
	struct translator *tr = &binary->tr;
	struct utsname system;
	int ret;

	batch_clear(&tr->batch);
	if (!capture->started || capture->ended)
		return 0;
	if (!capture->begun) {
		tr->now = capture->started;
		translator_begin(tr, "tracefs", uname(&system) ? "" : system.release, 0);
		binary_warn_of_formats(binary);
		capture->begun = true;
	}

	if (binary_merge(binary, capture->until))
		return translator_yield(tr, records, err);
	ret = refill_all(capture, err);
	if (ret)
		return ret;
	if (!binary_merge(binary, capture->until) && capture->until == INT64_MAX &&
	    !batch_is_full(&tr->batch)) {
		tr->now = MAX(tr->now, capture->stopped);
		translator_end(tr, binary->counts, binary->format_count, 0);
		capture->ended = true;
	}
	return tr->batch.count ? translator_yield(tr, records, err) :
				 capture_idle(capture->stopped);
}

static int tracefs_start(struct grtrace_reader *reader, struct grtrace_error *err)
{
	struct tracefs_capture *capture = container_of(reader, struct tracefs_capture, base);
	int ret;

	if (capture->instance.tracefs || capture->stopped)
		return grt_fail(err, EALREADY, "a capture starts only once; open another");
	ret = instance_create(&capture->instance, capture->buffer_kb, &capture->binary, err);
	capture->long_size = ret ? 0 : instance_long_size(&capture->instance);
	if (!ret)
		ret = find_new_cpus(capture, err);
	if (ret)
		return ret;
	use_proc(&capture->binary.tr);
	capture->started = grt_now();
	return instance_switch(&capture->instance, true, err);
}

static int tracefs_stop(struct grtrace_reader *reader, struct grtrace_error *err)
{
	struct tracefs_capture *capture = container_of(reader, struct tracefs_capture, base);
	int ret = capture->started ? instance_switch(&capture->instance, false, err) : 0;

	capture->stopped = grt_now();
	eventfd_write(capture->stop_fd, 1);
	return ret;
}

static void tracefs_close(struct grtrace_reader *reader)
{
	struct tracefs_capture *capture = container_of(reader, struct tracefs_capture, base);

	if (capture->stop_fd >= 0)
		eventfd_write(capture->stop_fd, 1);
	for (unsigned int i = 0; capture->cpus && i < capture->possible; i++)
		drain_free(capture->cpus[i].drain);
	instance_destroy(&capture->instance);
	if (capture->stop_fd >= 0)
		close(capture->stop_fd);
	binary_destroy(&capture->binary);
	free(capture->binary.streams);
	free(capture->cpus);
	free(capture);
}

static const struct reader_ops tracefs_ops = {
	.next = tracefs_next,
	.close = tracefs_close,
	.start = tracefs_start,
	.stop = tracefs_stop,
};

struct grtrace_reader *tracefs_capture_open(const struct grtrace_capture_options *options,
					    struct grtrace_error *err)
{
	struct tracefs_capture *capture = instance_check(err) ?
						  NULL :
						  reader_new(sizeof(*capture), &tracefs_ops, err);

	if (!capture)
		return NULL;
	capture->buffer_kb = options->buffer_kb;
	capture->possible = sysconf(_SC_NPROCESSORS_CONF);
	capture->cpus = calloc(capture->possible, sizeof(*capture->cpus));
	capture->stop_fd = eventfd(0, EFD_CLOEXEC);
	capture->binary.streams = calloc(capture->possible, sizeof(void *));
	capture->binary.gap = take_gap;
	capture->binary.tr.clock = GRTRACE_CLOCK_MONOTONIC;
	if (!capture->cpus || capture->stop_fd < 0 || !capture->binary.streams ||
	    translator_init(&capture->binary.tr, &capture->base)) {
		grt_describe(err, errno, "cannot prepare the capture: %s", strerror(errno));
		tracefs_close(&capture->base);
		return NULL;
	}
	return &capture->base;
}
