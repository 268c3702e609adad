noinst_LTLIBRARIES += libbench.la
libbench_la_SOURCES = \
	bench/device.c bench/device.h \
	bench/rows.c bench/rows.h \
	bench/trial.c bench/trial.h \
	bench/work.c bench/work.h
libbench_la_LIBADD = libbase.la -lOpenCL

pkglibexec_PROGRAMS += clspan-measure clspan-floor
clspan_measure_SOURCES = bench/measure.c
clspan_measure_LDADD = libbench.la

clspan_floor_SOURCES = \
	bench/floor/client.c \
	bench/floor/floor.h \
	bench/floor/main.c \
	bench/floor/server.c
clspan_floor_CFLAGS = $(AM_CFLAGS) $(MPI_CFLAGS)
clspan_floor_LDADD = libbench.la $(MPI_LIBS)
