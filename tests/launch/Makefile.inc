check_PROGRAMS += tests/launch/echo tests/launch/program

tests_launch_echo_SOURCES = tests/launch/echo.c tests/launch/echo.h
tests_launch_echo_LDADD = libmesh.la libbase.la

tests_launch_program_SOURCES = tests/launch/client.c tests/launch/client.h tests/launch/program.c
tests_launch_program_LDADD = libjob.la libbase.la

launch_tests = tests/launch/cluster.py tests/launch/faults.py tests/launch/frames.py \
	tests/launch/lifetime.py
TESTS += $(launch_tests)
EXTRA_DIST += $(launch_tests) tests/launch/harness.py
