// The operations that the one-answer rule rests on, for the host to compare with its own results.

#define DEFINE_SELF_TEST(name, type)                                                \
    KERNEL name(GLOBAL const type *operands, GLOBAL type *results) {                \
        uint i = BLOCK * THREADS + THREAD;                                          \
        operands += 4 * i, results += 6 * i;                                        \
        type a = operands[0], b = operands[1], c = operands[2], zero = operands[3]; \
        results[0] = a / b;                                                         \
        results[1] = sqrt(fabs(a));                                                 \
        results[2] = a * b + c;                                                     \
        results[3] = floor(a - c);                                                  \
        results[4] = fma(a, b, -c);                                                 \
        results[5] = (type)0 + zero;                                                \
    }

DEFINE_SELF_TEST(self_test_f32, float)
#if HAS_F64
DEFINE_SELF_TEST(self_test_f64, double)
#endif

// One work-item runs a long loop that no compiler can shorten, and tells how far it got.
KERNEL self_test_loop(GLOBAL const uint *wanted, GLOBAL uint *results) {
    if (THREAD != 0) return;
    uint rounds = wanted[0], done = 0, hash = 1;
    for (; done < rounds; done++) hash = hash * 31 ^ done;
    results[0] = done;
    results[1] = hash;
}
