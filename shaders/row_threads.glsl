// A workgroup of GROUP_SIZE invocations shares out some rows, a power of two of them to each.

uint rowThreads;
uint rowThread;
// Between the invocations of one row.
uint threadStride;

// Returns this invocation's row, which may lie past the last. Neighbouring invocations take whatever adjoins in memory.
uint takeRow(uint threadShift, bool rowsAdjoin) {
    uint rows = uint(GROUP_SIZE) >> threadShift;
    uint own = gl_LocalInvocationIndex;
    rowThreads = 1u << threadShift;
    rowThread = rowsAdjoin ? own >> findLSB(rows) : own & rowThreads - 1u;
    threadStride = rowsAdjoin ? rows : 1u;
    return groupIndex() * rows + (rowsAdjoin ? own & rows - 1u : own >> threadShift);
}

// Leaves the whole row's value with each of its invocations. It goes through shared memory, four values a round, and
// not through subgroups, so that the order of a sum does not depend on their size.
#define COMBINE_ALONG_ROW(value, partials, combine)                                  \
    for (uint span = 1u; span < rowThreads; span *= 4u) {                            \
        partials[gl_LocalInvocationIndex] = value;                                   \
        barrier();                                                                   \
        uint first = gl_LocalInvocationIndex - (rowThread & 3u * span) * threadStride; \
        value = partials[first];                                                     \
        for (uint next = span; next < min(4u * span, rowThreads); next += span)      \
            value = combine(value, partials[first + next * threadStride]);           \
        barrier();                                                                   \
    }
