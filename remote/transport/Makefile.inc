# libjob.la is the program's end and needs libc alone; libmesh.la is a rank's end and brings MPI.
# Users of either link libbase.la after it.
noinst_LTLIBRARIES += libjob.la libmesh.la libwatch.la

libjob_la_SOURCES = \
	remote/transport/frame.h \
	remote/transport/job.c remote/transport/job.h \
	remote/transport/region.c remote/transport/region.h \
	remote/transport/ring.c remote/transport/ring.h \
	remote/transport/spawn.c remote/transport/spawn.h \
	remote/transport/terms.h

libmesh_la_SOURCES = \
	remote/transport/keeper.c remote/transport/keeper.h \
	remote/transport/mesh.c remote/transport/mesh.h \
	remote/transport/mpi/pulse.c \
	remote/transport/mpi/state.h \
	remote/transport/mpi/wire.c remote/transport/wire.h \
	remote/transport/mpi/world.c \
	remote/transport/rank.c remote/transport/rank.h
libmesh_la_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
libmesh_la_LIBADD = libwatch.la $(MPI_LIBS)

# What ranks and the supervisor have in common. It reads mpi.h but does not link MPI.
libwatch_la_SOURCES = \
	remote/transport/folder.c remote/transport/folder.h \
	remote/transport/mpi/flavour.c remote/transport/flavour.h \
	remote/transport/report.c remote/transport/report.h
libwatch_la_CPPFLAGS = $(libmesh_la_CPPFLAGS)
