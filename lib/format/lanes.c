// SPDX-License-Identifier: LGPL-2.1-or-later
#include "format/lanes.h"

static const struct grtrace_record *head_of(const struct lane *lane)
{
	return (const struct grtrace_record *)lane->pos;
}

/* An empty lane sorts last. */
static bool is_before(const struct lane *a, const struct lane *b)
{
	if (a->pos == a->end || b->pos == b->end)
		return a->pos != a->end;
	if (head_of(a)->ts != head_of(b)->ts)
		return head_of(a)->ts < head_of(b)->ts;
	return head_of(a)->gseq < head_of(b)->gseq;
}

static void sift_down(struct lane **heap, size_t count, size_t i)
{
	struct lane *lane = heap[i];

	for (size_t child; (child = 2 * i + 1) < count; i = child) {
		if (child + 1 < count && is_before(heap[child + 1], heap[child]))
			child++;
		if (!is_before(heap[child], lane))
			break;
		heap[i] = heap[child];
	}
	heap[i] = lane;
}

int lanes_merge(struct lane **lanes, size_t count, u64 until, const struct grtrace_record **out,
		int max)
{
	int taken = 0;

	for (size_t i = count / 2; i--;)
		sift_down(lanes, count, i);

	while (count && taken < max) {
		struct lane *lane = lanes[0];

		if (lane->pos == lane->end || head_of(lane)->ts > until)
			break;
		out[taken++] = head_of(lane);
		lane->pos += head_of(lane)->size;
		if (lane->pos == lane->end && lane->needs_refill)
			break;
		sift_down(lanes, count, 0);
	}
	return taken;
}
