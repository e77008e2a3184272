// SPDX-License-Identifier: GPL-2.0
/* The job model, a situation at a time. */
#include "helpers.h"

#define DECLARE(kind, flags) \
	"[1] GPU RING id=1 name=r kind=" kind " stages=commit+submit+complete flags=" flags "\n"
#define ENGINE DECLARE("engine", "dependencies")

/* A line for job r:CTX:SEQNO at a time in seconds. */
#define AT(time, type, ctx, seqno, ...) \
	"[" #time "] GPU " #type " ring=r ctx=" #ctx " seqno=" #seqno " " #__VA_ARGS__ "\n"
#define PUSH(time, ctx, seqno, ...) \
	AT(time, COMMIT, ctx, seqno, __VA_ARGS__) AT(time, SUBMIT, ctx, seqno)

#define LABEL(name) BIT(GRTRACE_LABEL_##name)

static struct result result;

static int free_result(void **state)
{
	result_free(&result);
	return 0;
}

static s64 timing(const char *key, enum grtrace_timing which)
{
	return grtrace_job_timing(find_job(&result, key), which);
}

static u32 labels(const char *key)
{
	return find_job(&result, key)->labels;
}

static u64 counted(enum grtrace_counter counter)
{
	return grtrace_analysis_count(result.analysis, counter);
}

/* clang-format off */
static void five_measured_stages(void **state)
{
	const struct grtrace_job *job;

	result = analyse_text(
		"[10.000000] GPU COMMIT ctx=1 ring=gfx seqno=42 pid=100 comm=game\n"
		"[10.000200] GPU SUBMIT ctx=1 ring=gfx seqno=42\n"
		"[10.002500] GPU START ctx=1 ring=gfx seqno=42\n"
		"[10.003000] GPU END ctx=1 ring=gfx seqno=42\n"
		"[10.003100] GPU IRQ ctx=1 ring=gfx seqno=42\n");
	job = find_job(&result, "gfx:1:42");
	assert_int_equal(result.count, 1);
	assert_int_equal(timing("gfx:1:42", GRTRACE_T_SUBMIT_HOST), 200 * US);
	assert_int_equal(timing("gfx:1:42", GRTRACE_T_QUEUE), 2300 * US);
	assert_int_equal(timing("gfx:1:42", GRTRACE_T_EXEC), 500 * US);
	assert_int_equal(timing("gfx:1:42", GRTRACE_T_COMPLETE), 100 * US);
	assert_int_equal(timing("gfx:1:42", GRTRACE_T_TOTAL), 3100 * US);
	assert_int_equal(timing("gfx:1:42", GRTRACE_WAIT_DEP), NA);
	assert_int_equal(labels("gfx:1:42"), LABEL(QUEUE_WAIT));
	assert_int_equal(grtrace_job_start_quality(job), GRTRACE_QUALITY_MEASURED);
	assert_false(grtrace_job_is_estimate(job, GRTRACE_T_EXEC));
	assert_int_equal(grtrace_job_pid(job), 100);
	assert_string_equal(grtrace_job_comm(job), "game");
}

static void start_is_estimated_from_the_job_ahead(void **state)
{
	result = analyse_text(ENGINE
		PUSH(1.000, 1, 1, pid=10) PUSH(1.001, 2, 1, pid=20) PUSH(1.002, 3, 1, pid=20)
		AT(1.008, COMPLETE, 1, 1) AT(1.010, COMPLETE, 2, 1) AT(1.011, COMPLETE, 3, 1));
	assert_int_equal(timing("r:2:1", GRTRACE_T_EXEC), 2 * MS);
	assert_int_equal(timing("r:2:1", GRTRACE_T_COMPLETE), NA);
	assert_true(grtrace_job_is_estimate(find_job(&result, "r:2:1"), GRTRACE_T_EXEC));
	assert_int_equal(labels("r:2:1"), LABEL(QUEUE_WAIT) | LABEL(CONTENDED));
	assert_int_equal(timing("r:3:1", GRTRACE_WAIT_OTHER), 6 * MS);
	assert_int_equal(timing("r:3:1", GRTRACE_WAIT_SELF), 2 * MS);
}

static void one_context_is_always_self(void **state)
{
	result = analyse_text(ENGINE PUSH(1, 1, 1, pid=10) PUSH(1, 1, 2, pid=20)
		AT(1.005, COMPLETE, 1, 1) AT(1.006, COMPLETE, 1, 2));
	assert_int_equal(timing("r:1:2", GRTRACE_WAIT_SELF), 5 * MS);
	assert_int_equal(timing("r:1:2", GRTRACE_WAIT_OTHER), 0);
}

static void a_dependency_counts_however_late_it_is_announced(void **state)
{
	result = analyse_text(ENGINE
		"[1] GPU SUBMIT ring=copy ctx=9 seqno=1\n"
		AT(1.000, COMMIT, 1, 1) AT(1.000, COMMIT, 1, 2)
		"[1.004] GPU COMPLETE ring=copy ctx=9 seqno=1\n"
		AT(1.005, SUBMIT, 1, 1)
		AT(1.005, DEPENDENCY, 1, 1, on_ctx=9 on_seqno=1)
		AT(1.005, DEPENDENCY, 1, 1, on_ctx=8 on_seqno=1)
		AT(1.006, COMPLETE, 1, 1)
		AT(1.006, DEPENDENCY, 1, 2, on_ctx=1 on_seqno=1)
		AT(1.009, SUBMIT, 1, 2) AT(1.010, COMPLETE, 1, 2));
	assert_int_equal(timing("r:1:1", GRTRACE_WAIT_DEP), 4 * MS);
	assert_int_equal(timing("r:1:1", GRTRACE_WAIT_HOST), 1 * MS);
	assert_int_equal(labels("r:1:1"), LABEL(DEPENDENCY_WAIT));
	/* Its own ring's job is no dependency; 5 ms behind it unsubmitted, 1 ms running. */
	assert_int_equal(timing("r:1:2", GRTRACE_WAIT_DEP), 0);
	assert_int_equal(timing("r:1:2", GRTRACE_WAIT_SELF), 6 * MS);
	assert_int_equal(timing("r:1:2", GRTRACE_WAIT_HOST), 3 * MS);
}

static void sync_waits_and_dependencies_are_a_union(void **state)
{
	result = analyse_text(ENGINE AT(1.000, COMMIT, 1, 1)
		AT(1.000, DEPENDENCY, 1, 1, on_ctx=9 on_seqno=1) AT(1.002, SYNC_WAIT_ENTER, 1, 1)
		"[1.004] GPU COMPLETE ring=copy ctx=9 seqno=1\n"
		AT(1.005, SYNC_WAIT_EXIT, 1, 1) AT(1.005, SUBMIT, 1, 1)
		AT(1.006, SYNC_WAIT_ENTER, 1, 1) AT(1.007, SYNC_WAIT_EXIT, 1, 1)
		AT(1.100, COMPLETE, 1, 1));
	assert_int_equal(timing("r:1:1", GRTRACE_T_GPU_WAIT), 6 * MS);
	assert_int_equal(labels("r:1:1"), LABEL(DEPENDENCY_WAIT));
}

static void a_missed_completion_spoils_two_jobs(void **state)
{
	result = analyse_text(ENGINE PUSH(1, 1, 1) PUSH(1, 2, 1) PUSH(1, 3, 1) PUSH(1, 4, 1)
		AT(1.003, COMPLETE, 1, 1) AT(1.009, COMPLETE, 3, 1) AT(1.012, COMPLETE, 4, 1)
		"[9] GPU VBLANK crtc=0 seq=1\n");
	assert_int_equal(labels("r:1:1"), 0);
	assert_int_equal(labels("r:2:1"), LABEL(INCOMPLETE));
	assert_int_equal(timing("r:2:1", GRTRACE_T_EXEC), NA);
	assert_int_equal(labels("r:3:1"), LABEL(INCOMPLETE));
	assert_false(find_job(&result, "r:4:1")->incomplete);
}

static void a_completion_that_is_only_late_is_not_missed(void **state)
{
	result = analyse_text(ENGINE PUSH(1, 1, 1) PUSH(1, 2, 1)
		AT(1.003, COMPLETE, 2, 1) AT(1.004, COMPLETE, 1, 1));
	assert_int_equal(labels("r:1:1") | labels("r:2:1"), 0);
	assert_int_equal(find_job(&result, "r:1:1")->busy + find_job(&result, "r:2:1")->busy, 4 * MS);
}

static void a_job_from_before_the_trace_holds_the_ring(void **state)
{
	result = analyse_text(ENGINE PUSH(1, 1, 1, pid=10)
		AT(1.004, COMPLETE, 2, 7) AT(1.005, COMPLETE, 1, 1));
	assert_int_equal(labels("r:2:7"), LABEL(INCOMPLETE));
	assert_int_equal(timing("r:1:1", GRTRACE_T_EXEC), 1 * MS);
}

#define HANG ENGINE PUSH(1, 1, 1, pid=10) PUSH(1.1, 2, 1, pid=20)

static void a_hung_job_is_stuck_and_its_victim_is_not(void **state)
{
	result = analyse_text(HANG "[3.1] GPU VBLANK crtc=0 seq=1\n");
	assert_int_equal(labels("r:1:1"), LABEL(STUCK));
	assert_int_equal(find_job(&result, "r:1:1")->first_victim.pid, 20);
	assert_int_equal(labels("r:2:1"), LABEL(INCOMPLETE));
}

static void a_job_cut_off_by_the_end_is_not_stuck(void **state)
{
	result = analyse_text(HANG "[2.9] GPU VBLANK crtc=0 seq=1\n");
	assert_int_equal(labels("r:1:1"), LABEL(INCOMPLETE));
}

static void no_job_is_stuck_across_a_loss(void **state)
{
	result = analyse_text(HANG "[1.2] GPU LOSS phase=opens\n"
		"[8] GPU LOSS phase=closes count=5 since=1.2\n"
		PUSH(8.1, 3, 1) AT(8.2, COMPLETE, 3, 1) PUSH(8.3, 3, 2) AT(8.4, COMPLETE, 3, 2));
	assert_int_equal(labels("r:1:1"), LABEL(INCOMPLETE));
	assert_int_equal(labels("r:3:2"), 0);
	assert_int_equal(counted(GRTRACE_COUNT_LOST_EVENTS), 5);
}

static void a_gap_in_a_cpu_s_numbers_is_a_loss(void **state)
{
	result = analyse_text(HANG "[1.2] GPU VBLANK crtc=0 seq=1 gseq=1 cseq=4294967295\n"
		"[1.3] GPU VBLANK crtc=0 seq=2 gseq=2 cseq=0\n"
		"[9.0] GPU VBLANK crtc=0 seq=3 gseq=3 cseq=4\n");
	assert_int_equal(counted(GRTRACE_COUNT_LOST_EVENTS), 3);
	assert_int_equal(labels("r:1:1"), LABEL(INCOMPLETE));
}

static void no_job_is_stuck_when_a_cpu_s_file_is_missing(void **state)
{
	result = analyse_text(HANG "[1.2] GPU VBLANK crtc=0 seq=1 gseq=1 cseq=1\n"
		"[9.0] GPU VBLANK crtc=0 seq=2 gseq=4 cseq=2\n");
	assert_int_equal(counted(GRTRACE_COUNT_MISSING_EVENTS), 2);
	assert_int_equal(labels("r:1:1"), LABEL(INCOMPLETE));
}

static void a_ring_that_never_completes_has_no_stuck_job(void **state)
{
	result = analyse_text(PUSH(1, 1, 1) PUSH(9, 1, 2));
	assert_int_equal(labels("r:1:1"), 0);
	assert_int_equal(find_job(&result, "r:1:1")->quality, GRTRACE_QUALITY_NA);
}

static void answers_may_overtake_on_an_unordered_ring(void **state)
{
	result = analyse_text(DECLARE("unordered", "commit_submits")
		AT(1.000, COMMIT, 1, 1) AT(1.001, COMMIT, 1, 2)
		AT(1.002, COMPLETE, 1, 2) "[2.4] GPU VBLANK crtc=0 seq=1\n" AT(2.5, COMPLETE, 1, 1));
	assert_int_equal(timing("r:1:1", GRTRACE_T_EXEC), 1500 * MS);
	assert_int_equal(timing("r:1:2", GRTRACE_T_EXEC), 1 * MS);
	assert_int_equal(timing("r:1:2", GRTRACE_T_QUEUE), NA);
	assert_int_equal(timing("r:1:2", GRTRACE_T_SUBMIT_HOST), NA);
	assert_int_equal(timing("r:1:2", GRTRACE_T_WAIT), NA);
	assert_int_equal(find_job(&result, "r:1:2")->quality, GRTRACE_QUALITY_BOUND);
	assert_int_equal(labels("r:1:1") | labels("r:1:2"), 0);
}

static void late_stages_are_put_in_order(void **state)
{
	result = analyse_text(ENGINE PUSH(1, 1, 1, pid=10) PUSH(1, 2, 1, pid=20)
		AT(1.010, COMPLETE, 1, 1) AT(1.010, COMPLETE, 2, 1)
		AT(1.020, START, 2, 1, at=1.006) AT(1.020, END, 2, 1, at=1.009)
		AT(1.020, START, 1, 1, at=1.001) AT(1.020, END, 1, 1, at=1.005));
	assert_int_equal(timing("r:2:1", GRTRACE_WAIT_OTHER), 4 * MS);
	assert_int_equal(timing("r:2:1", GRTRACE_WAIT_RING), 2 * MS);
	assert_int_equal(timing("r:2:1", GRTRACE_T_COMPLETE), 1 * MS);
	assert_int_equal(counted(GRTRACE_COUNT_LATE_EVENTS), 0);
}

static void a_stage_after_its_job_has_left_is_counted(void **state)
{
	result = analyse_text(ENGINE PUSH(1, 1, 1) AT(1.010, COMPLETE, 1, 1)
		"[3] GPU VBLANK crtc=0 seq=1\n" AT(3, START, 1, 1, at=1.001));
	assert_int_equal(result.count, 1);
	assert_int_equal(counted(GRTRACE_COUNT_LATE_EVENTS), 1);
}

static void a_reused_key_is_another_job(void **state)
{
	result = analyse_text(ENGINE PUSH(1, 1, 4294967295) AT(1.001, COMPLETE, 1, 4294967295)
		PUSH(1.002, 1, 0) PUSH(1.003, 1, 0) AT(1.005, COMPLETE, 1, 0)
		"[4] GPU VBLANK crtc=0 seq=1\n" PUSH(5, 1, 0) AT(5.004, COMPLETE, 1, 0));
	assert_int_equal(result.count, 4);
	assert_int_equal(labels("r:1:0"), LABEL(INCOMPLETE));
	assert_int_equal(timing("r:1:0.2", GRTRACE_T_TOTAL), 2 * MS);
	assert_int_equal(timing("r:1:0.3", GRTRACE_T_TOTAL), 4 * MS);
}

static void nothing_pairs_across_segments(void **state)
{
	result = analyse_text("[1] GPU STREAM_INFO session_id=1\n" ENGINE PUSH(1, 1, 1)
		"[5] GPU STREAM_INFO session_id=2\n" AT(5.1, COMPLETE, 1, 1) PUSH(5.2, 1, 2)
		AT(2, COMPLETE, 1, 2));
	assert_int_equal(counted(GRTRACE_COUNT_SEGMENTS), 3);
	assert_int_equal(result.count, 4);
	for (size_t i = 0; i < result.count; i++)
		assert_int_equal(result.jobs[i].labels, LABEL(INCOMPLETE));
}

static void errors_faults_and_preemptions_are_labelled(void **state)
{
	result = analyse_text(ENGINE PUSH(1, 1, 1) AT(1, ERROR, 1, 1, kind=reset) AT(1, COMPLETE, 1, 1)
		PUSH(2, 1, 2) AT(2, VM_FAULT, 1, 2) "[2] GPU CTX_SWITCH ring=r from=1 to=2 preempt=1\n"
		"[2] GPU CTX_SWITCH ring=r from=1 to=2\n" AT(2, COMPLETE, 1, 2)
		PUSH(3, 1, 3) "[3] GPU CTX_SWITCH ring=r from=1 to=2 preempt=1\n"
		"[3] GPU CTX_SWITCH ring=r from=1 to=2 preempt=1\n" AT(3, COMPLETE, 1, 3));
	assert_int_equal(labels("r:1:1"), LABEL(ERROR));
	assert_int_equal(labels("r:1:2"), LABEL(VM_FAULT));
	assert_int_equal(labels("r:1:3"), LABEL(PREEMPT_THRASH));
}

static void a_cancelled_job_takes_no_time_from_the_running_one(void **state)
{
	result = analyse_text(ENGINE PUSH(1, 1, 1, pid=10) AT(1.001, COMMIT, 2, 1, pid=20)
		AT(1.090, COMPLETE, 2, 1) AT(1.100, COMPLETE, 1, 1));
	assert_int_equal(timing("r:1:1", GRTRACE_T_EXEC), 100 * MS);
	assert_int_equal(labels("r:1:1"), 0);
}

static void a_reused_context_belongs_to_its_new_process(void **state)
{
	result = analyse_text(ENGINE PUSH(1, 1, 1, pid=10) AT(1.001, COMPLETE, 1, 1)
		"[4] GPU VBLANK crtc=0 seq=1\n" PUSH(5, 1, 2, pid=20) PUSH(5, 2, 1, pid=10)
		AT(5.009, COMPLETE, 1, 2) AT(5.010, COMPLETE, 2, 1));
	assert_int_equal(timing("r:2:1", GRTRACE_WAIT_OTHER), 9 * MS);
}

static void a_completion_long_after_the_end_is_waited_for(void **state)
{
	result = analyse_text("[1] GPU RING id=1 name=r stages=end+irq\n" PUSH(1, 1, 1)
		AT(1.001, END, 1, 1) "[4] GPU VBLANK crtc=0 seq=1\n" AT(6, IRQ, 1, 1));
	assert_int_equal(timing("r:1:1", GRTRACE_T_TOTAL), 5000 * MS);
	assert_int_equal(labels("r:1:1"), LABEL(STUCK));
}

static void a_reused_key_does_not_hide_a_missed_completion(void **state)
{
	result = analyse_text(ENGINE PUSH(1, 1, 1) PUSH(1, 2, 1) AT(1.005, COMPLETE, 2, 1)
		PUSH(1.1, 1, 1) AT(1.2, COMPLETE, 1, 1));
	assert_int_equal(labels("r:2:1"), LABEL(INCOMPLETE));
	assert_int_equal(labels("r:1:1.2"), 0);
}

static void an_open_sync_wait_has_no_length(void **state)
{
	result = analyse_text(ENGINE PUSH(1, 1, 1) AT(1, SYNC_WAIT_ENTER, 1, 1)
		"[2.5] GPU VBLANK crtc=0 seq=1\n");
	assert_int_equal(timing("r:1:1", GRTRACE_T_GPU_WAIT), NA);
}
/* clang-format on */

/* Whether a job of @length is a tail after @history jobs of @usual. */
static bool is_tail(u32 history, s64 usual, s64 length, const char *rule)
{
	struct bytes stream = {};
	bool labelled;

	for (u32 i = 0; i <= history; i++) {
		struct grtrace_job_ref job = { .seqno = i };
		s64 at = i * 100 * MS;

		add_stage(&stream, GRTRACE_SUBMIT, at, job, 0);
		add_stage(&stream, GRTRACE_COMPLETE, at + (i < history ? usual : length), job, 0);
	}
	result_free(&result);
	result = analyse(&stream, rule);
	labelled = grtrace_job_has_label(&result.jobs[history], GRTRACE_LABEL_EXEC_TAIL);
	free(stream.data);
	return labelled;
}

static void a_tail_needs_history_a_factor_and_a_margin(void **state)
{
	result = (struct result){};
	assert_true(is_tail(20, 2 * MS, 3 * MS + 1, NULL));
	assert_false(is_tail(20, 2 * MS, 3 * MS, NULL));
	assert_false(is_tail(19, 2 * MS, 30 * MS, NULL));
	assert_true(is_tail(100, 100 * US, 601 * US, NULL));
	assert_false(is_tail(100, 100 * US, 600 * US, NULL));
	assert_false(is_tail(20, 2 * MS, 30 * MS, "exec-tail=off"));
	assert_false(is_tail(20, 2 * MS, 30 * MS, "exec-tail.factor=20"));
}

#define TEST(name) cmocka_unit_test_teardown(name, free_result)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(five_measured_stages),
		TEST(start_is_estimated_from_the_job_ahead),
		TEST(one_context_is_always_self),
		TEST(a_dependency_counts_however_late_it_is_announced),
		TEST(sync_waits_and_dependencies_are_a_union),
		TEST(a_missed_completion_spoils_two_jobs),
		TEST(a_completion_that_is_only_late_is_not_missed),
		TEST(a_job_from_before_the_trace_holds_the_ring),
		TEST(a_hung_job_is_stuck_and_its_victim_is_not),
		TEST(a_job_cut_off_by_the_end_is_not_stuck),
		TEST(no_job_is_stuck_across_a_loss),
		TEST(a_gap_in_a_cpu_s_numbers_is_a_loss),
		TEST(no_job_is_stuck_when_a_cpu_s_file_is_missing),
		TEST(a_ring_that_never_completes_has_no_stuck_job),
		TEST(answers_may_overtake_on_an_unordered_ring),
		TEST(late_stages_are_put_in_order),
		TEST(a_stage_after_its_job_has_left_is_counted),
		TEST(a_reused_key_is_another_job),
		TEST(nothing_pairs_across_segments),
		TEST(errors_faults_and_preemptions_are_labelled),
		TEST(a_cancelled_job_takes_no_time_from_the_running_one),
		TEST(a_reused_context_belongs_to_its_new_process),
		TEST(a_completion_long_after_the_end_is_waited_for),
		TEST(a_reused_key_does_not_hide_a_missed_completion),
		TEST(an_open_sync_wait_has_no_length),
		TEST(a_tail_needs_history_a_factor_and_a_margin),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
