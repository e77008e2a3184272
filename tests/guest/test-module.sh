#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The module's files, its accounts and its life cycle.

# shellcheck source=tests/guest/common.sh
. "$SOURCE/tests/guest/common.sh"

three_emits() {
	echo start >$DEBUGFS/control
	emit commit 1 1 0 42
	emit emit submit 1 1 0 42
	emit complete 1 0x1 0 42
	echo stop >$DEBUGFS/control
}

rejects() {
	! printf '%s\n' "$2" 2>err >"$DEBUGFS/$1" || fail "$1 accepted '$2'"
	has err 'Invalid argument'
}

test_three_emits_are_three_written() {
	three_emits
	same "$(stat_of offered) $(stat_of written) $(stat_of lost)" "3 3 0"
	run 0 grtrace status
	has out 'state=stopped .* written=3 '

	mkdir raw
	cp $DEBUGFS/events* raw
	same "$(cat raw/* | wc -c)" "$(stat_of bytes_written)"
	grtrace merge raw >text
	same "$(cut -d' ' -f3 text | paste -sd' ')" \
		"STREAM_INFO METADATA COMMIT SUBMIT COMPLETE STREAM_END"
	same "$(grep -o 'gseq=[0-9]*' text | paste -sd' ')" \
		"gseq=1 gseq=2 gseq=3 gseq=4 gseq=5 gseq=6"
	has text "session_id=$(stat_of session_id) .* kernel=$(uname -r | tr + .) .* offered=3 written=3 lost=0"
	jobs_of raw
	same "$(cells jobs.csv job_key engine comm)" "0:1:42 gfx bash"
}

test_every_type_can_be_emitted() {
	local verb

	echo start >$DEBUGFS/control
	for verb in commit submit start sync_wait_enter sync_wait_exit; do
		emit $verb 1 2 3 4
	done
	emit dependency 1 2 3 4 9 8
	emit ctx_switch 1 2 3 4 5 1
	emit vm_fault 1 2 3 4 0xdead000
	emit error 1 2 3 4 1 110
	for verb in end irq complete; do
		emit $verb 1 2 3 4
	done
	echo stop >$DEBUGFS/control
	same "$(stat_of written)" 12
	grtrace merge $DEBUGFS/snapshot >text
	has text 'on_ctx=9 on_seqno=8 .* from=1 to=5 preempt=1 .* address=0xdead000 .* kind=timeout code=-110'
}

test_an_emit_while_stopped_is_counted() {
	grtrace config reset_stats=1
	emit submit 1 1 0 1
	same "$(stat_of offered) $(stat_of written) $(stat_of disabled)" "1 0 1"
}

test_bad_writes_are_refused_and_change_nothing() {
	local line

	three_emits
	for line in '' go 'start now'; do
		rejects control "$line"
	done
	for line in '' emit 'jump 1 1 1 1' 'submit 1 1 1' 'submit 1 1 1 1 1' 'submit 1 65536 1 1' \
		'submit 4294967296 1 1 1' 'submit -1 1 1 1' "submit 1 1 1 $(printf %0300d 1)"; do
		rejects emit "$line"
	done
	for line in '' colour=red buffer_kb buffer_kb=1 buffer_kb=999999999 'buffer_kb=64 x=1' \
		'reset_stats=1 x'; do
		rejects config "$line"
	done
	refuses 1 "refused 'buffer_kb=64 x=1' and changed nothing" grtrace config buffer_kb=64 x=1
	same "$(grtrace config) $(stat_of offered) $(stat_of state)" "buffer_kb=4096 3 stopped"
}

test_report_reads_a_started_session_without_using_it_up() {
	grtrace start
	grtrace-sim --count 5
	has $DEBUGFS/status 'adapters=drm_sched'
	run 0 grtrace report
	has err "session begun by 'grtrace start'"
	has out '5 jobs'
	grtrace-sim --count 2
	run 0 grtrace stop
	has err 'written=21 lost=0'
	run 0 grtrace report
	has out '7 jobs'
}

test_joined_raw_copies_give_the_same_jobs_as_their_directory() {
	grtrace start
	taskset 1 grtrace-sim --count 20 --length 100us
	sleep 1.2
	taskset 2 grtrace-sim --count 20 --length 100us
	taskset 1 grtrace-sim --count 20 --length 100us
	grtrace stop
	jobs_of $DEBUGFS/snapshot
	same "$(count jobs.csv 'c["label"] !~ /incomplete/')" 60
	cat $DEBUGFS/events* | grtrace report -i - --format csv | cmp - jobs.csv
}

test_an_overflow_is_counted_exactly_and_makes_no_job_stuck() {
	grtrace config buffer_kb=32
	grtrace start
	grtrace-sim --count 1000 --length 10us --depth 16
	sleep 2.5
	grtrace stop
	same "$(stat_of offered)" 3000
	within "$(stat_of lost)" 1000 2999
	same $(($(stat_of written) + $(stat_of lost))) 3000
	same "$(stat_of reserve_fail)" "$(stat_of lost)"

	grtrace report --hist result --format csv >result.csv
	same "$(cells result.csv count)" "$(stat_of written) $(stat_of lost) 0 0"
	run 0 grtrace report
	has out 'Warning: [0-9,]+ of 3,000 events .* were lost'
	lacks out '^stuck|Stuck'
}

test_jobs_after_an_overflow_are_whole_again() {
	grtrace config buffer_kb=32
	grtrace start
	grtrace-sim --count 600 --length 10us --depth 16
	mkdir raw
	cp $DEBUGFS/events* raw
	grtrace-sim --name later --ring copy --count 10
	grtrace stop
	cat $DEBUGFS/events0 >>raw/events0
	cat $DEBUGFS/events1 >>raw/events1
	jobs_of raw
	within "$(count jobs.csv 'c["label"] ~ /incomplete/')" 1 600
	same "$(count jobs.csv 'c["comm"] == "later" && c["label"] !~ /incomplete/')" 10
}

test_starting_on_a_busy_gpu_leaves_no_job_without_its_end() {
	local round

	grtrace-sim --count 1000000 --length 10us --depth 4 &
	for round in 1 2 3 4 5; do
		echo start >$DEBUGFS/control
		eventually grep -q '^written=[0-9][0-9][0-9]' $DEBUGFS/stats
		echo stop >$DEBUGFS/control
		jobs_of $DEBUGFS/snapshot
		echo "round $round"
		same "$(count jobs.csv 'NR < 20 && c["complete_ts"] == "NA"')" 0
	done
	kill $!
	wait $! || true
}

test_the_driver_may_come_and_go_while_tracing() {
	rmmod grtrace_sim gpu_sched
	grtrace start
	same "$(stat_of adapters)" ""
	load grtrace_sim
	grtrace-sim --count 3
	rmmod grtrace_sim gpu_sched
	same "$(stat_of adapters)" ""
	load grtrace_sim
	grtrace-sim --count 4 --ring video
	grtrace stop
	grtrace report --per-ring --format csv >rings.csv
	same "$(count rings.csv 'c["ring"] c["jobs"] ~ /^(gfx3|video4)$/')" 2
}

test_the_tracer_may_be_unloaded_while_it_traces() {
	local client

	grtrace start
	grtrace-sim --count 1000000 --length 20us --depth 32 &
	client=$!
	eventually grep -q '^written=[0-9][0-9][0-9]' $DEBUGFS/stats
	if rmmod grtrace 2>err <$DEBUGFS/events0; then
		fail "it was unloaded under an open file"
	fi
	rmmod grtrace
	kill $client
	wait $client || true
	[ ! -e $DEBUGFS ]
}

test_the_virtual_gpu_unloads_with_a_killed_client_s_jobs_left() {
	grtrace start
	grtrace-sim --count 8 --depth 8 --length 30s --after copy &
	eventually grep -q '^written=[2-9][0-9]' $DEBUGFS/stats
	kill -9 $!
	wait $! || true
	eventually rmmod grtrace_sim
	load grtrace_sim
}

test_a_job_across_a_suspend_is_incomplete() {
	echo freezer >/sys/power/pm_test
	echo 1 >/sys/module/suspend/parameters/pm_test_delay
	grtrace start
	emit commit 1 1 0 1
	emit submit 1 1 0 1
	echo freeze >/sys/power/state
	emit complete 1 1 0 1
	grtrace stop
	run 0 grtrace report --jobs
	has out 'incomplete .* was suspended'
}

test_other_users_can_read_nothing() {
	three_emits
	chmod 755 /sys/kernel/debug
	run 2 as_nobody grep -r . $DEBUGFS
	refuses 1 'no permission.*sudo' as_nobody grtrace start
	chmod 700 /sys/kernel/debug
}

load grtrace
load grtrace_sim
run_tests
