noinst_LTLIBRARIES += libbase.la
libbase_la_SOURCES = \
	base/array.c base/array.h \
	base/bytes.c base/bytes.h \
	base/clock.c base/clock.h \
	base/hosts.c base/hosts.h \
	base/hash.h \
	base/list.h \
	base/log.c base/log.h \
	base/map.c base/map.h \
	base/packet.c base/packet.h \
	base/paths.c base/paths.h \
	base/settings.c base/settings.h \
	base/text.c base/text.h \
	base/ranges.c base/ranges.h \
	base/thread.c base/thread.h \
	base/util.h
libbase_la_CPPFLAGS = $(AM_CPPFLAGS) -DCLSPAN_BINDIR='"$(bindir)"' -DCLSPAN_LIBDIR='"$(libdir)"' \
	-DCLSPAN_PKGLIBEXECDIR='"$(pkglibexecdir)"' -DCLSPAN_PKGDATADIR='"$(pkgdatadir)"'
