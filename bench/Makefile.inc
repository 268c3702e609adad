noinst_LTLIBRARIES += librows.la libbench.la
librows_la_SOURCES = bench/rows.c bench/rows.h
libbench_la_SOURCES = \
	bench/device.c bench/device.h \
	bench/trial.c bench/trial.h \
	bench/work.c bench/work.h
libbench_la_LIBADD = librows.la libbase.la -lOpenCL

pkglibexec_PROGRAMS += clspan-measure clspan-floor
clspan_measure_SOURCES = bench/measure.c
clspan_measure_LDADD = libbench.la

clspan_floor_SOURCES = \
	bench/floor/client.c \
	bench/floor/floor.h \
	bench/floor/main.c \
	bench/floor/server.c
clspan_floor_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
clspan_floor_LDADD = libbench.la $(MPI_LIBS)

# The bench subcommand starts the floor with the code that starts clspan's own job.
clspan_SOURCES += \
	tools/bench/column.c tools/bench/column.h \
	tools/bench/main.c \
	tools/bench/report.c tools/bench/report.h \
	tools/bench/start.c tools/bench/start.h \
	remote/supervisor/command.c \
	remote/supervisor/environment.c
clspan_LDADD += librows.la libwatch.la libbase.la

EXTRA_DIST += bench/pocl-remote docs/performance.md
