#include "tools/bench/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TITLE_WIDTH 26
#define CELL_WIDTH 15

static const struct ratio {
    enum column_id over, under;
} ratios[] = {
    {COLUMN_IN_PROCESS, COLUMN_NATIVE},
    {COLUMN_WORKER, COLUMN_NATIVE},
    {COLUMN_WORKER, COLUMN_FLOOR},
    {COLUMN_WORKER, COLUMN_PEER},
};

static int compare_figures(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;

    return (left > right) - (left < right);
}

static double median(struct samples samples)
{
    qsort(samples.figures, samples.count, sizeof(double), compare_figures);
    return (samples.figures[(samples.count - 1) / 2] + samples.figures[samples.count / 2]) / 2;
}

/* The median distance from the median. */
static double deviation(struct samples samples)
{
    double middle = median(samples);

    for (unsigned i = 0; i < samples.count; i++)
        samples.figures[i] = fabs(samples.figures[i] - middle);
    return median(samples);
}

static bool is_shown(const struct column *column)
{
    return column->state == COLUMN_READY;
}

static bool has_row(const struct column *column, enum row_id row)
{
    return is_shown(column) && column->samples[row].count;
}

static bool has_ratio(const struct column *columns, const struct ratio *ratio, enum row_id row)
{
    return has_row(&columns[ratio->over], row) && has_row(&columns[ratio->under], row);
}

/* At least three digits, and never an exponent. */
static int decimals(double value)
{
    int count = 0;

    for (double limit = 100; value < limit && count < 6; count++)
        limit /= 10;
    return count;
}

static void print_title(enum row_id row)
{
    int used = printf("%s (%s)", rows[row].title, rows[row].unit->name);

    printf("%*s", MAX(TITLE_WIDTH - used, 0), "");
}

static void print_figure(const struct column *column, enum row_id row)
{
    char cell[64] = "-";

    if (has_row(column, row)) {
        const struct samples *samples = &column->samples[row];
        double figure = median(*samples);

        (void)snprintf(cell, sizeof(cell), "%.*f ~%.0f%%", decimals(figure), figure,
                       100 * deviation(*samples) / figure);
    }
    printf(" %*s", CELL_WIDTH, cell);
}

static void print_figures(const struct column *columns)
{
    printf("\n%-*s", TITLE_WIDTH, "Median ~deviation");
    for (enum column_id id = 0; id < COLUMN_COUNT; id++)
        if (is_shown(&columns[id]))
            printf(" %*s", CELL_WIDTH, columns[id].name);
    printf("\n");
    for (enum row_id row = 0; row < ROW_COUNT; row++) {
        bool timed = false;

        for (enum column_id id = 0; id < COLUMN_COUNT; id++)
            timed |= has_row(&columns[id], row);
        if (!timed)
            continue;
        print_title(row);
        for (enum column_id id = 0; id < COLUMN_COUNT; id++)
            if (is_shown(&columns[id]))
                print_figure(&columns[id], row);
        printf("\n");
    }
}

static void print_ratio(const struct column *columns, const struct ratio *ratio, enum row_id row)
{
    if (!has_ratio(columns, ratio, row)) {
        printf(" %*s", CELL_WIDTH, "-");
        return;
    }
    double value =
        median(columns[ratio->over].samples[row]) / median(columns[ratio->under].samples[row]);
    printf(" %*.*f", CELL_WIDTH, decimals(value), value);
}

static void print_ratios(const struct column *columns)
{
    const struct ratio *shown[COUNT_OF(ratios)];
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(ratios); i++)
        if (is_shown(&columns[ratios[i].over]) && is_shown(&columns[ratios[i].under]))
            shown[count++] = &ratios[i];
    if (!count)
        return;
    printf("\n%-*s", TITLE_WIDTH, "Ratio of");
    for (size_t i = 0; i < count; i++)
        printf(" %*s", CELL_WIDTH, columns[shown[i]->over].name);
    printf("\n%-*s", TITLE_WIDTH, "to");
    for (size_t i = 0; i < count; i++)
        printf(" %*s", CELL_WIDTH, columns[shown[i]->under].name);
    printf("\n");
    for (enum row_id row = 0; row < ROW_COUNT; row++) {
        bool compared = false;

        for (size_t i = 0; i < count; i++)
            compared |= has_ratio(columns, shown[i], row);
        if (!compared)
            continue;
        print_title(row);
        for (size_t i = 0; i < count; i++)
            print_ratio(columns, shown[i], row);
        printf("\n");
    }
}

void report_print(const struct column columns[COLUMN_COUNT])
{
    for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
        if (columns[id].state == COLUMN_NO_DEVICE)
            printf("%s is left out: it has no device of that name.\n", columns[id].name);
        else if (columns[id].state == COLUMN_FAILED)
            printf("%s is left out: it failed.\n", columns[id].name);
        else if (columns[id].restarts)
            printf("%s crashed in %u of its trials, which are left out.\n", columns[id].name,
                   columns[id].restarts);
    }
    print_figures(columns);
    print_ratios(columns);
}
