// Telling the host a few words through its own memory, which it watches.

#pragma once
#include "common.h"

// A word and the flag that it has come are one store, so they need no fence between them.
DEVICE void post(ulong *mailbox, uint place, uint word) {
    ((volatile ulong *)mailbox)[place] = 1ul << 32 | word;
}
