/* Entry points of the optional features that no clspan device advertises. Programs bind them at
 * load time all the same. Each fails as the specification says for a device without the feature. */
#include <stdatomic.h>

#include "base/log.h"
#include "intercept/core/handle.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static void say_once(atomic_flag *said, const char *name)
{
    if (!atomic_flag_test_and_set(said))
        log_message("%s is not supported", name);
}

#define FAILS(status, name, ...)                                                                   \
    cl_int name(__VA_ARGS__)                                                                       \
    {                                                                                              \
        static atomic_flag said = ATOMIC_FLAG_INIT;                                                \
        say_once(&said, #name);                                                                    \
        return status;                                                                             \
    }

#define MAKES_NO(type, status, name, ...)                                                          \
    type name(cl_context context, __VA_ARGS__, cl_int *errcode_ret)                                \
    {                                                                                              \
        static atomic_flag said = ATOMIC_FLAG_INIT;                                                \
        say_once(&said, #name);                                                                    \
        if (errcode_ret)                                                                           \
            *errcode_ret = status;                                                                 \
        return NULL;                                                                               \
    }

#define INFO size_t size, void *value, size_t *size_ret
#define SHARED_OBJECTS                                                                             \
    cl_command_queue queue, cl_uint count, const cl_mem *objects, cl_uint wait_count,              \
        const cl_event *wait_list, cl_event *event
#define TEXTURE cl_mem_flags flags, cl_GLenum target, cl_GLint level, cl_GLuint texture

/* Sharing with OpenGL and EGL. */
MAKES_NO(cl_mem, CL_INVALID_CONTEXT, clCreateFromGLBuffer, cl_mem_flags flags, cl_GLuint buffer)
MAKES_NO(cl_mem, CL_INVALID_CONTEXT, clCreateFromGLRenderbuffer, cl_mem_flags flags,
         cl_GLuint buffer)
MAKES_NO(cl_mem, CL_INVALID_CONTEXT, clCreateFromGLTexture, TEXTURE)
MAKES_NO(cl_mem, CL_INVALID_CONTEXT, clCreateFromGLTexture2D, TEXTURE)
MAKES_NO(cl_mem, CL_INVALID_CONTEXT, clCreateFromGLTexture3D, TEXTURE)
MAKES_NO(cl_event, CL_INVALID_CONTEXT, clCreateEventFromGLsyncKHR, cl_GLsync sync)
FAILS(CL_INVALID_GL_OBJECT, clGetGLObjectInfo, cl_mem memory, cl_gl_object_type *type,
      cl_GLuint *name)
FAILS(CL_INVALID_GL_OBJECT, clGetGLTextureInfo, cl_mem memory, cl_gl_texture_info name, INFO)
FAILS(CL_INVALID_OPERATION, clGetGLContextInfoKHR, const cl_context_properties *properties,
      cl_gl_context_info name, INFO)
FAILS(CL_INVALID_CONTEXT, clEnqueueAcquireGLObjects, SHARED_OBJECTS)
FAILS(CL_INVALID_CONTEXT, clEnqueueReleaseGLObjects, SHARED_OBJECTS)
MAKES_NO(cl_mem, CL_INVALID_OPERATION, clCreateFromEGLImageKHR, CLeglDisplayKHR display,
         CLeglImageKHR image, cl_mem_flags flags, const cl_egl_image_properties_khr *properties)
MAKES_NO(cl_event, CL_INVALID_OPERATION, clCreateEventFromEGLSyncKHR, CLeglSyncKHR sync,
         CLeglDisplayKHR display)
FAILS(CL_INVALID_OPERATION, clEnqueueAcquireEGLObjectsKHR, SHARED_OBJECTS)
FAILS(CL_INVALID_OPERATION, clEnqueueReleaseEGLObjectsKHR, SHARED_OBJECTS)

/* Pipes, device-side queues and program-scope destructors. */
MAKES_NO(cl_mem, CL_INVALID_OPERATION, clCreatePipe, cl_mem_flags flags, cl_uint packet_size,
         cl_uint packets, const cl_pipe_properties *properties)
FAILS(CL_INVALID_MEM_OBJECT, clGetPipeInfo, cl_mem pipe, cl_pipe_info name, INFO)
FAILS(CL_INVALID_OPERATION, clSetDefaultDeviceCommandQueue, cl_context context, cl_device_id device,
      cl_command_queue queue)
FAILS(CL_INVALID_OPERATION, clSetProgramReleaseCallback, cl_program program,
      void(CL_CALLBACK *notify)(cl_program, void *), void *user)

/* cl_ext_device_fission, which OpenCL 1.2 superseded. */
FAILS(CL_INVALID_OPERATION, clCreateSubDevicesEXT, cl_device_id device,
      const cl_device_partition_property_ext *properties, cl_uint room, cl_device_id *devices,
      cl_uint *count)
FAILS(CL_INVALID_OPERATION, clRetainDeviceEXT, cl_device_id device)
FAILS(CL_INVALID_OPERATION, clReleaseDeviceEXT, cl_device_id device)
