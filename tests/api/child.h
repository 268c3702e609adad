/* Running this same program again, as a child with a role. For the thread that runs the test. */
#ifndef CLSPAN_TESTS_API_CHILD_H
#define CLSPAN_TESTS_API_CHILD_H

#include <sys/types.h>

#include "tests/api/fixture.h"

/* Runs `program role argument`, which must exit with 0, and returns its kept output. A native
 * child has none of clspan's ways in. */
char *child_output(const char *role, const char *argument, bool native, size_t *size);
void assert_exits_cleanly(pid_t child);

#endif
