/* Works out the files that an include or a probe may name, under every definition of the macros
 * that it depends on. One thread uses a scan. */
#ifndef CLSPAN_INTERCEPT_SOURCE_RESOLVE_H
#define CLSPAN_INTERCEPT_SOURCE_RESOLVE_H

#include "intercept/source/scan.h"

/* This and a name make the macro that holds the tag of the name's present definition. */
#define TAG_PREFIX "CLSPAN_DEFINITION_OF_"

/* Sets the site's targets, and adds the files that it may include to the scan's set. */
void resolve_site(struct scan *scan, struct site *site);

#endif
