/* How the gateway and the workers begin, before MPI. Call it once, before any thread. */
#ifndef CLSPAN_REMOTE_TRANSPORT_RANK_H
#define CLSPAN_REMOTE_TRANSPORT_RANK_H

#include "remote/transport/terms.h"

/* Puts the process under a keeper, checks the version, reads the terms and returns the rank. */
unsigned rank_begin(int argc, char **argv, struct terms *terms);

#endif
