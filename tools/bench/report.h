/* Prints the benchmark's figures and their ratios. One thread. */
#ifndef CLSPAN_TOOLS_BENCH_REPORT_H
#define CLSPAN_TOOLS_BENCH_REPORT_H

#include "tools/bench/column.h"

/* Shows the rows that have samples, from the columns that are ready. */
void report_print(const struct column columns[COLUMN_COUNT]);

#endif
