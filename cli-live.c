// SPDX-License-Identifier: GPL-2.0
/* The options of a live capture, which record, stat and top share. */
#include "builtin.h"
#include "record/recording.h"

enum {
	OPT_AS_ROOT = 512,
	OPT_SOURCE,
};

static const struct argp_option options[] = {
	{ "duration", 'd', "TIME", 0, "Stop after TIME, such as 10s" },
	{ "buffer-size", 'b', "KIB", 0,
	  "Give each CPU a kernel buffer of this size (default 4096)" },
	{ "source", OPT_SOURCE, "SOURCE", 0, "auto, module or tracefs" },
	{ "as-root", OPT_AS_ROOT, NULL, 0, "Run a command as root, not as the user who ran sudo" },
	{}
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	static const char *const sources[] = { "auto", "module", "tracefs", NULL };
	struct live_args *args = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		args->capture.size = sizeof(args->capture);
		break;
	case 'd':
		args->duration = cli_duration(state, "-d", arg);
		if (!args->duration)
			cli_usage(state,
				  "-d takes a time above 0; leave it out to go on until Ctrl-C");
		break;
	case 'b':
		args->capture.buffer_kb = cli_number(state, "--buffer-size", arg, 256 << 10);
		break;
	case OPT_SOURCE:
		args->capture.source = cli_choice(state, "--source", arg, sources);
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

static const struct argp live_argp = { .options = options, .parser = parse_option };

const struct argp_child cli_live_options[] = { { &live_argp, 0, "Tracing:", 9 }, {} };

int cli_run_live(const struct live_args *args, struct recording *recording, const char *greeting)
{
	recording->argv = args->command;
	recording->as_root = args->as_root;
	recording->duration = args->duration;
	recording->greeting = args->command || args->duration ? NULL : greeting;
	recording->say = cli_tell;
	return grt_recording_run(recording);
}
