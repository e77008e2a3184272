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

/* Protects every probe's @attached and @func. */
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

static void attach_probe(const struct grtrace_adapter *adapter, struct grtrace_probe *probe,
			 struct tracepoint *tp)
{
	int err = -EOPNOTSUPP;

	if (adapter->reset && !is_attached(adapter))
		adapter->reset();
	if (probe->choose)
		probe->func = probe->choose();
	if (probe->func)
		err = tracepoint_probe_register(tp, probe->func, NULL);
	if (err)
		pr_warn("grtrace: cannot attach to %s: %d\n", probe->name, err);
	else
		probe->attached = tp;
}

static void attach(struct tracepoint *tp, void *unused)
{
	const struct grtrace_adapter *const *adapter;
	struct grtrace_probe *probe;

	for_each_adapter(adapter) {
		for_each_probe(probe, *adapter) {
			if (!probe->attached && !strcmp(probe->name, tp->name))
				attach_probe(*adapter, probe, tp);
		}
	}
}

static void detach(struct tracepoint *tp, void *unused)
{
	const struct grtrace_adapter *const *adapter;
	struct grtrace_probe *probe;

	for_each_adapter(adapter) {
		for_each_probe(probe, *adapter) {
			if (probe->attached != tp)
				continue;
			tracepoint_probe_unregister(tp, probe->func, NULL);
			probe->attached = NULL;
		}
	}
}

static void visit_builtin(void (*visit)(struct tracepoint *tp, void *unused))
{
	mutex_lock(&probes_lock);
	for_each_kernel_tracepoint(visit, NULL);
	mutex_unlock(&probes_lock);
}

static int module_changed(struct notifier_block *nb, unsigned long state, void *data)
{
	const struct module *mod = ((struct tp_module *)data)->mod;
	unsigned int i;

	mutex_lock(&probes_lock);
	for (i = 0; i < mod->num_tracepoints; i++) {
		struct tracepoint *tp = tracepoint_ptr_deref(&mod->tracepoints_ptrs[i]);

		if (state == MODULE_STATE_COMING)
			attach(tp, NULL);
		else if (state == MODULE_STATE_GOING)
			detach(tp, NULL);
	}
	mutex_unlock(&probes_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = module_changed };

int grtrace_probes_attach(void)
{
	int err = register_tracepoint_module_notifier(&module_notifier);

	if (!err)
		visit_builtin(attach);
	return err;
}

/* No probe is running once this returns. */
void grtrace_probes_detach(void)
{
	unregister_tracepoint_module_notifier(&module_notifier);
	visit_builtin(detach);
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
