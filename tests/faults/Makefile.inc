check_PROGRAMS += tests/faults/program
tests_faults_program_SOURCES = tests/faults/loss.c tests/faults/patience.c \
	tests/faults/pressure.c tests/faults/program.c tests/faults/rig.c tests/faults/rig.h \
	tests/faults/soak.c
tests_faults_program_LDADD = libbase.la $(API_LIBS)

faults_tests = tests/faults/endings.py tests/faults/losses.py tests/faults/pressure.py \
	tests/faults/user.py
TESTS += $(faults_tests)
EXTRA_DIST += $(faults_tests) tests/faults/common.py
