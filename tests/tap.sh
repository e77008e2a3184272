# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The harness of the command-line and guest tests. A test is a function named
# test_*. It runs under "set -e" in an empty directory, and its name, with
# spaces for underscores, is its title. A file ends by calling run_tests.

SKIPPED=77

fail() {
	echo "failed: $*" >&2
	exit 1
}

skip() {
	echo "$*"
	exit $SKIPPED
}

# run STATUS COMMAND...: leaves the command's output in the files out and err.
run() {
	local status=0

	"${@:2}" >out 2>err || status=$?
	[ "$status" = "$1" ] || fail "'${*:2}' exited with $status, not $1: $(cat out err)"
}

same() {
	[ "$1" = "$2" ] || fail "got '$1', expected '$2'"
}

within() {
	if [ "$1" -lt "$2" ] || [ "$1" -gt "$3" ]; then
		fail "$1 is not within $2 to $3"
	fi
}

# has FILE PATTERN: an extended regular expression, which may span wrapped lines.
has() {
	local text

	text=$(tr -s ' \n' ' ' <"$1")
	[[ $text =~ $2 ]] || fail "$1 lacks '$2': $(cat "$1")"
}

lacks() {
	! grep -aqE -- "$2" "$1" || fail "$1 has '$2': $(cat "$1")"
}

# refuses STATUS PATTERN COMMAND...: one line on stderr, and no result.
refuses() {
	run "$1" "${@:3}"
	has err "$2"
	same "$(wc -l <err) $(wc -c <out)" "1 0"
}

# query FILE PROGRAM: awk over a CSV file with no quoted cell, where c["name"]
# is the row's cell.
query() {
	awk -F, -v OFMT=%.0f -v CONVFMT=%.0f '
		NR == 1 { split($0, names); next }
		{ for (i = 1; i <= NF; i++) c[names[i]] = $i }
		'"$2" "$1"
}

# count FILE CONDITION
count() {
	query "$1" "$2"' { n++ } END { print n + 0 }'
}

# total FILE COLUMN [CONDITION]
total() {
	query "$1" "${3:-1}"' { sum += c["'"$2"'"] } END { print sum + 0 }'
}

# cells FILE COLUMN...: those of every row, on one line.
cells() {
	local column list=

	for column in "${@:2}"; do
		list+="${list:+, }c[\"$column\"]"
	done
	query "$1" "{ print $list }" | paste -sd' '
}

# names_of TITLE: lays the words or CSV cells of the input out, as the lists of interfaces do.
names_of() {
	echo "$1"
	tr -s ', \n' ' ' | fold -s -w 90 | sed 's/^ */\t/; s/ $//'
	echo
}

# Runs after each test, passed or not; a file may replace it.
after_test() {
	:
}

run_tests() {
	local tests name dir title status number=0 failures=0

	mapfile -t tests < <(sed -n 's/^\(test_[a-zA-Z0-9_]*\)() {$/\1/p' "$0" | grep -E "${TESTS:-.}")
	echo "TAP version 13"
	echo "1..${#tests[@]}"
	for name in "${tests[@]}"; do
		dir=$(mktemp -d)
		(
			set -eEo pipefail
			trap 'echo "failed: line $LINENO: $BASH_COMMAND" >&2' ERR
			cd "$dir"
			"$name"
		) >"$dir.log" 2>&1 </dev/null
		status=$?
		after_test >>"$dir.log" 2>&1 || status=1

		title=${name#test_}
		title="$((++number)) - ${title//_/ }"
		case $status in
		0) echo "ok $title" && sed -n 's/^note: /# /p' "$dir.log" ;;
		"$SKIPPED") echo "ok $title # SKIP $(head -n 1 "$dir.log")" ;;
		*)
			echo "not ok $title"
			tail -n 40 "$dir.log" | cut -c -300 | sed 's/^/# /'
			failures=$((failures + 1))
			;;
		esac
		rm -rf "$dir" "$dir.log"
	done
	[ $failures = 0 ]
}
