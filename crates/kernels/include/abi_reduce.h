// The part of the ABI that reductions use.

#pragma once
#include "abi.h"

// The members of a list that are summed one after another.
#define SUM_RUN 256

// What becomes of a list's features.
ENUM(Reduction) { REDUCTION_MEAN, REDUCTION_SUM, REDUCTION_MIN, REDUCTION_MAX, REDUCTION_FIRST };

// Features, and the lists that they are reduced over.
typedef struct {
    long row_stride;
    long column_stride;
    Number number;
    uint columns;
    uint lists;
    uint members;
    Reduction reduction;
    uint unused;
} Reduce;
