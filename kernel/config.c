// SPDX-License-Identifier: GPL-2.0
/*
 * The config file: "key=value" words, applied all together or not at all.
 */
#include <linux/seq_file.h>

#include "internal.h"

/* Protected by grtrace_lock. */
struct grtrace_config grtrace_config = { .buffer_kb = GRTRACE_BUFFER_DEFAULT_KB };

struct change {
	struct grtrace_config config;
	bool reset_stats;
};

static int parse_setting(struct change *change, char *value)
{
	const char *key = strsep(&value, "=");

	if (!strcmp(key, "reset_stats")) {
		change->reset_stats = true;
		return !value || !strcmp(value, "1") ? 0 : -EINVAL;
	}
	if (!strcmp(key, "buffer_kb")) {
		unsigned int kb;

		if (!value || kstrtouint(value, 10, &kb) || kb < GRTRACE_BUFFER_MIN_KB ||
		    kb > GRTRACE_BUFFERS_MAX_KB)
			return -EINVAL;
		change->config.buffer_kb = kb;
		return 0;
	}
	return -EINVAL;
}

int grtrace_config_apply(char *text)
{
	struct change change = {};
	int err = -EINVAL;
	char *word;

	mutex_lock(&grtrace_lock);
	change.config = grtrace_config;
	while ((word = grtrace_next_word(&text))) {
		err = parse_setting(&change, word);
		if (err)
			break;
	}
	if (!err) {
		grtrace_config = change.config;
		if (change.reset_stats)
			grtrace_stats_reset();
	}
	mutex_unlock(&grtrace_lock);
	return err;
}

int grtrace_config_show(struct seq_file *m, void *unused)
{
	mutex_lock(&grtrace_lock);
	seq_printf(m, "buffer_kb=%u\n", grtrace_config.buffer_kb);
	mutex_unlock(&grtrace_lock);
	return 0;
}
