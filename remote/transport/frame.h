/* What both ends of the transport agree on.
 *
 * Rank 0 is the program, through its gateway; ranks 1 to N are the workers. A frame is a
 * multiple of 8 bytes that the transport does not look into. Frames from one rank to another
 * arrive in order, whatever their tags. */
#ifndef CLSPAN_REMOTE_TRANSPORT_FRAME_H
#define CLSPAN_REMOTE_TRANSPORT_FRAME_H

#include "base/util.h"

/* Bulk data moves in chunks of this size. A frame has room for one chunk and its header. */
#define FRAME_CHUNK (1 * MIB)
#define FRAME_MAX (FRAME_CHUNK + 4 * KIB)

/* Frames with this tag may be joined end to end on their way, up to FRAME_MAX. Any other tag
 * marks a bulk frame, which travels alone and uncopied; its tag tells the receiving worker
 * which memory to land it in. MPI guarantees tags up to 32767. */
#define FRAME_CONTROL 0
#define FRAME_TAG_MAX 32767

#endif
