include intercept/source/Makefile.inc

# The formats of programs, apart so that their tests need no OpenCL.
noinst_LTLIBRARIES += libbinary.la
libbinary_la_SOURCES = \
	intercept/program/binary.c intercept/program/binary.h \
	intercept/program/signature.c intercept/program/signature.h \
	intercept/program/spirv.c intercept/program/spirv.h

lib_LTLIBRARIES += libclspan.la
libclspan_la_SOURCES = \
	intercept/api/arguments.c \
	intercept/api/buffer.c \
	intercept/api/buffer_commands.c \
	intercept/api/build.c \
	intercept/api/context.c \
	intercept/api/device.c \
	intercept/api/dispatch.c \
	intercept/api/entry_points.def \
	intercept/api/event.c \
	intercept/api/hidden.c \
	intercept/api/image.c \
	intercept/api/image_commands.c \
	intercept/api/kernel.c \
	intercept/api/launch.c \
	intercept/api/memory.c \
	intercept/api/platform.c \
	intercept/api/program.c \
	intercept/api/queue.c \
	intercept/api/regions.c intercept/api/regions.h \
	intercept/api/sampler.c \
	intercept/api/svm.c \
	intercept/core/callback.c intercept/core/callback.h \
	intercept/core/cluster.c intercept/core/cluster.h \
	intercept/core/context.h \
	intercept/core/device.c intercept/core/device.h \
	intercept/core/features.c \
	intercept/core/handle.c intercept/core/handle.h \
	intercept/core/node.c intercept/core/node.h \
	intercept/core/runtime.c intercept/core/runtime.h \
	intercept/graph/command.c intercept/graph/command.h \
	intercept/graph/event.c intercept/graph/event.h \
	intercept/graph/horizon.c \
	intercept/graph/lane.c intercept/graph/lane.h \
	intercept/graph/queue.c intercept/graph/queue.h \
	intercept/memory/coherence.c intercept/memory/coherence.h \
	intercept/memory/formats.c intercept/memory/formats.h \
	intercept/memory/loan.c \
	intercept/memory/map.c intercept/memory/map.h \
	intercept/memory/memory.c intercept/memory/memory.h \
	intercept/memory/move.c intercept/memory/move.h \
	intercept/memory/replica.c intercept/memory/replica.h \
	intercept/memory/shipment.c intercept/memory/shipment.h \
	intercept/memory/svm.c intercept/memory/svm.h \
	intercept/program/build.c \
	intercept/program/kernel.h \
	intercept/program/program.c intercept/program/program.h
libclspan_la_LIBADD = libbinary.la libsource.la libexecutor.la libprotocol.la libjob.la libbase.la
# Under an ICD loader the same names are the loader's, so clspan's own calls must bind to its own
# functions. Its threads and its drivers outlive any dlclose.
libclspan_la_LDFLAGS = -no-undefined -Wl,--version-script=libclspan.map -Wl,-Bsymbolic \
	-Wl,-z,nodelete
EXTRA_libclspan_la_DEPENDENCIES = libclspan.map
EXTRA_DIST += intercept/api/symbols.awk
CLEANFILES += libclspan.map

libclspan.map: intercept/api/symbols.awk intercept/api/entry_points.def
	$(AM_V_GEN)$(AWK) -f $(srcdir)/intercept/api/symbols.awk \
		$(srcdir)/intercept/api/entry_points.def >$@
