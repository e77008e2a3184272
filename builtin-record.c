// SPDX-License-Identifier: GPL-2.0
/* grtrace record */
#include <inttypes.h>
#include <stdlib.h>

#include "builtin.h"
#include "capture/recording.h"
#include "render/plan.h"
#include "render/text.h"
#include "util/outfile.h"

enum {
	OPT_AS_ROOT = 256,
	OPT_SOURCE,
	OPT_DRY_RUN,
};

struct record_args {
	const char *output;
	s64 duration;
	bool as_root;
	bool dry_run;
	char **command;
	struct grtrace_capture_options capture;
};

static const struct argp_option options[] = {
	{ "output", 'o', "FILE", 0, "Write to FILE instead of " DEFAULT_FILE },
	{ "duration", 'd', "TIME", 0, "Stop after TIME, such as 10s" },
	{ "buffer-size", 'b', "KIB", 0,
	  "Give each CPU a kernel buffer of this size (default 4096)" },
	{ "source", OPT_SOURCE, "SOURCE", 0, "auto, module or tracefs" },
	{ "dry-run", OPT_DRY_RUN, NULL, 0,
	  "List each GPU, its source and the stages that it gives" },
	{ "as-root", OPT_AS_ROOT, NULL, 0, "Run COMMAND as root, not as the user who ran sudo" },
	{}
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	static const char *const sources[] = { "auto", "module", "tracefs", NULL };
	struct record_args *args = state->input;

	switch (key) {
	case 'o':
		args->output = arg;
		break;
	case 'd':
		args->duration = cli_duration(state, "-d", arg);
		if (!args->duration)
			cli_usage(state,
				  "-d takes a time above 0; leave it out to record until Ctrl-C");
		break;
	case 'b':
		args->capture.buffer_kb = cli_number(state, "--buffer-size", arg, 256 << 10);
		break;
	case OPT_SOURCE:
		args->capture.source = cli_choice(state, "--source", arg, sources);
		break;
	case OPT_DRY_RUN:
		args->dry_run = true;
		break;
	case OPT_AS_ROOT:
		args->as_root = true;
		break;
	case ARGP_KEY_ARG:
		args->command = &state->argv[state->next - 1];
		state->next = state->argc;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static void print_totals(const struct record_args *args, const struct recording *recording)
{
	struct phrase size = grt_phrase_bytes(grtrace_writer_bytes(recording->writer));
	const char *plural = recording->jobs == 1 ? "" : "s";

	if (recording->lost || recording->unsized_losses)
		cli_say("recorded %" PRIu64 " job%s to %s (%s); lost %s%" PRIu64 " of %" PRIu64
			" events, so try a larger --buffer-size",
			recording->jobs, plural, args->output, size.text,
			recording->unsized_losses ? "at least " : "", recording->lost,
			recording->lost + recording->written);
	else
		cli_say("recorded %" PRIu64 " job%s to %s (%s); no events lost", recording->jobs,
			plural, args->output, size.text);
	if (!recording->jobs && !recording->lost)
		cli_say("the GPU was idle, or its driver is not one that grtrace follows; 'grtrace record --dry-run' tells which");
}

/* An existing recording is moved aside only once the new one is sure to begin. */
static int begin(const struct record_args *args, struct recording *recording,
		 struct outfile *output, struct grtrace_error *err)
{
	bool to_stdout = !strcmp(args->output, "-") || !strcmp(args->output, "/dev/stdout");

	recording->reader = grtrace_capture_open(&args->capture, err);
	if (!recording->reader || grt_outfile_open(output, args->output, err) ||
	    cli_check_binary_output(output->fd, err))
		return -EIO;
	/* Not earlier: opening a FIFO may block, and Ctrl-C must end that. */
	grt_command_init(recording->command);
	recording->writer = grtrace_writer_open(output->fd, args->output, GRTRACE_FORMAT_DATA, err);
	if (!recording->writer || grtrace_writer_flush(recording->writer, err) ||
	    grtrace_capture_start(recording->reader, err))
		return -EIO;
	if (args->command &&
	    grt_command_start(recording->command, args->command, args->as_root, to_stdout, err))
		return -EIO;
	return grt_outfile_publish(output, true, err);
}

static int record(const struct record_args *args)
{
	struct outfile output = { .fd = -1 };
	struct grtrace_error err;
	struct command command = {};
	struct recording recording = { .command = &command, .duration = args->duration };
	u64 damage = 0;
	int ret;

	ret = begin(args, &recording, &output, &err);
	if (!ret)
		grtrace_reader_on_damage(recording.reader, cli_warn_of_damage, &damage);
	if (!ret && !args->command && !args->duration)
		cli_say("recording; press Ctrl-C to stop");
	if (!ret)
		ret = grt_recording_run(&recording, &err);
	grtrace_reader_close(recording.reader);
	grt_outfile_close(&output);

	/* A failure of ours is no reason to cut the command's own work short. */
	if (ret)
		cli_fail(&err);
	if (recording.timed_out && command.pid)
		kill(command.pid, SIGTERM);
	grt_command_wait(&command);
	if (!ret)
		print_totals(args, &recording);
	grtrace_writer_close(recording.writer);

	if (ret)
		return EXIT_FAILURE;
	return recording.timed_out && command.status == 128 + SIGTERM ? EXIT_SUCCESS :
									command.status;
}

static int dry_run(const struct record_args *args)
{
	struct capture_plan plan;
	struct grtrace_error err;

	grt_plan_capture(&plan, args->capture.source);
	return grt_print_plan(&plan, stdout, &err) ? cli_fail(&err) : EXIT_SUCCESS;
}

int cmd_record(int argc, char **argv)
{
	static const struct argp argp = {
		.options = options,
		.parser = parse_option,
		.args_doc = "[-- COMMAND...]",
		.doc = "Trace all of the GPU's jobs while COMMAND runs, or until Ctrl-C.\v"
		       "An existing recording is kept as FILE.old. The exit status is COMMAND's.",
	};
	struct record_args args = { .output = DEFAULT_FILE, .capture.size = sizeof(args.capture) };

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &args);
	return args.dry_run ? dry_run(&args) : record(&args);
}
