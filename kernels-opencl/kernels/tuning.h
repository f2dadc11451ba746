// The sizes that OpenCL's own kernels are built for on every device.

#pragma once

// The segments of a sort whose counts one thread scans.
#define SEGMENTS_EACH 8
