// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "helpers.h"

void bytes_add(struct bytes *bytes, const void *data, size_t len)
{
	if (!bytes->data || bytes->len + len > bytes->capacity) {
		bytes->capacity = 2 * (bytes->len + len) + 1;
		bytes->data = realloc(bytes->data, bytes->capacity);
		if (!bytes->data)
			abort();
	}
	memcpy(bytes->data + bytes->len, data, len);
	bytes->len += len;
}

void assert_same_bytes(const struct bytes *a, const struct bytes *b)
{
	assert_int_equal(a->len, b->len);
	assert_true(!a->len || !memcmp(a->data, b->data, a->len));
}

void add_stage(struct bytes *stream, u16 type, s64 ts, struct grtrace_job_ref job, u32 pid)
{
	struct grtrace_rec_commit rec = {
		.base = { .hdr = { .type = type, .ts = ts }, .job = job },
		.task.pid = pid,
	};

	rec.base.hdr.size = type == GRTRACE_COMMIT ? sizeof(rec) : sizeof(rec.base);
	bytes_add(stream, &rec, rec.base.hdr.size);
}

struct bytes write_file(const struct bytes *stream, enum grtrace_format format, int per_block)
{
	int fd = memfd_create("file", 0), count = 0;
	struct grtrace_writer *writer = grtrace_writer_open(fd, "file", format, NULL);
	struct bytes file = {};
	char buffer[4096];
	ssize_t got;

	assert_non_null(writer);
	for (size_t at = 0; at < stream->len; at += record_at(stream, at)->size) {
		const struct grtrace_record *rec = record_at(stream, at);

		assert_int_equal(grtrace_writer_write(writer, &rec, 1, NULL), 0);
		if (per_block && ++count % per_block == 0)
			assert_int_equal(grtrace_writer_flush(writer, NULL), 0);
	}
	assert_int_equal(grtrace_writer_finish(writer, NULL), 0);
	while ((got = pread(fd, buffer, sizeof(buffer), (off_t)file.len)) > 0)
		bytes_add(&file, buffer, got);
	assert_int_equal(grtrace_writer_bytes(writer), file.len);
	grtrace_writer_close(writer);
	close(fd);
	return file;
}

static void count_damage(const char *message, void *count)
{
	if (!count)
		fail_msg("%s", message);
	else
		++*(int *)count;
}

struct grtrace_reader *open_bytes(const u8 *data, size_t len, struct grtrace_error *err)
{
	int fd = memfd_create("file", 0);
	struct grtrace_reader *reader;
	char path[32];

	assert_int_equal(write(fd, data, len), len);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	reader = grtrace_reader_open(path, err);
	close(fd);
	return reader;
}

struct bytes read_file(const struct bytes *file, int *damage)
{
	const struct grtrace_record *const *records;
	struct grtrace_error err;
	struct grtrace_reader *reader = open_bytes(file->data, file->len, &err);
	struct bytes stream = {};
	int count;

	if (!reader)
		fail_msg("%s", err.message);
	grtrace_reader_on_damage(reader, count_damage, damage);
	while ((count = grtrace_reader_next(reader, &records, &err)) > 0) {
		for (int i = 0; i < count; i++)
			bytes_add(&stream, records[i], records[i]->size);
	}
	assert_int_equal(count, 0);
	grtrace_reader_close(reader);
	return stream;
}

struct bytes read_text(const char *text)
{
	return read_file(&(struct bytes){ (u8 *)text, strlen(text), 0 }, NULL);
}

static void keep_job(const struct grtrace_job *job, void *storage)
{
	struct grtrace_job copy;

	job_copy(&copy, job);
	bytes_add(storage, &copy, sizeof(copy));
}

struct result analyse(const struct bytes *stream, const char *rule)
{
	struct bytes storage = {};
	struct grtrace_analysis *analysis = grtrace_analysis_new(keep_job, &storage, NULL);

	assert_non_null(analysis);
	if (rule)
		assert_int_equal(grtrace_analysis_set_rule(analysis, rule, NULL), 0);
	for (size_t at = 0; at < stream->len; at += record_at(stream, at)->size) {
		const struct grtrace_record *rec = record_at(stream, at);

		assert_int_equal(grtrace_analysis_feed(analysis, &rec, 1, NULL), 0);
	}
	assert_int_equal(grtrace_analysis_finish(analysis, NULL), 0);
	return (struct result){ analysis, storage, (void *)storage.data,
				storage.len / sizeof(struct grtrace_job) };
}

struct result analyse_text(const char *text)
{
	struct bytes stream = read_text(text);
	struct result result = analyse(&stream, NULL);

	free(stream.data);
	return result;
}

void result_free(struct result *result)
{
	grtrace_analysis_free(result->analysis);
	free(result->storage.data);
}

const struct grtrace_job *find_job(const struct result *result, const char *key)
{
	char own[GRTRACE_JOB_KEY_MAX];

	for (size_t i = 0; i < result->count; i++) {
		if (!strcmp(grtrace_job_key(&result->jobs[i], own), key))
			return &result->jobs[i];
	}
	fail_msg("there is no job %s", key);
	abort();
}

u64 random_next(u64 *state)
{
	u64 value = *state += 0x9e3779b97f4a7c15ULL;

	value = (value ^ (value >> 31)) * 0xd6e8feb86659fd93ULL;
	value = (value ^ (value >> 29)) * 0xd6e8feb86659fd93ULL;
	return value ^ (value >> 32);
}

u64 random_below(u64 *state, u64 bound)
{
	return random_next(state) % bound;
}
