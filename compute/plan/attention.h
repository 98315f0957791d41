#pragma once

#include "compute/plan/shared_loops.h"

// Finding attention in a plan, however a model spelled it. Its two products join the loops of its softmax as kernels
// over the scores, which never run: their loads only carry the operands' addresses onto the shared axes.
namespace sw::plan {

/// For the product of queries and keys.
LoopKernel scoresAsLoops(const MatMulKernel& product);
/// For the product of the softmax and the values.
LoopKernel mixingAsLoops(const MatMulKernel& product);

/// The loops begin and end with those two. Empty unless maps and a softmax over the keys lie between them, and the
/// sizes suit one kernel.
std::optional<AttentionKernel> attentionOf(const SharedLoops& loops, const MatMulKernel& scores,
                                           const MatMulKernel& mixing);

}  // namespace sw::plan
