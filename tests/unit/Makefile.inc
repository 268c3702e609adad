unit_tests = \
	tests/unit/binary \
	tests/unit/containers \
	tests/unit/hosts \
	tests/unit/settings \
	tests/unit/spirv \
	tests/unit/text
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)
EXTRA_DIST += tests/unit/unit.h

unit_libs = libbase.la $(CMOCKA_LIBS)
tests_unit_binary_LDADD = libbinary.la libprotocol.la $(unit_libs)
tests_unit_containers_LDADD = $(unit_libs)
tests_unit_hosts_LDADD = $(unit_libs)
tests_unit_settings_LDADD = $(unit_libs)
tests_unit_spirv_LDADD = libbinary.la $(unit_libs)
tests_unit_text_LDADD = $(unit_libs)
