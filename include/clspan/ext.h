/* cl_clspan_node: clspan's own clGetDeviceInfo queries. */
#ifndef CLSPAN_EXT_H
#define CLSPAN_EXT_H

#include <CL/cl.h>

#define cl_clspan_node 1

/* char[]: the name of the node that holds the device. */
#define CL_DEVICE_NODE_NAME_CLSPAN 0x7C50
/* cl_uint: 0 for a device in the program's own process, else its worker's number, from 1. */
#define CL_DEVICE_NODE_INDEX_CLSPAN 0x7C51
/* cl_node_counters_clspan: what the device's node has done so far. */
#define CL_DEVICE_NODE_COUNTERS_CLSPAN 0x7C52

/* Bytes are the contents of buffers and images, counted where they cross the link. */
typedef struct {
    cl_ulong round_trips; /* calls that had to wait for the node, not counting this query */
    cl_ulong kernels;     /* kernels launched */
    cl_ulong bytes_from_program, bytes_to_program;
    cl_ulong bytes_from_workers, bytes_to_workers;
    cl_ulong process_id; /* of the process that drives the device, on its own node */
} cl_node_counters_clspan;

#endif
