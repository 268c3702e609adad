fuzz_targets = \
	tests/fuzz/binary \
	tests/fuzz/message \
	tests/fuzz/source
check_PROGRAMS += $(fuzz_targets)
TESTS += $(fuzz_targets)
EXTRA_DIST += tests/fuzz/run

# An archive, so that its main() is left out when libFuzzer brings one.
check_LTLIBRARIES += libfuzzdriver.la
libfuzzdriver_la_SOURCES = tests/fuzz/driver.c tests/fuzz/fuzz.h

tests_fuzz_binary_LDADD = libfuzzdriver.la libbinary.la libprotocol.la libbase.la
tests_fuzz_message_LDADD = libfuzzdriver.la libprotocol.la libbase.la
tests_fuzz_source_LDADD = libfuzzdriver.la libsource.la libbase.la
