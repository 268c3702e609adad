#include "bench/rows.h"

#include <string.h>

#include "base/log.h"

static double microseconds_each(double operations, double seconds)
{
    return seconds * 1e6 / operations;
}

static double billions_a_second(double amount, double seconds)
{
    return amount / seconds / 1e9;
}

static const struct unit MICROSECONDS_EACH = {"us", microseconds_each};
static const struct unit GIGABYTES_A_SECOND = {"GB/s", billions_a_second};

const struct row rows[ROW_COUNT] = {
#define X(id, name, title, unit, amount) {name, title, &(unit), amount},
    ROWS(X)
#undef X
};

enum row_id row_find(const char *name, size_t length)
{
    for (enum row_id id = 0; id < ROW_COUNT; id++)
        if (strlen(rows[id].name) == length && !strncmp(rows[id].name, name, length))
            return id;
#define X(id, name, ...) " " name
    log_message("bench: there is no row '%.*s'; the rows are:" ROWS(X), (int)length, name);
#undef X
    return ROW_COUNT;
}
