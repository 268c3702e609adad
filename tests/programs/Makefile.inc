# The slow ones first, so that a parallel run ends evenly.
program_tests = \
	tests/programs/clblast.tap \
	tests/programs/hashcat.tap \
	tests/programs/piglit.tap \
	tests/programs/pyopencl.tap \
	tests/programs/opencv.tap \
	tests/programs/ffmpeg.tap \
	tests/programs/clpeak.tap \
	tests/programs/clinfo.tap \
	tests/programs/examples.tap \
	tests/programs/process.tap \
	tests/programs/ways.tap \
	tests/programs/command.tap
TESTS += $(program_tests)
EXTRA_DIST += $(program_tests) \
	tests/programs/common.sh \
	tests/programs/opencv_filters.py \
	tests/programs/pyopencl_arrays.py

TEST_EXTENSIONS = .tap
TAP_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh

check_PROGRAMS += tests/programs/probe tests/programs/ranks
tests_programs_probe_SOURCES = tests/programs/probe.c tests/programs/square.h
tests_programs_probe_LDADD = examples/libcommon.la
tests_programs_ranks_CFLAGS = $(AM_CFLAGS) $(MPI_CFLAGS)
tests_programs_ranks_LDADD = examples/libcommon.la $(MPI_LIBS)
