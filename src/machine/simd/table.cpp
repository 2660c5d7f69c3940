#include "machine/simd/table.h"

#include <fmt/format.h>
#include <hwy/cache_control.h>
#include <hwy/targets.h>

#include "base/exit_status.h"
#include "base/text.h"
#include "machine/report.h"
#include "machine/simd/streaming.h"

namespace toprope::machine::simd {
namespace {

void limit_targets() {
    const std::string limit = lower_case(environment("TOPROPE_SIMD"));
    if (limit.empty()) return;
    if (!is_one_of(limit, {"avx512", "avx2", "sse4", "portable"})) {
        exit_with(kExitUsage, fmt::format("TOPROPE_SIMD is '{}'; it must be avx512, avx2, sse4 or portable", limit));
    }
    // A better target has a lower bit.
    if (limit != "avx512")
        hwy::DisableTargets(limit == "avx2" ? HWY_AVX2 - 1 : limit == "sse4" ? HWY_SSE4 - 1 : 2 * HWY_SSE4 - 1);
}

[[gnu::noinline]] KernelTable* build() {
    limit_targets();
    auto* built = new KernelTable;
    add_arithmetic(*built);
    add_exponentials(*built);
    add_conversions(*built);
    add_movement(*built);

    return built;
}

KernelTable& table() {
    static KernelTable* const instance = build();
    return *instance;
}

}  // namespace

Kernel lane_kernel(abi::VectorOp op, abi::Type dst, abi::Type src) { return table().lane(op, dst, src); }
Kernel estimate_kernel(abi::VectorOp op, abi::Type type) { return table().estimate(op, type); }
Kernel atomic_kernel(abi::Combine combine, abi::Type type) { return table().atomic(combine, type); }
Kernel tree_kernel(abi::Combine combine, abi::Type type) { return table().tree(combine, type); }
void store_streaming(char* dst, const char* src, size_t bytes) { table().store_streaming(dst, src, bytes); }
void order_streamed_stores() { hwy::FlushStream(); }
void load_streaming(char* dst, const char* src, size_t bytes) { table().load_streaming(dst, src, bytes); }
const char* target_name() { return table().target; }

}  // namespace toprope::machine::simd
