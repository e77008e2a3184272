// SPDX-License-Identifier: GPL-2.0
/*
 * Attaches the adapters to tracepoints that their modules do not export.
 *
 * Probes are attached only while tracing, so a stopped tracer costs nothing.
 * The tracepoint notifier replays the loaded modules as it is registered and
 * unregistered, which makes "loaded before" and "loaded later" one case.
 */
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/tracepoint.h>

#include "internal.h"

static const struct grtrace_adapter *const adapters[] = {
	&grtrace_sched_adapter,
	&grtrace_virtio_adapter,
	NULL,
};

#define for_each_adapter(adapter) for ((adapter) = adapters; *(adapter); (adapter)++)
#define for_each_probe(probe, adapter) for ((probe) = (adapter)->probes; (probe)->name; (probe)++)

/* Protects every probe's @func, @tp and @attached. */
static DEFINE_MUTEX(probes_lock);

static bool is_attached(const struct grtrace_adapter *adapter)
{
	const struct grtrace_probe *probe;

	for_each_probe(probe, adapter) {
		if (probe->attached)
			return true;
	}
	return false;
}

static void find_tracepoint(struct tracepoint *tp, void *unused)
{
	const struct grtrace_adapter *const *adapter;
	struct grtrace_probe *probe;

	for_each_adapter(adapter) {
		for_each_probe(probe, *adapter) {
			if (!probe->tp && !strcmp(probe->name, tp->name))
				probe->tp = tp;
		}
	}
}

/*
 * In the adapter's order, which is a job's last stage first, and no further
 * after a failure: a job that is seen to begin is then sure to be seen to end.
 */
static void attach_adapter(const struct grtrace_adapter *adapter)
{
	struct grtrace_probe *probe;
	int err = 0;

	if (is_attached(adapter))
		return;
	if (adapter->reset)
		adapter->reset();

	for_each_probe(probe, adapter) {
		if (!probe->tp || err) {
			probe->tp = NULL;
			continue;
		}
		if (probe->choose)
			probe->func = probe->choose();
		err = probe->func ? tracepoint_probe_register(probe->tp, probe->func, NULL) :
				    -EOPNOTSUPP;
		if (err) {
			pr_warn("grtrace: cannot attach to %s: %d\n", probe->name, err);
			probe->tp = NULL;
		}
		probe->attached = !err;
	}
}

static void attach_found(void)
{
	const struct grtrace_adapter *const *adapter;

	for_each_adapter(adapter)
		attach_adapter(*adapter);
}

static void detach(struct tracepoint *tp, void *unused)
{
	const struct grtrace_adapter *const *adapter;
	struct grtrace_probe *probe;

	for_each_adapter(adapter) {
		for_each_probe(probe, *adapter) {
			if (probe->tp != tp)
				continue;
			if (probe->attached)
				tracepoint_probe_unregister(tp, probe->func, NULL);
			probe->attached = false;
			probe->tp = NULL;
		}
	}
}

static int module_changed(struct notifier_block *nb, unsigned long state, void *data)
{
	const struct module *mod = ((struct tp_module *)data)->mod;
	unsigned int i;

	mutex_lock(&probes_lock);
	for (i = 0; i < mod->num_tracepoints; i++) {
		struct tracepoint *tp = tracepoint_ptr_deref(&mod->tracepoints_ptrs[i]);

		if (state == MODULE_STATE_COMING)
			find_tracepoint(tp, NULL);
		else if (state == MODULE_STATE_GOING)
			detach(tp, NULL);
	}
	if (state == MODULE_STATE_COMING)
		attach_found();
	mutex_unlock(&probes_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = module_changed };

int grtrace_probes_attach(void)
{
	int err = register_tracepoint_module_notifier(&module_notifier);

	if (err)
		return err;
	mutex_lock(&probes_lock);
	for_each_kernel_tracepoint(find_tracepoint, NULL);
	attach_found();
	mutex_unlock(&probes_lock);
	return 0;
}

/* No probe is running once this returns. */
void grtrace_probes_detach(void)
{
	unregister_tracepoint_module_notifier(&module_notifier);
	mutex_lock(&probes_lock);
	for_each_kernel_tracepoint(detach, NULL);
	mutex_unlock(&probes_lock);
	tracepoint_synchronize_unregister();
}

void grtrace_probes_show(struct seq_file *m)
{
	const struct grtrace_adapter *const *adapter;
	const char *separator = "";

	mutex_lock(&probes_lock);
	for_each_adapter(adapter) {
		if (!is_attached(*adapter))
			continue;
		seq_printf(m, "%s%s", separator, (*adapter)->name);
		separator = ",";
	}
	mutex_unlock(&probes_lock);
}
