noinst_LTLIBRARIES += libsource.la
libsource_la_SOURCES = \
	intercept/source/bundle.c intercept/source/bundle.h \
	intercept/source/choices.h \
	intercept/source/code.c intercept/source/code.h \
	intercept/source/condition.c intercept/source/condition.h \
	intercept/source/disk.c intercept/source/disk.h \
	intercept/source/facts.c intercept/source/facts.h \
	intercept/source/headers.c intercept/source/headers.h \
	intercept/source/key.h \
	intercept/source/lexer.c intercept/source/lexer.h \
	intercept/source/macro.c intercept/source/macro.h \
	intercept/source/names.c intercept/source/names.h \
	intercept/source/options.c intercept/source/options.h \
	intercept/source/pool.c intercept/source/pool.h \
	intercept/source/preprocessor.c intercept/source/preprocessor.h \
	intercept/source/resolve.c intercept/source/resolve.h \
	intercept/source/scan.c intercept/source/scan.h \
	intercept/source/unit.c intercept/source/unit.h \
	intercept/source/uses.c intercept/source/uses.h \
	intercept/source/words.c intercept/source/words.h
EXTRA_DIST += docs/programs.md
