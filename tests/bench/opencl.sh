#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What recording adds to an OpenCL job, beside the same program with only
# profiling switched on. Runs alternate, and each figure is the median of its runs.
#
#   opencl.sh BUILD-DIRECTORY
set -euo pipefail

RUNS=${RUNS:-15}
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"
program=$build/tests/workloads/cl-cases

# compare NAME JOBS BYTES
compare() {
	local run column

	rm -f "$work"/{alone,traced}
	for ((run = 0; run < RUNS; run++)); do
		"$program" time "$2" "$3" >>"$work/alone"
		"$build/grtrace" record --source opencl -o "$work/data" -- "$program" time "$2" "$3" \
			>>"$work/traced" 2>"$work/err"
		grep -q "recorded $(($2 + 1)) jobs .* no events lost" "$work/err" || ! cat "$work/err"
	done
	for column in 1:wall 2:CPU; do
		awk -v name="$1, ${column#*:} time" -v a="$(median alone "${column%:*}")" \
			-v b="$(median traced "${column%:*}")" 'BEGIN {
			printf "%-28s %10.2f %10.2f %+9.2f %+7.1f%%\n", name, a, b, b - a, 100 * (b / a - 1)
		}'
	done
}

printf '%-28s %10s %10s %9s\n' "US A JOB" PROFILING RECORDED ADDED
compare "empty jobs" 20000 64
# Sized by a trial, so that a job takes about 100 us on this machine.
bytes=$("$program" time 500 1000000 | awk '{ printf "%d", 1000000 * 100 / $1 }')
compare "100 us jobs" 3000 "$bytes"
echo "Target: at most 2 us added, or 5% on jobs of 100 us."
