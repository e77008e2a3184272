// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdlib.h>

#include "analysis/details.h"

struct details *details_new(const struct details_options *options, const struct summary *summary)
{
	struct details *details = calloc(1, sizeof(*details));

	if (!details)
		return NULL;
	details->summary = summary;
	details->frames.without_vblanks = options->pacing;
	if (options->blame)
		details->blame = blame_new(options->by_cgroup ? &details->cgroups : NULL);
	if (options->explain)
		details->explainer = calloc(1, sizeof(*details->explainer));
	if (options->timeline)
		details->gantt = calloc(1, sizeof(*details->gantt));

	if (cgroups_init(&details->cgroups) || tally_init(&details->markers) ||
	    tally_init(&details->waits) || (options->blame && !details->blame) ||
	    (options->explain && !details->explainer) || (options->timeline && !details->gantt)) {
		details_free(details);
		return NULL;
	}
	if (details->explainer)
		details->explainer->wanted = options->explain;
	return details;
}

void details_free(struct details *details)
{
	if (!details)
		return;
	cgroups_destroy(&details->cgroups);
	frames_destroy(&details->frames);
	tally_destroy(&details->markers);
	tally_destroy(&details->waits);
	blame_free(details->blame);
	free(details->explainer);
	free(details->gantt);
	free(details);
}

static bool is_of_interest(const struct details *details, const struct grtrace_record *rec,
			   const struct grtrace_task *task)
{
	u32 pid = details->summary->options.filter.pid;

	return rec->ts >= (u64)summary_begin(details->summary) &&
	       rec->ts < (u64)summary_end(details->summary) &&
	       (!task || !pid || task->pid == pid || task->tid == pid);
}

void details_add_record(struct details *details, const struct grtrace_record *rec)
{
	const struct grtrace_rec_marker *marker = (const void *)rec;
	const struct grtrace_rec_fence_wait *wait = (const void *)rec;
	int ret = 0;

	if (!record_type_of(rec))
		return;
	if (rec->type == GRTRACE_PROCESS) {
		ret = cgroups_take(&details->cgroups, (const void *)rec);
	} else if (rec->type == GRTRACE_VBLANK && is_of_interest(details, rec, NULL)) {
		frames_add_vblank(&details->frames, (const void *)rec);
	} else if (rec->type == GRTRACE_MARKER) {
		ret = is_of_interest(details, rec, &marker->task) ?
			      tally_marker(&details->markers, marker) :
			      0;
		if (details->explainer)
			recent_add_marker(&details->explainer->recent, marker);
	} else if (rec->type == GRTRACE_FENCE_WAIT_END ||
		   (rec->type == GRTRACE_FENCE_WAIT_BEGIN &&
		    is_of_interest(details, rec, &wait->task))) {
		ret = tally_wait(&details->waits, wait);
	}
	details->out_of_memory |= ret || details->frames.out_of_memory;
}

void details_add_job(struct details *details, const struct grtrace_job *job, bool listed)
{
	if (details->explainer)
		explainer_add(details->explainer, job, listed);
	if (details->gantt && summary_matches(details->summary, job))
		gantt_add(details->gantt, job,
			  MAX(summary_begin(details->summary), details->summary->facts->first_ts),
			  summary_end(details->summary));
	if (!listed)
		return;
	frames_add_job(&details->frames, job);
	if (details->blame && blame_add(details->blame, job))
		details->out_of_memory = true;
}

void details_finish(struct details *details)
{
	frames_finish(&details->frames);
	tally_finish(&details->markers);
	tally_finish(&details->waits);
	if (details->blame)
		blame_finish(details->blame);
	if (details->explainer)
		explainer_finish(details->explainer);
	details->out_of_memory |= details->frames.out_of_memory;
}
