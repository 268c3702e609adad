bench_tests = \
	tests/bench/every-column-runs.sh \
	tests/bench/failures-are-reported.sh \
	tests/bench/floor-follows-the-device.sh \
	tests/bench/peer-is-a-column.sh \
	tests/bench/tcp-crosses-loopback.sh \
	tests/bench/wrong-results-are-caught.sh
TESTS += $(bench_tests)
EXTRA_DIST += $(bench_tests) tests/bench/common.sh

# It is preloaded into launchers too, so it goes without a sanitizer.
check_LTLIBRARIES += tests/bench/faulty.la
tests_bench_faulty_la_SOURCES = tests/bench/faulty.c
tests_bench_faulty_la_CFLAGS = $(AM_CFLAGS) -fno-sanitize=all
tests_bench_faulty_la_LDFLAGS = -module -avoid-version -rpath /nowhere
