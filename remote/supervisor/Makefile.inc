pkglibexec_PROGRAMS += clspan-supervisor
clspan_supervisor_SOURCES = \
	remote/supervisor/command.c remote/supervisor/command.h \
	remote/supervisor/environment.c remote/supervisor/environment.h \
	remote/supervisor/launcher.c remote/supervisor/launcher.h \
	remote/supervisor/main.c \
	remote/supervisor/plan.h \
	remote/supervisor/verdict.c remote/supervisor/verdict.h
clspan_supervisor_LDADD = libjob.la libwatch.la libbase.la
