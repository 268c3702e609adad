source_tests = \
	tests/source/builds \
	tests/source/bundles \
	tests/source/facts \
	tests/source/hidden-writes
check_PROGRAMS += $(source_tests)
TESTS += $(source_tests) tests/source/builds-on-oclgrind.sh
EXTRA_DIST += tests/source/builds-on-oclgrind.sh

check_LTLIBRARIES += libsourcefixture.la
libsourcefixture_la_SOURCES = tests/source/fixture.c tests/source/fixture.h
libsourcefixture_la_LIBADD = libsource.la libbase.la $(CMOCKA_LIBS) -lOpenCL

tests_source_builds_LDADD = libsourcefixture.la
tests_source_bundles_LDADD = libsourcefixture.la
tests_source_facts_LDADD = libsourcefixture.la
tests_source_hidden_writes_LDADD = libsourcefixture.la
