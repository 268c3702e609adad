#include "remote/executor/mirror.h"

#include <pthread.h>
#include <search.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "remote/executor/drivers.h"

/* Linux puts programs, heaps and libraries above this range or far below it. Under
 * ThreadSanitizer a process may map little more than the lowest 512 GiB. */
#ifdef __SANITIZE_THREAD__
#define RANGE_START ((uintptr_t)1 << 36)
#define RANGE_END ((uintptr_t)1 << 38)
#else
#define RANGE_START ((uintptr_t)2 << 44)
#define RANGE_END ((uintptr_t)4 << 44)
#endif

struct mapping {
    char *start;
    size_t size;
    unsigned holds;
};

/* Drivers release buffers on their own threads. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *mappings; /* a tsearch tree */
static uintptr_t next_address = RANGE_START;

bool mirror_works_on(cl_device_id device)
{
    const cl_icd_dispatch *driver = DRIVER(device);
    cl_device_svm_capabilities svm = 0;
    cl_device_type type = 0;
    char version[256] = "";

    driver->clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof(type), &type, NULL);
    driver->clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof(svm), &svm, NULL);
    driver->clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof(version), version, NULL);
    /* No query promises it, so it is claimed only for the driver on which it is tested. */
    return type & CL_DEVICE_TYPE_CPU && svm && strstr(version, "PoCL");
}

/* Mappings that overlap compare equal. */
static int compare(const void *left, const void *right)
{
    const struct mapping *a = left, *b = right;

    return (a->start >= b->start + b->size) - (b->start >= a->start + a->size);
}

static struct mapping *find(void *address, size_t size)
{
    struct mapping **node = tfind(&(struct mapping){address, size, 0}, &mappings, compare);

    return node ? *node : NULL;
}

static bool map(void *address, size_t size)
{
    struct mapping *mapping = malloc(sizeof(*mapping));

    if (mapping && mmap(address, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == address) {
        *mapping = (struct mapping){address, size, 1};
        if (tsearch(mapping, &mappings, compare))
            return true;
        munmap(address, size);
    }
    free(mapping);
    return false;
}

void *mirror_allocate(size_t size, size_t alignment)
{
    size_t page = sysconf(_SC_PAGESIZE);
    void *address = NULL;

    alignment = MAX(alignment, page);
    if (size > (RANGE_END - RANGE_START) / 2)
        return NULL;
    pthread_mutex_lock(&lock);
    /* Addresses come round again only after the whole range, long after workers have let go. */
    for (int laps = 0; !address && laps < 2;) {
        uintptr_t start = align_up(next_address, alignment);
        void *candidate = (void *)start; /* NOLINT(performance-no-int-to-ptr) */
        struct mapping *taken = find(candidate, size);

        if (start + size > RANGE_END) {
            next_address = RANGE_START;
            laps++;
        } else if (taken) {
            next_address = (uintptr_t)taken->start + taken->size;
        } else {
            next_address = start + size;
            if (!map(candidate, size))
                break;
            address = candidate;
        }
    }
    pthread_mutex_unlock(&lock);
    return address;
}

void mirror_release(void *address)
{
    pthread_mutex_lock(&lock);
    struct mapping *mapping = find(address, 1);
    if (--mapping->holds == 0) {
        tdelete(mapping, &mappings, compare);
        munmap(mapping->start, mapping->size);
        free(mapping);
    }
    pthread_mutex_unlock(&lock);
}

static bool hold(void *address, size_t size)
{
    pthread_mutex_lock(&lock);
    struct mapping *mapping = find(address, 1);
    bool held =
        mapping ? (char *)address + size <= mapping->start + mapping->size : map(address, size);
    if (mapping && held)
        mapping->holds++;
    pthread_mutex_unlock(&lock);
    return held;
}

static void CL_CALLBACK buffer_destroyed(cl_mem buffer, void *address)
{
    (void)buffer;
    mirror_release(address);
}

cl_mem mirror_create_buffer(cl_context context, cl_mem_flags flags, void *address, size_t size,
                            cl_int *status)
{
    const cl_icd_dispatch *driver = DRIVER(context);

    if (!hold(address, size)) {
        *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return NULL;
    }
    cl_mem buffer =
        driver->clCreateBuffer(context, flags | CL_MEM_USE_HOST_PTR, size, address, status);
    if (buffer)
        *status = driver->clSetMemObjectDestructorCallback(buffer, buffer_destroyed, address);
    if (*status != CL_SUCCESS)
        mirror_release(address);
    return buffer;
}
