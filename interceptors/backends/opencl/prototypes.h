/* The OpenCL functions to wrap: those of the headers, and common extensions that the headers may lack. */
#ifndef OPENCL_PROTOTYPES_H
#define OPENCL_PROTOTYPES_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_ENABLE_BETA_EXTENSIONS
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_1_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl.h>
#include <CL/cl_egl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

/* Newer than some headers. */
#ifndef CL_QUEUE_PROPERTIES_ARRAY
#define CL_QUEUE_PROPERTIES_ARRAY 0x1098
#endif

#define WAITS_AND_EVENT cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *event

cl_int missing_clEnqueueCopyBufferP2PAMD(cl_command_queue command_queue, cl_mem src_buffer, cl_mem dst_buffer,
                                         size_t src_offset, size_t dst_offset, size_t size, WAITS_AND_EVENT);
cl_int missing_clEnqueueAcquireVA_APIMediaSurfacesINTEL(cl_command_queue command_queue, cl_uint num_objects,
                                                        const cl_mem *mem_objects, WAITS_AND_EVENT);
cl_int missing_clEnqueueReleaseVA_APIMediaSurfacesINTEL(cl_command_queue command_queue, cl_uint num_objects,
                                                        const cl_mem *mem_objects, WAITS_AND_EVENT);
cl_int missing_clEnqueueReadHostPipeINTEL(cl_command_queue command_queue, cl_program program,
                                          const char *pipe_symbol, cl_bool blocking_read, void *ptr,
                                          size_t size, WAITS_AND_EVENT);
cl_int missing_clEnqueueWriteHostPipeINTEL(cl_command_queue command_queue, cl_program program,
                                           const char *pipe_symbol, cl_bool blocking_write, const void *ptr,
                                           size_t size, WAITS_AND_EVENT);
void *missing_clRemapCommandBufferKHR(void *command_buffer, cl_bool automatic, cl_uint num_queues,
                                      const cl_command_queue *queues, cl_uint num_handles,
                                      const void *handles, void *handles_ret, cl_int *errcode_ret);

#endif
