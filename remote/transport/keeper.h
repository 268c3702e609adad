/* Watches over a rank from outside it: says how it ended, forwards what it prints, and removes
 * what it leaves, however it or the launcher ends.
 *
 *     launcher -> stand-in -> keeper -> rank
 *
 * Launchers end a rank by killing its process group, so that is the stand-in's fate, and the keeper
 * has a group of its own. Whichever of the two outlives the other cleans up.
 *
 * keeper_start must come before any thread; the rest is safe from any thread of the rank. */
#ifndef CLSPAN_REMOTE_TRANSPORT_KEEPER_H
#define CLSPAN_REMOTE_TRANSPORT_KEEPER_H

#include "remote/transport/report.h"

/* Returns in the rank alone, with an empty private folder as its working directory. */
void keeper_start(unsigned rank);
/* Has the shared-memory files that MPI has mapped by now removed at the end. */
void keeper_note_segments(void);
/* Ends the rank at once, and has the keeper report this about `rank`. */
_Noreturn void keeper_fail(enum report_kind kind, unsigned rank, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
