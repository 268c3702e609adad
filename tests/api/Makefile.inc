# Plain OpenCL programs, linked with the system's loader: tests/api/run runs the same binaries
# natively and under clspan.
check_LTLIBRARIES += tests/api/libfixture.la
tests_api_libfixture_la_SOURCES = \
	tests/api/check.c tests/api/check.h \
	tests/api/child.c tests/api/child.h \
	tests/api/fixture.c tests/api/fixture.h \
	tests/api/picture.c tests/api/picture.h \
	tests/api/work.c tests/api/work.h
API_LIBS = tests/api/libfixture.la $(CMOCKA_LIBS) -lOpenCL

check_PROGRAMS += tests/api/binaries
tests_api_binaries_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/buffers
tests_api_buffers_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/callbacks
tests_api_callbacks_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/counters
tests_api_counters_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/events
tests_api_events_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/images
tests_api_images_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/invalid_handles
tests_api_invalid_handles_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/invalid_memory
tests_api_invalid_memory_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/invalid_work
tests_api_invalid_work_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/kernels
tests_api_kernels_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/maps
tests_api_maps_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/mixed
tests_api_mixed_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/native
tests_api_native_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/platform
tests_api_platform_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/process
tests_api_process_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/profiling
tests_api_profiling_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/programs
tests_api_programs_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/random
tests_api_random_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/samplers
tests_api_samplers_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/sharing
tests_api_sharing_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/strain
tests_api_strain_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/svm
tests_api_svm_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/threads
tests_api_threads_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/transfers
tests_api_transfers_LDADD = $(API_LIBS)
tests_api_random_SOURCES = tests/api/random.c tests/api/random_objects.c \
	tests/api/random_plan.c tests/api/random_plan.h tests/api/random_play.c

# Automake passes a test no arguments, so each mode gets a script of one line.
API_MODES = tests/api/run-worker tests/api/run-local tests/api/run-cluster tests/api/run-plain \
	tests/api/run-mixed
TESTS += $(API_MODES)
CLEANFILES += $(API_MODES)
EXTRA_DIST += tests/api/run

$(API_MODES): Makefile
	$(AM_V_GEN)$(MKDIR_P) tests/api && name=$@ && \
		printf '#!/bin/sh\nexec "$$top_srcdir/tests/api/run" "$$top_builddir/tests/api" %s\n' \
			"$${name##*-}" >$@ && chmod +x $@
