/* Host lists and host files, in MPICH's and Open MPI's forms. No shared state.
 *
 * Each result is NAME or USER@NAME, in order of first mention and as first spelled. It holds only
 * letters, digits, '.', '_', '-' and that '@', and neither part starts with '-': launchers hand
 * these to ssh and to a remote shell. */
#ifndef CLSPAN_BASE_HOSTS_H
#define CLSPAN_BASE_HOSTS_H

#include "base/text.h"
#include "base/util.h"

#define HOSTS_MAX 4096
#define HOSTS_NAME_MAX 253
#define HOSTS_FILE_MAX (32 * MIB)

/* Both fill an empty array with at least one host, or explain in `error` and leave it empty. */
bool hosts_parse_list(string_array *hosts, const char *list, struct bytes *error);
bool hosts_read_file(string_array *hosts, const char *path, struct bytes *error);

#endif
