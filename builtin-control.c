// SPDX-License-Identifier: GPL-2.0
/* grtrace start, stop, status and config. */
#include <stdio.h>
#include <stdlib.h>

#include "builtin.h"
#include "control/control.h"

typedef int control_fn(struct grtrace_control *control, char **args, struct grtrace_error *err);

static int with_control(int argc, char **argv, const struct argp *argp, control_fn *fn)
{
	struct grtrace_control *control;
	struct grtrace_error err;
	int first = argc;
	int ret;

	argp_parse(argp, argc, argv, 0, argp->args_doc ? &first : NULL, NULL);
	control = grtrace_control_open(&err);
	if (!control)
		return cli_fail(&err);
	ret = fn(control, argv + first, &err);
	grtrace_control_close(control);
	return ret ? cli_fail(&err) : EXIT_SUCCESS;
}

static int print_file(struct grtrace_control *control, const char *file, struct grtrace_error *err)
{
	char *text = grtrace_control_read(control, file, err);

	if (!text)
		return -EIO;
	fputs(text, stdout);
	free(text);
	return 0;
}

static int start(struct grtrace_control *control, char **args, struct grtrace_error *err)
{
	int ret = grtrace_control_start(control, err);

	if (!ret)
		cli_say("tracing; end it with 'grtrace stop' and read it with 'grtrace report'");
	return ret;
}

static int stop(struct grtrace_control *control, char **args, struct grtrace_error *err)
{
	int ret = grtrace_control_stop(control, err);
	char *stats = ret ? NULL : grtrace_control_read(control, "stats", err);

	if (!stats)
		return -EIO;
	cli_say("stopped: written=%llu lost=%llu",
		strtoull(grt_find_setting(stats, "written"), NULL, 10),
		strtoull(grt_find_setting(stats, "lost"), NULL, 10));
	free(stats);
	return 0;
}

static int status(struct grtrace_control *control, char **args, struct grtrace_error *err)
{
	return print_file(control, "status", err) ? -EIO : print_file(control, "stats", err);
}

/* The settings go in one write, so that a bad one keeps the others out too. */
static int config(struct grtrace_control *control, char **args, struct grtrace_error *err)
{
	char settings[4096] = "";
	size_t len = 0;

	if (!*args)
		return print_file(control, "config", err);
	for (; *args && len < sizeof(settings); args++)
		len += snprintf(settings + len, sizeof(settings) - len, "%s%s", len ? " " : "",
				*args);
	return grtrace_control_configure(control, settings, err);
}

int cmd_start(int argc, char **argv)
{
	static const struct argp argp = {
		.doc = "Begin tracing into the kernel's buffers, until 'grtrace stop'.\v"
		       "Nothing empties the buffers, so this suits short runs; 'grtrace record' has no such limit.",
	};

	return with_control(argc, argv, &argp, start);
}

int cmd_stop(int argc, char **argv)
{
	static const struct argp argp = {
		.doc = "End the tracing that 'grtrace start' began. Its events stay in the kernel's buffers for 'grtrace report'.",
	};

	return with_control(argc, argv, &argp, stop);
}

int cmd_status(int argc, char **argv)
{
	static const struct argp argp = {
		.doc = "Show the kernel module's state and counters as KEY=VALUE lines.",
	};

	return with_control(argc, argv, &argp, status);
}

int cmd_config(int argc, char **argv)
{
	static const struct argp argp = {
		.args_doc = "[KEY=VALUE...]",
		.doc = "Show the kernel module's settings, or change them all together.",
	};

	return with_control(argc, argv, &argp, config);
}
