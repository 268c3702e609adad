/* Messages larger than a frame travel in fragments. The owner of an assembly does the locking. */
#ifndef CLSPAN_REMOTE_PROTOCOL_FRAGMENT_H
#define CLSPAN_REMOTE_PROTOCOL_FRAGMENT_H

#include "remote/protocol/message.h"

typedef void fragment_sender(void *user, unsigned rank, const struct message *fragment);

/* False when out of memory or past MESSAGE_MAX. */
bool fragments_send(const struct message *message, fragment_sender *send, void *user,
                    unsigned rank);

/* Like message_read, but puts fragments together in `assembly`, one for each sender. A message
 * made of fragments stays valid until the next call. */
bool fragments_read(struct bytes *assembly, struct reader *reader, union any_message *message);

#endif
