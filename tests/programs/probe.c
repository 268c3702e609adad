/* An OpenCL program that does what its arguments say, in order, once its device is set up:
 *
 *     platform      print the platform's name
 *     square        print the square of each number on stdin, as the device computes it
 *     open LIBRARY  open a library and print whether its first device is the program's own
 *     catch         from now on, survive SIGINT
 *     interrupt     send SIGINT to the process group, as Ctrl-C does
 *     exit STATUS   exit at once, releasing nothing */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/programs/square.h"

static void print_platform(cl_device_id device)
{
    cl_platform_id platform;
    char name[256];

    CHECK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(platform), &platform, NULL));
    CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof(name), name, NULL));
    puts(name);
}

static void print_squares(const struct setup *setup)
{
    char line[64];

    while (fgets(line, sizeof(line), stdin))
        printf("%d\n", square(setup, strtol(line, NULL, 10)));
}

static void compare_library(const char *name, cl_device_id own)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    cl_platform_id platform;
    cl_device_id device;

    if (!library) {
        puts(dlerror());
        exit(EXIT_FAILURE);
    }
    __typeof__(clGetPlatformIDs) *get_platforms = dlsym(library, "clGetPlatformIDs");
    __typeof__(clGetDeviceIDs) *get_devices = dlsym(library, "clGetDeviceIDs");
    CHECK(get_platforms(1, &platform, NULL));
    CHECK(get_devices(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    puts(device == own ? "same" : "different");
}

static void ignore(int signal)
{
    (void)signal;
}

int main(int argc, char **argv)
{
    struct setup setup;

    (void)argc;
    setup_init(&setup, SQUARE_SOURCE);
    for (char **word = argv + 1; *word; word++) {
        if (strcmp(*word, "platform") == 0)
            print_platform(setup.devices[0]);
        else if (strcmp(*word, "square") == 0)
            print_squares(&setup);
        else if (strcmp(*word, "open") == 0 && word[1])
            compare_library(*++word, setup.devices[0]);
        else if (strcmp(*word, "catch") == 0)
            sigaction(SIGINT, &(struct sigaction){.sa_handler = ignore}, NULL);
        else if (strcmp(*word, "interrupt") == 0)
            kill(0, SIGINT);
        else if (strcmp(*word, "exit") == 0 && word[1])
            exit(strtol(word[1], NULL, 10));
        else
            check(CL_INVALID_VALUE, *word);
    }
    setup_fini(&setup);
    return EXIT_SUCCESS;
}
