/* What the tests of bundles and facts share: scratch folders and the machine's first OpenCL
 * device. One thread. A failure fails the present test. */
#ifndef CLSPAN_TESTS_SOURCE_FIXTURE_H
#define CLSPAN_TESTS_SOURCE_FIXTURE_H

#include "base/util.h"
#include "intercept/source/facts.h"
#include "tests/unit/unit.h"

/* Runs a group of tests in a scratch folder, which also takes the driver's cache. */
int fixture_open(void **state);
int fixture_close(void **state);

/* Makes a new, empty working directory, and removes the last one. Gives its path. */
const char *enter_new_folder(void);
/* Makes the folders on the way too. */
void write_file(const char *path, const char *text);
/* A string that borrows `text`. */
struct bytes bytes_of(const char *text);

/* Of the working directory; it must succeed. */
struct source_bundle bundle_of(const char *source, const char *options);
bool only_reads(const char *source, const char *options, const char *kernel, const char *argument);

bool driver_is_oclgrind(void);
/* Builds the source, and runs one work-item of its kernel `k` on `values`. With `embedded` headers
 * it compiles and links. False, with the build log, if that fails. */
bool driver_run(const char *source, const char *options, const struct source_file *embedded,
                size_t embedded_count, int *values, size_t count, struct bytes *log);

/* Runs `test` on each row of a table whose rows start with their names, a row's address being
 * `*state`. */
#define RUN_TABLE(table, test) run_table(#table, table, COUNT_OF(table), sizeof(*(table)), test)
int run_table(const char *name, const void *rows, size_t count, size_t row_size,
              CMUnitTestFunction test);

#endif
