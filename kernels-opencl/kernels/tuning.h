// The sizes that OpenCL's own kernels are built for on every device.

#pragma once

// The segments of a sort whose counts one thread scans.
#define SEGMENTS_EACH 8
// The neighbours that a thread keeps in registers, or half of them in the variant DEEP.
#define FEW_NEIGHBORS 16
// The entries of a radius list that a thread sorts at once.
#define SORTED_RUN 128
// How many of those it sorts in registers.
#define NETWORK_WIDTH 32
