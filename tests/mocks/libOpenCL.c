// The real loader, whose path is REAL, with lower limits. Its other functions are found as those of
// a dependency.
//
// MOCK_ALLOCATION is the largest buffer. MOCK_GROUP is the largest group of each kernel whose name
// contains MOCK_KERNEL.

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_MEM_ALLOC_SIZE = 0x1010, KERNEL_FUNCTION_NAME = 0x1190, KERNEL_WORK_GROUP_SIZE = 0x11b0 };
enum { INVALID_WORK_GROUP_SIZE = -54, INVALID_BUFFER_SIZE = -61 };

#define NEXT(function) ((__typeof__(&function))dlsym(dlopen(REAL, RTLD_LAZY), #function))

int clGetKernelInfo(void *kernel, unsigned query, size_t room, void *value, size_t *size);

static size_t limit(const char *variable) { return getenv(variable) ? atol(getenv(variable)) : 1ul << 30; }

static size_t largest_group(void *kernel) {
    char name[256];
    clGetKernelInfo(kernel, KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    return !getenv("MOCK_KERNEL") || strstr(name, getenv("MOCK_KERNEL")) ? limit("MOCK_GROUP") : 1024;
}

int clGetDeviceInfo(void *device, unsigned query, size_t room, uint64_t *value, size_t *size) {
    int status = NEXT(clGetDeviceInfo)(device, query, room, value, size);
    if (query == MAX_MEM_ALLOC_SIZE && value) *value = limit("MOCK_ALLOCATION");
    return status;
}

void *clCreateBuffer(void *context, uint64_t flags, size_t bytes, void *host, int *status) {
    if (bytes <= limit("MOCK_ALLOCATION")) return NEXT(clCreateBuffer)(context, flags, bytes, host, status);
    *status = INVALID_BUFFER_SIZE;
    return NULL;
}

int clGetKernelWorkGroupInfo(void *kernel, void *device, unsigned query, size_t room, size_t *value, size_t *size) {
    int status = NEXT(clGetKernelWorkGroupInfo)(kernel, device, query, room, value, size);
    if (query == KERNEL_WORK_GROUP_SIZE && value) *value = largest_group(kernel);
    return status;
}

int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned axes, size_t *offset, size_t *items, size_t *group,
                           unsigned count, void *after, void *event) {
    if (group[0] > largest_group(kernel)) return INVALID_WORK_GROUP_SIZE;
    return NEXT(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, items, group, count, after, event);
}
