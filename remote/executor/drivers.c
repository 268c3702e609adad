#include "remote/executor/drivers.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/util.h"

#define SYSTEM_VENDORS "/etc/OpenCL/vendors"

struct search {
    platform_array *platforms;
    struct bytes *problem;
    bool found_clspan;
};

static void add_platform(struct search *search, cl_platform_id platform)
{
    ARRAY_EACH (known, search->platforms)
        if (*known == platform)
            return;
    if (!ARRAY_PUSH(search->platforms, platform))
        bytes_printf(search->problem, "; out of memory");
}

static void load_library(struct search *search, const char *name)
{
    /* Any copy of clspan is known by its file name, and is not even loaded. */
    if (strncmp(basename(name), "libclspan.so", strlen("libclspan.so")) == 0) {
        search->found_clspan = true;
        return;
    }
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        bytes_printf(search->problem, "; %s", dlerror());
        return;
    }
    __typeof__(clGetExtensionFunctionAddress) *lookup =
        dlsym(library, "clGetExtensionFunctionAddress");
    __typeof__(clGetPlatformIDs) *list = lookup ? lookup("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platforms[16];
    cl_uint count = 0;

    if (!list || list(0, NULL, &count) != CL_SUCCESS || !count ||
        list(MIN(count, COUNT_OF(platforms)), platforms, NULL) != CL_SUCCESS) {
        bytes_printf(search->problem, "; %s has no platform", name);
        return;
    }
    for (cl_uint i = 0; i < MIN(count, COUNT_OF(platforms)); i++)
        add_platform(search, platforms[i]);
}

static void load_icd_file(struct search *search, const char *path)
{
    char line[PATH_MAX];
    FILE *file = fopen(path, "re");

    if (!file) {
        bytes_printf(search->problem, "; %s: %m", path);
        return;
    }
    if (fscanf(file, " %4095[^\r\n]", line) == 1) {
        for (size_t end = strlen(line); end && strchr(" \t", line[end - 1]); end--)
            line[end - 1] = '\0';
        load_library(search, line);
    }
    (void)fclose(file);
}

/* Like the ICD loader, takes a folder of .icd files, one such file or a library. */
static void load_place(struct search *search, const char *place)
{
    const char *suffix = strrchr(place, '.');
    struct bytes path = {0};
    struct stat status;

    bytes_printf(search->problem, "; looked in %s", place);
    if (stat(place, &status) == 0 && S_ISDIR(status.st_mode)) {
        glob_t files;

        for (const char *c = place; *c; c++)
            bytes_printf(&path, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
        bytes_printf(&path, "/*.icd");
        if (glob(bytes_text(&path), 0, NULL, &files) == 0) {
            for (size_t i = 0; i < files.gl_pathc; i++)
                load_icd_file(search, files.gl_pathv[i]);
            globfree(&files);
        }
    } else if (suffix && strcmp(suffix, ".icd") == 0) {
        bool is_installed = !strchr(place, '/') && stat(place, &status) != 0;

        bytes_printf(&path, "%s%s", is_installed ? SYSTEM_VENDORS "/" : "", place);
        load_icd_file(search, bytes_text(&path));
    } else {
        load_library(search, place);
    }
    bytes_fini(&path);
}

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);

    return value && *value ? value : NULL;
}

void drivers_load(const char *vendors, platform_array *platforms, struct bytes *problem)
{
    struct search search = {platforms, problem, false};

    if (vendors) {
        load_place(&search, vendors);
        return;
    }
    const char *libraries = variable("OCL_ICD_FILENAMES");
    char *copy = libraries ? strdup(libraries) : NULL, *rest = copy;
    while (rest)
        load_library(&search, strsep(&rest, ":"));
    free(copy);

    const char *chosen = variable("OCL_ICD_VENDORS");
    if (!chosen)
        chosen = variable("OPENCL_VENDOR_PATH");
    if (chosen)
        load_place(&search, chosen);
    /* A choice of clspan alone is the way into clspan, and says nothing of the drivers under it. */
    if (!chosen || (search.found_clspan && !platforms->count))
        load_place(&search, SYSTEM_VENDORS);
}
