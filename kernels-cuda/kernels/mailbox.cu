// Posting a call's scalars.

#include "mailbox.cuh"

KERNEL_OF(MAILBOX_WORDS, 1)
post_status(const uint *status, ulong *mailbox) {
    post(mailbox, THREAD, status[THREAD]);
}
