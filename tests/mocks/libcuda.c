// A CUDA driver that runs no kernels and takes every liberty that the documentation leaves it:
// a copy is made only once it is waited for, and a destroyed stream's handle is given out again at once.
// It serves one thread.
//
// MOCK_CARDS has a letter for each GPU: good, old, prohibited, full or silent.
// With -DSTUB it is a toolkit's stub.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS, OUT_OF_MEMORY = 2, STUB_LIBRARY = 34, NOT_READY = 600, UNKNOWN = 999 };

int cuGetErrorString(int error, const char **text) { *text = "a mock's error"; return SUCCESS; }

#ifdef STUB

int cuInit(unsigned flags) { return STUB_LIBRARY; }
int cuDriverGetVersion(int *version) { return STUB_LIBRARY; }

#else

static const char *cards(void) { return getenv("MOCK_CARDS") ? getenv("MOCK_CARDS") : "g"; }

int cuInit(unsigned flags) { return SUCCESS; }
int cuDriverGetVersion(int *version) { *version = 12040; return SUCCESS; }
int cuDeviceGetCount(int *count) { *count = strlen(cards()); return SUCCESS; }
int cuDeviceGet(int *device, int index) { *device = index; return SUCCESS; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 8ul << 30; return SUCCESS; }

int cuDeviceGetName(char *name, int room, int device) {
    snprintf(name, room, "mock %d", device);
    return cards()[device] == 's' ? UNKNOWN : SUCCESS;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    enum { COMPUTE_MODE = 20, CAPABILITY = 75 };
    char card = cards()[device];
    *value = attribute == CAPABILITY ? (card == 'o' ? 6 : 9) : attribute == COMPUTE_MODE ? 2 * (card == 'p') : 1;
    return card == 's' ? UNKNOWN : SUCCESS;
}

static char context;
int cuCtxGetCurrent(void **current) { *current = &context; return SUCCESS; }

int cuDevicePrimaryCtxRetain(void **retained, int device) {
    *retained = &context;
    return cards()[device] == 'f' ? OUT_OF_MEMORY : SUCCESS;
}

int cuMemAlloc_v2(void **address, size_t bytes) { *address = malloc(bytes); return SUCCESS; }
int cuMemFree_v2(void *address) { free(address); return SUCCESS; }
int cuMemHostAlloc(void **address, size_t bytes, unsigned flags) { return cuMemAlloc_v2(address, bytes); }

// A stream's handle points at its id, which is 0 once it is destroyed.
enum { MOST_STREAMS = 1024, DEFAULT_STREAM = 1 };
static uint64_t streams[MOST_STREAMS], last_id = DEFAULT_STREAM;

static uint64_t id_of(uint64_t *stream) {
    if ((uintptr_t)stream <= DEFAULT_STREAM) return DEFAULT_STREAM;
    if (*stream) return *stream;
    fputs("a destroyed stream was used\n", stderr);
    abort();
}

int cuStreamCreate(uint64_t **stream, unsigned flags) {
    for (*stream = streams; **stream; ++*stream) {}
    **stream = ++last_id;
    return SUCCESS;
}

int cuStreamDestroy_v2(uint64_t *stream) { *stream = 0; return SUCCESS; }
int cuStreamGetId(uint64_t *stream, uint64_t *id) { *id = id_of(stream); return SUCCESS; }

// A place in a stream, which is also what an event is.
typedef struct { uint64_t stream, time; } Place;
typedef struct { Place place; void *to; const void *from; size_t bytes; } Copy;
enum { MOST_QUEUED = 1 << 16, ANY_STREAM = 0 };
static Copy queued[MOST_QUEUED];
static size_t queued_count;
static uint64_t now;
// How often the host has waited.
uint64_t mock_waits;

static int is_before(Copy copy, Place place) {
    return (place.stream == ANY_STREAM || place.stream == copy.place.stream) && copy.place.time <= place.time;
}

static int wait_for(Place place) {
    size_t left = 0;
    for (size_t i = 0; i < queued_count; i++) {
        if (is_before(queued[i], place)) memcpy(queued[i].to, queued[i].from, queued[i].bytes);
        else queued[left++] = queued[i];
    }
    queued_count = left;
    mock_waits++;
    return SUCCESS;
}

static int queue(void *to, const void *from, size_t bytes, uint64_t *stream) {
    if (queued_count == MOST_QUEUED) return UNKNOWN;
    queued[queued_count++] = (Copy){{id_of(stream), ++now}, to, from, bytes};
    return SUCCESS;
}

int cuMemcpyHtoDAsync_v2(void *to, void *from, size_t bytes, uint64_t *stream) { return queue(to, from, bytes, stream); }
int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t bytes, uint64_t *stream) { return queue(to, from, bytes, stream); }
int cuStreamSynchronize(uint64_t *stream) { return wait_for((Place){id_of(stream), now}); }
int cuCtxSynchronize(void) { return wait_for((Place){ANY_STREAM, now}); }

int cuEventCreate(Place **event, unsigned flags) { *event = calloc(1, sizeof(Place)); return SUCCESS; }
int cuEventDestroy_v2(Place *event) { free(event); return SUCCESS; }
int cuEventRecord(Place *event, uint64_t *stream) { *event = (Place){id_of(stream), now}; return SUCCESS; }
int cuEventSynchronize(Place *event) { return wait_for(*event); }

int cuEventQuery(Place *event) {
    for (size_t i = 0; i < queued_count; i++)
        if (is_before(queued[i], *event)) return NOT_READY;
    return SUCCESS;
}

// Kernels do nothing, but for the one that posts a call's scalars, which then are all 0.
int cuModuleLoadData(void **module, const void *image) { *module = &context; return SUCCESS; }
int cuModuleGetFunction(char **function, void *module, const char *name) { *function = strdup(name); return SUCCESS; }
int cuFuncGetAttribute(int *value, int attribute, char *function) { *value = 0; return SUCCESS; }
int cuFuncSetAttribute(char *function, int attribute, int value) { return SUCCESS; }
int cuMemHostGetDevicePointer_v2(void **address, void *host, unsigned flags) { *address = host; return SUCCESS; }

int cuLaunchKernel(char *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                   unsigned shared, uint64_t *stream, void **arguments, void **extra) {
    id_of(stream);
    if (strcmp(function, "post_status") == 0)
        for (int word = 0; word < 128; word++) (*(uint64_t **)arguments[1])[word] = 1ul << 32;
    return SUCCESS;
}

#endif
