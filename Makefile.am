ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(top_srcdir) -I$(top_srcdir)/include -D_GNU_SOURCE \
	-DCL_TARGET_OPENCL_VERSION=300 -DCL_USE_DEPRECATED_OPENCL_1_0_APIS \
	-DCL_USE_DEPRECATED_OPENCL_1_1_APIS -DCL_USE_DEPRECATED_OPENCL_1_2_APIS \
	-DCL_USE_DEPRECATED_OPENCL_2_2_APIS
AM_CFLAGS = -std=c11 -Wall -Wextra -Werror -pthread -fno-semantic-interposition -fno-plt \
	$(SANITIZER_CFLAGS) $(CMOCKA_CFLAGS)
AM_DISTCHECK_CONFIGURE_FLAGS = --with-mpi=$(MPI_NAME)

bin_PROGRAMS =
pkglibexec_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
TESTS =
EXTRA_DIST = CHANGELOG.md LICENSE README.md docs scripts
CLEANFILES =

include base/Makefile.inc
include remote/Makefile.inc
include intercept/Makefile.inc
include tools/Makefile.inc
include examples/Makefile.inc
include bench/Makefile.inc
include tests/Makefile.inc

# The ways into the library. The loader's names and the .icd file go in folders of clspan's own,
# where no program looks unless it is told to.
pkginclude_HEADERS = include/clspan/ext.h
pkgconfig_DATA = clspan.pc
vendorsdir = $(pkgdatadir)/vendors
vendors_DATA = clspan.icd
EXTRA_DIST += clspan.pc.in
CLEANFILES += clspan.pc clspan.icd

clspan.pc: clspan.pc.in Makefile
	$(AM_V_GEN)$(SED) -e 's|[@]libdir@|$(libdir)|' -e 's|[@]includedir@|$(includedir)|' \
		-e 's|[@]VERSION@|$(VERSION)|' $(srcdir)/clspan.pc.in >$@

clspan.icd: Makefile
	$(AM_V_GEN)echo '$(libdir)/$(SONAME)' >$@

# All are links to the one file, so the dynamic linker maps it once whichever names a process
# uses. The soname is among them because a program linked against libOpenCL.so here asks for that.
SONAME = libclspan.so.0
LOADER_LINKS = libOpenCL.so libOpenCL.so.1 $(SONAME)

install-exec-hook:
	$(MKDIR_P) '$(DESTDIR)$(pkglibdir)'
	cd '$(DESTDIR)$(pkglibdir)' && rm -f $(LOADER_LINKS) && \
		for link in $(LOADER_LINKS); do $(LN_S) ../$(SONAME) $$link || exit; done

uninstall-hook:
	for link in $(LOADER_LINKS); do rm -f '$(DESTDIR)$(pkglibdir)'/$$link; done
	for folder in '$(pkglibdir)' '$(pkglibexecdir)' '$(pkgincludedir)' '$(vendorsdir)' \
		'$(pkgdatadir)'; do rmdir "$(DESTDIR)$$folder" 2>/dev/null || :; done

# One set of flags that suits every C file, for scripts/lint.
print-lint-flags: all
	@echo $(DEFS) $(DEFAULT_INCLUDES) $(libbase_la_CPPFLAGS) $(MPI_CFLAGS) \
		$(AM_CFLAGS)

.PHONY: print-lint-flags
