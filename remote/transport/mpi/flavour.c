#include "remote/transport/flavour.h"

#include <mpi.h>

#ifdef OPEN_MPI
const enum flavour built_flavour = FLAVOUR_OPEN_MPI;
#else
const enum flavour built_flavour = FLAVOUR_MPICH;
#endif
