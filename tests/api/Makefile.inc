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
check_PROGRAMS += tests/api/events
tests_api_events_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/images
tests_api_images_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/kernels
tests_api_kernels_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/maps
tests_api_maps_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/platform
tests_api_platform_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/process
tests_api_process_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/profiling
tests_api_profiling_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/programs
tests_api_programs_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/samplers
tests_api_samplers_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/svm
tests_api_svm_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/threads
tests_api_threads_LDADD = $(API_LIBS)
check_PROGRAMS += tests/api/transfers
tests_api_transfers_LDADD = $(API_LIBS)

EXTRA_DIST += tests/api/run
