/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The live sources. Each is a reader that also starts and stops. */
#ifndef GRTRACE_CAPTURE_CAPTURE_H
#define GRTRACE_CAPTURE_CAPTURE_H

#include "format/reader.h"

struct grtrace_reader *module_capture_open(const struct grtrace_capture_options *options,
					   struct grtrace_error *err);

#endif /* GRTRACE_CAPTURE_CAPTURE_H */
