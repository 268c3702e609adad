noinst_LTLIBRARIES += examples/libcommon.la
examples_libcommon_la_SOURCES = examples/common.c examples/common.h
examples_libcommon_la_LIBADD = -lOpenCL

noinst_PROGRAMS += examples/blur examples/primes examples/stencil
examples_blur_LDADD = examples/libcommon.la -lm
examples_primes_LDADD = examples/libcommon.la
examples_stencil_LDADD = examples/libcommon.la -lm

EXTRA_DIST += examples/nbody.py
