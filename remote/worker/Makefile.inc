pkglibexec_PROGRAMS += clspan-worker
clspan_worker_SOURCES = \
	remote/worker/main.c \
	remote/worker/outbox.c remote/worker/outbox.h \
	remote/worker/output.c remote/worker/output.h
clspan_worker_LDADD = libexecutor.la libprotocol.la libmesh.la libbase.la
