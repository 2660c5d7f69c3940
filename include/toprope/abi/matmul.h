// The Matmul object without its types. The class template only fills this; src/highlevel/matmul/ carries the calls out.
#pragma once

#include "toprope/abi/composite.h"
#include "toprope/matmul/tiling_data.h"

namespace toprope::abi {

// What a MatmulType says.
struct MatrixKind {
    enum class Format : uint8_t { Rows, AlignedRows, Fractals, Columns };
    // How the matrices of a batch lie: one after another, or interleaved as BSNGD or SBNGD.
    enum class Batching : uint8_t { Consecutive, Grouped, HeadsInRows, AllInRows };

    Type type = Type::None;
    Space space = Space::Global;
    Format format = Format::Rows;
    Batching batching = Batching::Consecutive;
};

// A tensor in any memory. An absent one has no address.
struct MatrixRef {
    Ref ref{};
    Space space = Space::Global;
    uint32_t bytes = 0;  // zero where it is not known, as in global memory
};

struct MatmulInput {
    MatrixRef matrix{};
    bool is_transposed = false;
    bool is_scalar = false;
    uint64_t scalar = 0;
};

// The callbacks of MatmulCallBackFunc, behind functions that rebuild their typed arguments.
struct MatmulCallbacks {
    using Load = void (*)(Span block, const void* matrix, int row, int column, int rows, int columns, uint64_t tiling,
                          uint64_t data);
    using Store = void (*)(const void* destination, Span block, const void* params, uint64_t tiling, uint64_t data);
    Store store = nullptr;
    Load load_a = nullptr;
    Load load_b = nullptr;
};

// What a callback that stores a result is told. Lengths and gaps count blocks.
struct MatmulStoreParams {
    uint16_t cBurstNum = 0;
    uint16_t burstLen = 0;
    uint16_t srcStride = 0;
    uint32_t dstStride = 0;
    uint16_t oriNSize = 0;
    bool enUnitFlag = false;
    uint64_t quantScalar = 0;
    uint64_t cbufWorkspaceAddr = 0;
};

// All that the template's arguments decide.
struct MatmulDesign {
    enum class Blocks : uint8_t { All, Upper, Lower };
    // How each block of C is divided between two vector cores.
    enum class Halves : uint8_t { None, ByRows, ByColumns };

    MatrixKind a{}, b{}, c{}, bias{};
    AscendC::tiling::TCubeTiling constant{};  // a field above zero overrides the tiling's
    MatmulCallbacks callbacks{};
    Blocks blocks = Blocks::All;
    Halves halves = Halves::None;
    bool is_scaled = false;  // MX
    MatrixKind a_scales{}, b_scales{};
    bool loads_steps = false;  // MDL: one copy brings a whole step's base blocks to L1
    bool takes_bias = true;
    bool has_end = true;
    bool has_bias_per_batch = true;
    bool takes_long_rows = false;
    bool outputs_each_k = false;
    bool pairs_blocks = false;  // OUTER_PRODUCT
    bool splits_channels = false;
    bool has_relu = false;
    bool is_sparse = false;
    bool is_dual_master = false;
    bool is_shared_by_pair = false;  // IBShare of both A and B
};

// A base block of C, and the part of K that it sums, in elements.
struct MatmulBlock {
    uint32_t row = 0, column = 0, k_begin = 0;
    uint32_t m = 0, n = 0, k = 0;
};

enum class MatmulRole : uint8_t { A, B, Bias, Scales, Indices, ScalesOfA, ScalesOfB, Count };

struct Matmul {
    // Direct: the core that makes a call executes it if it can. Client: the block's cube core does.
    enum class Mode : uint8_t { Direct, Client, DualMaster };

    const MatmulDesign* design;
    AscendC::tiling::TCubeTiling tiling{};  // with the shapes that have been set since
    int32_t c_columns = 0;                  // orgKc
    MatmulInput inputs[static_cast<size_t>(MatmulRole::Count)]{};
    Ref workspace{};
    uint64_t scale = 0;
    uint64_t callback_tiling = 0;
    uint64_t callback_data = 0;
    int32_t batches_a = 0;
    int32_t batches_b = 0;
    Mode mode = Mode::Direct;
    uint8_t index = 0;  // among those registered
    bool has_scale = false;
    bool uses_hf32 = false;
    bool hf32_ties_away = false;

    uint32_t position = 0;  // how many blocks the iteration has passed
    MatmulBlock block{};    // the latest that Iterate computed
    uint32_t fetched = 0;   // how many results of an asynchronous call have been taken
    uint64_t fetched_bytes = 0;
    uint32_t ticket = 0;
    bool is_pending = false;  // `ticket` has yet to be awaited
};

struct MatmulOutput {
    MatrixRef global{};
    MatrixRef local{};
    uint8_t atomic = 0;
    bool is_sequential = false;
    bool waits = true;
};

struct MatmulBatch {
    uint32_t a;
    uint32_t b;
    uint32_t stride_a = 0;  // elements
    uint32_t stride_b = 0;
    bool accumulates = false;
    uint32_t rounds = 1;
};

// `tiling` may be null where the design has a constant one.
TOPROPE_API void init_matmul(Matmul& matmul, const AscendC::tiling::TCubeTiling* tiling, const HighLevelCall& call);
// Makes the objects clients of the block's cube core. On that core, serves them and then returns true.
TOPROPE_API bool connect_matmuls(Matmul* const* matmuls, uint32_t count, void* workspace, Site site);
// A size of -1 stays as it is.
TOPROPE_API void set_matmul_shape(Matmul& matmul, int32_t m, int32_t n, int32_t k, const HighLevelCall& call);
TOPROPE_API void set_matmul_input(Matmul& matmul, MatmulRole role, const MatmulInput& input, const HighLevelCall& call);
// `accumulator` is the user's L0C, if the object has none.
TOPROPE_API bool iterate(Matmul& matmul, bool waits, bool accumulates, const Ref& accumulator,
                         const HighLevelCall& call);
// With no destination, returns where an asynchronous Iterate left the result.
TOPROPE_API Ref get_result(Matmul& matmul, const MatmulOutput& output, const HighLevelCall& call);
TOPROPE_API void iterate_all(Matmul& matmul, const MatmulOutput& output, bool is_fake, const HighLevelCall& call);
// With no destination, the results go to the object's workspace.
TOPROPE_API void iterate_batch(Matmul& matmul, const MatmulBatch& batch, const MatmulOutput& output,
                               const HighLevelCall& call);
TOPROPE_API Ref get_batch_result(Matmul& matmul, const MatmulBatch& batch, const MatrixRef& local,
                                 const HighLevelCall& call);
TOPROPE_API void await_matmul(Matmul& matmul, const HighLevelCall& call);
TOPROPE_API void await_fetched_result(const HighLevelCall& call);
TOPROPE_API void end_matmul(Matmul& matmul, const HighLevelCall& call);

}  // namespace toprope::abi
