bin_PROGRAMS += clspan
clspan_SOURCES = \
	tools/clspan.c \
	tools/command.h \
	tools/devices.c \
	tools/options.c tools/options.h \
	tools/run.c
clspan_LDADD = libbase.la
