# Tests run against an installed tree, moved away from its prefix as a user might move it. Only
# the two files that hold absolute paths are rewritten.
STAGE = $(abs_top_builddir)/staged

check-stage: all
	$(AM_V_GEN)rm -rf '$(STAGE)' '$(STAGE).root'
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) install DESTDIR='$(STAGE).root' >'$(STAGE).log' 2>&1 || \
		{ cat '$(STAGE).log'; exit 1; }
	$(AM_V_at)$(SED) -i 's|$(prefix)|$(STAGE)|' '$(STAGE).root$(vendorsdir)/clspan.icd' \
		'$(STAGE).root$(pkgconfigdir)/clspan.pc'
	$(AM_V_at)mv '$(STAGE).root$(prefix)' '$(STAGE)' && rm -rf '$(STAGE).root' '$(STAGE).log'

clean-local:
	rm -rf '$(STAGE)' '$(STAGE).root' '$(STAGE).log'

# Naming a target through a variable adds to Automake's rule, which would else be replaced.
BUILDS_TESTS = check-am
RUNS_TESTS = check-TESTS recheck
$(BUILDS_TESTS): check-cmocka
$(RUNS_TESTS): check-stage

check-cmocka:
if !HAVE_CMOCKA
	@echo 'The tests need CMocka: run scripts/deps --test, or set CMOCKA_CFLAGS and' \
		'CMOCKA_LIBS, and configure again.' >&2; exit 1
endif

.PHONY: check-stage check-cmocka

# A preloaded libclspan comes before the sanitizer's runtime, but replaces none of its functions.
AM_TESTS_ENVIRONMENT = \
	export CLSPAN_STAGE='$(STAGE)' PATH='$(STAGE)/bin':"$$PATH" \
		top_srcdir='$(abs_top_srcdir)' top_builddir='$(abs_top_builddir)' \
		CC='$(CC)' MPI_NAME='$(MPI_NAME)' MPIEXEC='$(MPIEXEC)' SANITIZER='$(SANITIZER)' \
		ASAN_OPTIONS="verify_asan_link_order=0:$$ASAN_OPTIONS" \
		LSAN_OPTIONS="suppressions=$(abs_top_srcdir)/tests/leaks.supp:print_suppressions=0:$$LSAN_OPTIONS";
EXTRA_DIST += tests/leaks.supp

include tests/unit/Makefile.inc
include tests/api/Makefile.inc
include tests/hosts/Makefile.inc
include tests/launch/Makefile.inc
include tests/source/Makefile.inc
include tests/fuzz/Makefile.inc
include tests/programs/Makefile.inc
include tests/bench/Makefile.inc
include tests/faults/Makefile.inc
