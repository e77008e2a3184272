// SPDX-License-Identifier: GPL-2.0
/*
 * grtrace: follows GPU jobs from commit to fence.
 *
 * This file has the module's entry points and its text files in debugfs.
 */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>

#include "internal.h"

#define MAX_WRITE 256

struct dentry *grtrace_dir;

/**
 * struct text_file - a file that shows text, takes one line a write, or both
 * @name: its name in debugfs
 * @show: optional
 * @store: optional; may change the text, and returns 0 or a negative errno
 * @claim: optional; may refuse an open
 * @release: undoes @claim
 */
struct text_file {
	const char *name;
	int (*show)(struct seq_file *m, void *unused);
	int (*store)(char *text);
	int (*claim)(void);
	void (*release)(void);
};

/* Cuts the next word out of *@text, or returns NULL at its end. */
char *grtrace_next_word(char **text)
{
	char *word;

	do {
		word = strsep(text, " \t\n");
	} while (word && !*word);
	return word;
}

static int stats_show(struct seq_file *m, void *unused)
{
	struct grtrace_stats stats;

	grtrace_stats_sum(&stats);
	seq_printf(m, "offered=%llu\n", stats.offered);
	seq_printf(m, "written=%llu\n", stats.written);
	seq_printf(m, "lost=%llu\n", stats.reserve_fail + stats.table_full);
	seq_printf(m, "reserve_fail=%llu\n", stats.reserve_fail);
	seq_printf(m, "table_full=%llu\n", stats.table_full);
	seq_printf(m, "disabled=%llu\n", stats.disabled);
	seq_printf(m, "writes_ok=%llu\n", stats.writes_ok);
	seq_printf(m, "bytes_written=%llu\n", stats.bytes_written);
	seq_printf(m, "bytes_dropped=%llu\n", stats.bytes_dropped);
	seq_printf(m, "unpaired=%llu\n", stats.unpaired);
	return 0;
}

static const struct text_file text_files[] = {
	{ .name = "control", .show = grtrace_control_show, .store = grtrace_control },
	{ .name = "config", .show = grtrace_config_show, .store = grtrace_config_apply },
	{ .name = "emit", .store = grtrace_emit },
	{ .name = "stats", .show = stats_show },
	{ .name = "status", .show = grtrace_status_show },
	{
		.name = "session",
		.store = grtrace_session_control,
		.claim = grtrace_session_claim,
		.release = grtrace_session_release,
	},
};

static const struct text_file *text_file_of(const struct file *file)
{
	return file_inode(file)->i_private;
}

static int text_open(struct inode *inode, struct file *file)
{
	const struct text_file *text = text_file_of(file);
	int err;

	/* Modes do not stop root, and a "grep -r" must not claim the session. */
	if (((file->f_mode & FMODE_READ) && !text->show) ||
	    ((file->f_mode & FMODE_WRITE) && !text->store))
		return -EACCES;

	err = single_open(file, text->show, NULL);
	if (!err && text->claim) {
		err = text->claim();
		if (err)
			single_release(inode, file);
	}
	return err;
}

static ssize_t text_write(struct file *file, const char __user *from, size_t count, loff_t *ppos)
{
	char line[MAX_WRITE + 1];
	int err;

	if (count > MAX_WRITE)
		return -EINVAL;
	if (copy_from_user(line, from, count))
		return -EFAULT;
	line[count] = '\0';
	if (strlen(line) != count)
		return -EINVAL;

	err = text_file_of(file)->store(line);
	return err ? err : (ssize_t)count;
}

static int text_release(struct inode *inode, struct file *file)
{
	const struct text_file *text = text_file_of(file);

	if (text->release)
		text->release();
	return single_release(inode, file);
}

static const struct file_operations text_fops = {
	.owner = THIS_MODULE,
	.open = text_open,
	.read = seq_read,
	.write = text_write,
	.llseek = seq_lseek,
	.release = text_release,
};

static int __init grtrace_init(void)
{
	unsigned int i;

	grtrace_dir = debugfs_create_dir("grtrace", NULL);
	if (IS_ERR(grtrace_dir))
		return (int)PTR_ERR(grtrace_dir);

	for (i = 0; i < ARRAY_SIZE(text_files); i++) {
		const struct text_file *text = &text_files[i];
		umode_t mode = (text->show ? 0400 : 0) | (text->store ? 0200 : 0);

		debugfs_create_file(text->name, mode, grtrace_dir, (void *)text, &text_fops);
	}
	return 0;
}

/* Every open file pins the module, so nothing can start a stream by now. */
static void __exit grtrace_exit(void)
{
	grtrace_session_exit();
	debugfs_remove(grtrace_dir);
}

module_init(grtrace_init);
module_exit(grtrace_exit);

MODULE_DESCRIPTION("GPU job tracer");
MODULE_LICENSE("GPL");
