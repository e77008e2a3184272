// SPDX-License-Identifier: GPL-2.0
/* grtrace merge: converts a trace from any format that is read to one that is written. */
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "builtin.h"
#include "util/outfile.h"

enum {
	OPT_FORMAT = 256,
	OPT_STRICT,
};

struct merge_args {
	const char *input;
	const char *output;
	int format; /* -1 until it is chosen */
	bool strict;
};

static const struct argp_option options[] = {
	{ "output", 'o', "FILE", 0, "Write to FILE, by default as grtrace.data" },
	{ "format", OPT_FORMAT, "FORMAT", 0, "grtrace or text" },
	{ "strict", OPT_STRICT, NULL, 0,
	  "Fail, and keep an existing output, if the input is damaged" },
	{}
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	static const char *const formats[] = {
		[GRTRACE_FORMAT_DATA] = "grtrace",
		[GRTRACE_FORMAT_TEXT] = "text",
		NULL,
	};
	struct merge_args *args = state->input;

	switch (key) {
	case 'o':
		args->output = arg;
		break;
	case OPT_FORMAT:
		args->format = cli_choice(state, "--format", arg, formats);
		break;
	case OPT_STRICT:
		args->strict = true;
		break;
	case ARGP_KEY_ARG:
		if (args->input)
			cli_usage(
				state,
				"give one input; for several events<cpu> files, give their directory");
		args->input = arg;
		break;
	case ARGP_KEY_NO_ARGS:
		cli_usage(state, "name the input, as in 'grtrace merge %s'", DEFAULT_FILE);
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

/* A directory stands for its events<cpu> files, so one of those is the input too. */
static int stat_input(const struct merge_args *args, struct stat *st)
{
	const char *name = basename(args->output);
	char path[8192];

	if (!strcmp(args->input, "-"))
		return fstat(STDIN_FILENO, st);
	snprintf(path, sizeof(path), "%s/%s", args->input, name);
	return !strncmp(name, "events", 6) && !stat(path, st) ? 0 : stat(args->input, st);
}

static int check_distinct(const struct merge_args *args, struct grtrace_error *err)
{
	struct stat in, out;

	if (stat_input(args, &in) || (strcmp(args->output, "-") != 0 ? stat(args->output, &out) :
								       fstat(STDOUT_FILENO, &out)))
		return 0;
	if (!S_ISREG(in.st_mode) || in.st_dev != out.st_dev || in.st_ino != out.st_ino)
		return 0;
	return grt_fail(err, EINVAL,
			"'%s' is both the input and the output; choose another file with -o",
			args->output);
}

static char unfinished[8192];

static void remove_unfinished(int number)
{
	unlink(unfinished);
	signal(number, SIG_DFL);
	raise(number);
}

static void remove_on_signal(const char *path)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };

	snprintf(unfinished, sizeof(unfinished), "%s", path);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		if (signal(signals[i], remove_unfinished) == SIG_IGN)
			signal(signals[i], SIG_IGN);
	}
}

static int copy(struct grtrace_reader *reader, const struct merge_args *args,
		const struct outfile *output, struct grtrace_error *err)
{
	const struct grtrace_record *const *records;
	struct grtrace_writer *writer;
	int ret;

	if (args->format == GRTRACE_FORMAT_DATA && grt_outfile_check_binary(output, err))
		return -EINVAL;
	writer = grtrace_writer_open(output->fd, args->output, args->format, err);
	if (!writer)
		return -ENOMEM;

	while ((ret = grtrace_reader_next(reader, &records, err)) > 0) {
		ret = grtrace_writer_write(writer, records, ret, err);
		if (ret)
			break;
	}
	if (!ret)
		ret = grtrace_writer_finish(writer, err);
	grtrace_writer_close(writer);
	return ret;
}

static int convert(struct grtrace_reader *reader, const struct merge_args *args,
		   struct grtrace_error *err)
{
	struct outfile output;
	u64 damage = 0;
	int ret;

	if (check_distinct(args, err) || grt_outfile_open(&output, args->output, err))
		return -EIO;
	if (output.temporary)
		remove_on_signal(output.temporary);

	grtrace_reader_on_damage(reader, cli_warn_of_damage, &damage);
	ret = copy(reader, args, &output, err);
	cli_sum_up_damage(damage);
	if (!ret && damage && args->strict)
		ret = grt_fail(err, EBADMSG,
			       "the input is damaged; without --strict the rest of it is used");
	if (!ret)
		ret = grt_outfile_publish(&output, false, err);
	grt_outfile_close(&output);
	return ret;
}

int cmd_merge(int argc, char **argv)
{
	static const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.args_doc = "FILE",
		.doc = "Convert a trace to grtrace.data or to event text.\v"
		       "Without -o, event text goes to standard output. FILE may be - for standard input, or a directory of events<cpu> files.",
	};
	struct merge_args args = { .format = -1 };
	struct grtrace_reader *reader;
	struct grtrace_error err;
	int ret;

	argp_parse(&argp, argc, argv, 0, NULL, &args);
	if (args.format < 0)
		args.format = args.output ? GRTRACE_FORMAT_DATA : GRTRACE_FORMAT_TEXT;
	if (!args.output)
		args.output = "-";

	reader = grtrace_reader_open(args.input, &err);
	if (!reader)
		return cli_fail(&err);
	ret = convert(reader, &args, &err);
	grtrace_reader_close(reader);
	return ret ? cli_fail(&err) : EXIT_SUCCESS;
}
