// SPDX-License-Identifier: LGPL-2.1-or-later
/* The findings in plain words, each with what to try next. */
#include <stdarg.h>

#include "render/views.h"

struct wording {
	char text[1024];
	size_t len;
	struct phrase next; /* options for a closer look; may be empty */
};

PRINTF(2, 3) static void say(struct wording *wording, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(wording->text + wording->len, sizeof(wording->text) - wording->len, format, args);
	va_end(args);
	wording->len = strlen(wording->text);
}

static struct phrase who(const struct owner *owner)
{
	struct phrase name = phrase_owner(owner, false);

	if (!owner_is_known(owner))
		return phrase("an unknown process");
	return owner->pid && owner->comm[0] ? phrase("%s (pid %u)", name.text, owner->pid) : name;
}

static struct phrase which(const struct grtrace_job *job)
{
	char key[GRTRACE_JOB_KEY_MAX];

	return phrase("%s of %s", grtrace_job_key(job, key), who(&job->owner).text);
}

static struct phrase jobs_of(const struct owner *owner)
{
	return owner->pid ? phrase("--pid %u --topn 10", owner->pid) : phrase("--topn 10");
}

static struct phrase around(const struct summary *summary, const struct grtrace_job *job)
{
	s64 ms = (job->arrived - summary->facts->first_ts) / NSEC_PER_MSEC;

	return phrase("--jobs --since %lldms --limit 20", (long long)MAX(ms - 10, 0));
}

static struct phrase mean(const struct group *group, enum grtrace_timing timing)
{
	u64 jobs = MAX(group->jobs - group->incomplete, 1);

	return phrase_duration((s64)(group->sum[timing] / jobs), group->estimates & BIT(timing));
}

static struct phrase average(const struct group *group, enum grtrace_timing timing)
{
	return phrase("%s a job (max %s)", mean(group, timing).text,
		      phrase_duration(group->max[timing], group->estimates & BIT(timing)).text);
}

static struct phrase how_many(const struct finding *finding)
{
	return phrase(
		"%s of %s", phrase_count(finding->jobs).text,
		phrase_plural(finding->group->jobs - finding->group->incomplete, "job", "s").text);
}

static void say_others(struct wording *wording, const struct finding *finding)
{
	if (finding->jobs > 1)
		say(wording, " So did %s.",
		    phrase_plural(finding->jobs - 1, "other job", "s").text);
}

static void word_stuck(struct wording *wording, const struct finding *finding)
{
	const struct grtrace_job *job = finding->job;
	struct phrase held = phrase_duration(job_held_ring(job),
					     job->quality != GRTRACE_QUALITY_MEASURED);

	say(wording, "Stuck: job %s went %s from its start", which(job).text, held.text);
	say(wording, job->running_for == NA ? " to its completion." :
					      " to the end of the trace with no completion.");
	if (job->victims)
		say(wording, " %s behind it, first one of %s.",
		    phrase("%s %s", phrase_plural(job->victims, "job", "s").text,
			   job->victims == 1 ? "waits" : "wait")
			    .text,
		    who(&job->first_victim).text);
	if (finding->jobs > 1)
		say(wording, " In all, %s were stuck.",
		    phrase_plural(finding->jobs, "job", "s").text);
	say(wording, " Look in dmesg for a timeout or reset.");
}

static void word_error(struct wording *wording, const struct finding *finding)
{
	static const char *const verbs[] = {
		[GRTRACE_ERROR_FAILED] = "failed",
		[GRTRACE_ERROR_TIMEOUT] = "timed out",
		[GRTRACE_ERROR_RESET] = "was cancelled or reset",
		[GRTRACE_ERROR_FAULT] = "failed with a fault",
	};

	say(wording, "Job %s %s.", which(finding->job).text, verbs[finding->job->error]);
	if (finding->jobs > 1)
		say(wording, " In all, %s ended in an error.",
		    phrase_plural(finding->jobs, "job", "s").text);
	say(wording, " The driver's reason is usually in dmesg.");
}

static void word_endless_wait(struct wording *wording, const struct trace_facts *facts)
{
	const struct fence_wait *wait = &facts->longest_wait;

	say(wording, "%s waited %s, until the trace ended, for fence %u:%u of %s (timeline %s).",
	    who(&wait->owner).text, phrase_duration(wait->lasted, false).text, wait->ctx,
	    wait->seqno, wait->driver, wait->timeline);
	if (facts->endless_waits > 1)
		say(wording, " In all, %s were left waiting.",
		    phrase_plural(facts->endless_waits, "thread", "s").text);
	say(wording, " Look at that driver: no signal of the fence was traced.");
}

static void word_outlier(struct wording *wording, const struct finding *finding)
{
	const struct grtrace_job *job = finding->job;
	bool estimate = job->estimates & BIT(GRTRACE_T_EXEC);

	say(wording, "Job %s ran %s, where most of its context's earlier jobs ran %s or less.",
	    which(job).text, phrase_duration(job->timing[GRTRACE_T_EXEC], estimate).text,
	    phrase_duration(job->usual_exec, estimate).text);
	say(wording, " That happened to %s. Check what the program did differently then.",
	    how_many(finding).text);
}

static void word_contention(struct wording *wording, const struct finding *finding)
{
	const struct group *victim = finding->group;
	const struct group_culprit *culprit = group_main_culprit(victim);
	bool mostly = culprit && culprit->delay > victim->sum[GRTRACE_WAIT_OTHER] / 2;

	say(wording, "%s waits behind %s: %s, for %s of work.", who(&victim->owner).text,
	    mostly ? who(&culprit->owner).text : "other processes",
	    average(victim, GRTRACE_WAIT_OTHER).text, mean(victim, GRTRACE_T_EXEC).text);
	say(wording,
	    " That is most of the time of %s. Shorter jobs from the other side, or another ring, would help.",
	    how_many(finding).text);
}

static void word_wait(struct wording *wording, const struct finding *finding)
{
	const struct group *process = finding->group;

	say(wording, "%s of %s ", how_many(finding).text, who(&process->owner).text);
	switch (finding->kind) {
	case FINDING_DEPENDENCY:
		say(wording,
		    "waited for other work to finish, %s. They get faster only if that work does.",
		    average(process, GRTRACE_T_GPU_WAIT).text);
		break;
	case FINDING_HOST:
		say(wording,
		    "reached an idle ring late, by %s. Check whether the CPU is overloaded or slow to wake.",
		    average(process, GRTRACE_WAIT_HOST).text);
		break;
	case FINDING_HOST_UNTRACED:
		say(wording,
		    "reached an idle ring late, by %s; cause not traced. They may have waited for a fence that the trace does not show.",
		    average(process, GRTRACE_WAIT_HOST).text);
		break;
	default:
		say(wording,
		    "sat on the ring with no traced job ahead, %s. The GPU may have been waking up, or busy with work that is not traced.",
		    average(process, GRTRACE_WAIT_RING).text);
	}
}

static void word_load(struct wording *wording, const struct summary *summary,
		      const struct finding *finding)
{
	const struct group *ring = finding->group;
	double percent = percent_of_span(summary, ring->busy, ring->busy_known);
	struct phrase busy = phrase_percent(percent, ring->busy_estimated);

	if (finding->kind == FINDING_GPU_BOUND) {
		say(wording, "GPU-bound: %s is %s busy, so only less work will make it faster.",
		    ring->ring->name, busy.text);
		wording->next = phrase("--per-process --ring %u", ring->ring->id);
		return;
	}
	say(wording, "Healthy%s: no job is stuck, failed or an outlier, and no wait stands out.",
	    summary->facts->count[GRTRACE_COUNT_LOST_EVENTS] ? ", as far as it was traced" : "");
	if (percent >= 0)
		say(wording, " %s is %s%s busy.", ring->ring->name,
		    ring->qualities & BIT(GRTRACE_QUALITY_BOUND) ? "at most " : "", busy.text);
}

static void word(struct wording *wording, const struct summary *summary,
		 const struct finding *finding)
{
	switch (finding->kind) {
	case FINDING_STUCK:
		word_stuck(wording, finding);
		break;
	case FINDING_ERROR:
		word_error(wording, finding);
		break;
	case FINDING_FAULT:
		say(wording, "Job %s caused a GPU page fault.", which(finding->job).text);
		say_others(wording, finding);
		break;
	case FINDING_ENDLESS_WAIT:
		word_endless_wait(wording, summary->facts);
		break;
	case FINDING_RESET:
		say(wording,
		    "The driver reported %s that the trace ties to no job. Its reason is usually in dmesg.",
		    phrase("%s or %s",
			   phrase_plural(summary->facts->jobless_errors, "reset", "s").text,
			   summary->facts->jobless_errors == 1 ? "error" : "errors")
			    .text);
		break;
	case FINDING_PREEMPTION:
		say(wording, "Job %s lost the GPU to preemption repeatedly.",
		    which(finding->job).text);
		say_others(wording, finding);
		break;
	case FINDING_NO_TIMINGS:
		say(wording,
		    "No timings can be had: no job was traced to its end without a gap. Record the driver's completion events and dma_fence:dma_fence_signaled too, as 'grtrace record' does.");
		wording->next = phrase("--jobs");
		break;
	case FINDING_OUTLIER:
		word_outlier(wording, finding);
		break;
	case FINDING_CONTENTION:
		word_contention(wording, finding);
		wording->next = jobs_of(&finding->group->owner);
		break;
	case FINDING_GPU_BOUND:
	case FINDING_HEALTHY:
		word_load(wording, summary, finding);
		break;
	default:
		word_wait(wording, finding);
		wording->next = jobs_of(&finding->group->owner);
	}
	if (finding->job)
		wording->next = around(summary, finding->job);
}

static void add_row(struct table *table, const struct finding *finding,
		    const struct wording *wording)
{
	static const char *const kinds[] = {
		[FINDING_STUCK] = "stuck",
		[FINDING_ERROR] = "error",
		[FINDING_FAULT] = "vm-fault",
		[FINDING_ENDLESS_WAIT] = "endless-wait",
		[FINDING_RESET] = "reset",
		[FINDING_NO_TIMINGS] = "no-timings",
		[FINDING_OUTLIER] = "outlier",
		[FINDING_CONTENTION] = "contention",
		[FINDING_DEPENDENCY] = "dependency",
		[FINDING_PREEMPTION] = "preemption",
		[FINDING_HOST] = "host",
		[FINDING_HOST_UNTRACED] = "cause-not-traced",
		[FINDING_RING_WAIT] = "ring-wait",
		[FINDING_GPU_BOUND] = "gpu-bound",
		[FINDING_HEALTHY] = "healthy",
	};

	table_text(table, KEY("kind"), kinds[finding->kind]);
	table_count(table, KEY("jobs"), finding->jobs);
	table_text(table, KEY("text"), wording->text);
	table_text(table, KEY("next"), name_or_null(wording->next.text));
	table_end_row(table);
}

void view_findings(struct canvas *canvas)
{
	bool as_text = canvas->format == OUTPUT_TEXT;
	struct table *table = &canvas->table;
	struct findings findings;

	find_findings(canvas->summary, &findings);
	if (as_text)
		table_section(table, "FINDINGS");
	else
		table_begin(table, "findings", 0);

	for (size_t i = 0; i < findings.count; i++) {
		struct wording wording = {};

		if (as_text)
			say(&wording, "%zu. ", i + 1);
		word(&wording, canvas->summary, &findings.list[i]);
		if (!as_text) {
			add_row(table, &findings.list[i], &wording);
			continue;
		}
		if (wording.next.text[0])
			say(&wording, " See %s", wording.next.text);
		print_wrapped(table->out, 3, wording.text);
	}
	if (!as_text)
		table_end(table);
}
