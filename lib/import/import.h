/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The formats of other tools. */
#ifndef GRTRACE_IMPORT_IMPORT_H
#define GRTRACE_IMPORT_IMPORT_H

#include "format/reader.h"

extern const struct file_format trace_dat_format;
extern const struct file_format trace_text_format;

#endif /* GRTRACE_IMPORT_IMPORT_H */
