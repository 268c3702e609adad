/* Where the installed tree is. It is found from the library or program that is running, so a tree
 * works wherever it is staged or moved to. Safe from any thread. */
#ifndef CLSPAN_BASE_PATHS_H
#define CLSPAN_BASE_PATHS_H

enum path {
    PATH_LIBRARY,       /* lib/libclspan.so */
    PATH_LOADER_FOLDER, /* lib/clspan, which holds libOpenCL.so.1 */
    PATH_VENDORS,       /* share/clspan/vendors, which holds clspan.icd */
    PATH_SUPERVISOR,    /* libexec/clspan/clspan-supervisor, and so on */
    PATH_GATEWAY,
    PATH_WORKER,
    PATH_PROGRAMS, /* libexec/clspan */
};

/* An absolute path for the caller to free, whether or not anything is there; NULL with errno set
 * if memory runs out or the running file has been removed. */
char *paths_find(enum path which);

#endif
