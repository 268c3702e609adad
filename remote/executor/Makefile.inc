noinst_LTLIBRARIES += libexecutor.la
libexecutor_la_SOURCES = \
	remote/executor/build.c remote/executor/build.h \
	remote/executor/checkpoint.c \
	remote/executor/commands.c \
	remote/executor/devices.c \
	remote/executor/drivers.c remote/executor/drivers.h \
	remote/executor/executor.c remote/executor/executor.h \
	remote/executor/mirror.c remote/executor/mirror.h \
	remote/executor/objects.c remote/executor/objects.h \
	remote/executor/query.c \
	remote/executor/signature.c \
	remote/executor/staging.c remote/executor/staging.h \
	remote/executor/state.h \
	remote/executor/stream.c remote/executor/stream.h \
	remote/executor/task.c remote/executor/task.h \
	remote/executor/transfer.c \
	remote/executor/views.c remote/executor/views.h
