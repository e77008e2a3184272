// SPDX-License-Identifier: GPL-2.0
#include "capture/fdinfo.h"
#include "helpers.h"

static void regions_add_up_in_their_units(void **state)
{
	s64 client;

	assert_int_equal(fdinfo_parse("pos:\t0\ndrm-driver:\tdemo\ndrm-client-id:\t7\n"
				      "drm-total-cycles-gfx:\t99\n"
				      "drm-total-vram:\t2 MiB\ndrm-resident-vram:\t2 MiB\n"
				      "drm-total-gtt:\t8 KiB\ndrm-resident-gtt:\t8 KiB\n",
				      &client),
			 (2 << 20) + (8 << 10));
	assert_int_equal(client, 7);
}

static void memory_that_no_driver_gives_is_unknown(void **state)
{
	s64 client;

	assert_int_equal(fdinfo_parse("drm-driver:\tdemo\ndrm-client-id:\t7\n", &client), NA);
	assert_int_equal(fdinfo_parse("pos:\t0\nflags:\t02\n", &client), NA);
	assert_int_equal(client, NA);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(regions_add_up_in_their_units),
		cmocka_unit_test(memory_that_no_driver_gives_is_unknown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
