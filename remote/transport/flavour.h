/* Which MPI clspan was built against, for code that does not link it. No state. */
#ifndef CLSPAN_REMOTE_TRANSPORT_FLAVOUR_H
#define CLSPAN_REMOTE_TRANSPORT_FLAVOUR_H

enum flavour {
    FLAVOUR_MPICH, /* and its descendants, which share the Hydra launcher */
    FLAVOUR_OPEN_MPI,
};

extern const enum flavour built_flavour;

#endif
