// SPDX-License-Identifier: GPL-2.0
/* A driver that reports every stage of one job through the exported API as it loads. */
#include <linux/delay.h>
#include <linux/module.h>

#include "grtrace.h"

#define CTX 7
#define SEQNO 42

static const struct grtrace_ring ring = {
	.name = "api",
	.engine = GRTRACE_ENGINE_COMPUTE,
	.kind = GRTRACE_RING_ENGINE,
	.stages = GRTRACE_STAGE_BIT(GRTRACE_COMPLETE + 1) - 1,
};

static int __init api_test_init(void)
{
	ktime_t submitted;
	unsigned long flags;

	grtrace_commit(&ring, CTX, SEQNO);
	grtrace_submit(&ring, CTX, SEQNO);
	submitted = ktime_get();

	grtrace_sync_wait_enter(&ring, CTX, SEQNO);
	grtrace_ctx_switch(&ring, CTX, CTX + 1, true);
	grtrace_ctx_switch(&ring, CTX, CTX + 1, true);
	grtrace_sync_wait_exit(&ring, CTX, SEQNO);
	msleep(20);

	/* As a driver would from its interrupt, with the hardware's own times. */
	local_irq_save(flags);
	grtrace_irq(&ring, CTX, SEQNO);
	grtrace_start(&ring, CTX, SEQNO, ktime_add_ms(submitted, 10));
	grtrace_end(&ring, CTX, SEQNO, ktime_add_ms(submitted, 13));
	grtrace_error(&ring, CTX, SEQNO, GRTRACE_ERROR_RESET, -ECANCELED);
	grtrace_complete(&ring, CTX, SEQNO);
	local_irq_restore(flags);
	return 0;
}

static void __exit api_test_exit(void)
{
}

module_init(api_test_init);
module_exit(api_test_exit);

MODULE_DESCRIPTION("Exercises the API of grtrace");
MODULE_LICENSE("GPL");
