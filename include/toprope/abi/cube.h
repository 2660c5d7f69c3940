// The records of the cube core's instructions. Where an operand lies follows from its address.
#pragma once

#include "toprope/abi/instruction.h"

namespace toprope::abi {

// A fractal is 16 lines of one 32-byte block. In L0C a line is 16 elements.
inline constexpr uint32_t kFractalLines = 16;
inline constexpr uint32_t kFractalBytes = kFractalLines * kBlockBytes;
// In the MX formats, this many elements along k share a scale.
inline constexpr uint32_t kScaledElements = 32;
// The scales of an operand in L0A or L0B lie in a memory of their own, at the operand's address divided by this.
inline constexpr uint32_t kScaleAddressRatio = 16;

// Rows of global memory or UB, cut into blocks and laid out in L1 or UB. A row's last block is filled with zeros.
struct NdToNz {
    const char* name;
    Site site;
    Ref dst;
    Ref src;
    uint32_t element_bytes;  // a pair of int4b_t counts as one element
    uint32_t rows;
    uint32_t columns;
    uint64_t src_row_stride;      // elements
    uint32_t dst_block_stride;    // blocks, between two pieces of one row
    uint32_t dst_row_stride = 1;  // blocks
    uint32_t matrices = 1;
    uint64_t src_matrix_stride = 0;  // elements
    uint32_t dst_matrix_stride = 0;  // elements
    bool is_column_major = false;    // the source is DN, and `src_row_stride` lies between its columns
    bool packs_rows = false;         // each takes four elements and not a block, and the strides in `dst` are unused
};

// Pieces of any length, from global memory to L1 or from L1 to L0C. Each may be padded on both sides.
struct PieceCopy {
    const char* name;
    Site site;
    Ref dst;
    Ref src;
    uint32_t pieces;
    uint32_t bytes;
    uint64_t src_pitch;  // bytes, from start to start
    uint64_t dst_pitch;
    uint32_t left_pad_bytes = 0;
    uint32_t right_pad_bytes = 0;
    uint32_t element_bytes = 1;
    bool has_pad_value = false;  // otherwise a piece is padded with its first element
    uint64_t pad_value = 0;
    CopyLoops loops{};
};

// From L1 to the UB of one of the block's vector cores.
struct CopyToVectorCore {
    CopyInstruction copy;
    uint8_t vector_core;
};

// Columns of 16 elements in UB, joined into rows of global memory.
struct NzToNd {
    const char* name;
    Site site;
    Ref dst;
    Ref src;
    uint32_t element_bytes;
    uint32_t rows;
    uint32_t columns;
    uint32_t src_column_stride;  // rows
    uint64_t dst_row_stride;     // elements
    uint32_t matrices = 1;
    uint32_t src_matrix_stride = 0;  // 256 elements
    uint64_t dst_matrix_stride = 0;  // elements
};

// From UB to L1, by way of rows in global memory: `rows` lays them out, and `layout` has no source of its own.
struct StagedNdToNz {
    CopyInstruction rows;
    NdToNz layout;
};

// From L1 to the bias table, which holds 32-bit values. `copy.length` counts the source's bytes, in units.
struct BiasCopy {
    CopyInstruction copy;
    Type dst_type;
    Type src_type;
    uint32_t unit_bytes = 64;
};

// Whole fractals, from L1 or global memory to L0A, L0B or L1.
struct FractalLoad {
    enum class Form : uint8_t {
        Plain,
        Transposed,    // each 16-bit fractal
        Squares,       // transposes squares of 1, 2 or 4 fractals, which `first` and `src_stride` then count
        LooseSquares,  // the same, counted in fractals, and with `src_fractal_gap` between those of a square
    };
    const char* name;
    Site site;
    Ref dst;
    Ref src;
    Type type;
    Form form;
    uint32_t repeats;
    uint32_t src_stride;
    uint32_t dst_gap = 0;          // fractals
    uint32_t dst_fractal_gap = 0;  // between the fractals of one square
    uint32_t first = 0;
    bool descends = false;
    Ref indices{};  // of a sparse matrix: 128 bytes of L1 for each fractal
    uint32_t src_fractal_gap = 0;
};

// A rectangle of fractals out of an NZ matrix in L1 or global memory, which arrives as an NZ matrix in L0A, L0B or L1.
// A group is 16 lines. Transposed, the source's columns become the lines.
struct TileLoad {
    const char* name;
    Site site;
    Ref dst;
    Ref src;
    Type type;
    uint32_t groups;
    uint32_t blocks;
    int32_t src_stride;  // fractals, between two columns of them
    uint32_t dst_stride;
    bool transposes = false;
    uint32_t first_group = 0;
    uint32_t first_block = 0;
};

// The MX scales of an operand, from L1. A block holds two neighbouring scales of each of 16 lines, and a group's blocks
// follow each other along k.
struct ScaleLoad {
    const char* name;
    Site site;
    Ref operand;  // in L0A or L0B; it is not touched
    Ref src;
    uint32_t groups;
    uint32_t blocks;
    uint32_t src_stride;  // blocks, between two groups
    uint32_t dst_stride;
    uint32_t first_group = 0;
    uint32_t first_block = 0;
};

// Left, right, top and bottom padding follow the width and the height.
constexpr uint64_t feature_map(uint16_t height, uint16_t width, uint8_t left = 0, uint8_t right = 0, uint8_t top = 0,
                               uint8_t bottom = 0) {
    return width | uint64_t{height} << 16U | uint64_t{left} << 32U | uint64_t{right} << 40U | uint64_t{top} << 48U |
           uint64_t{bottom} << 56U;
}

// `dst_stride` counts fractals, as do the top 16 bits, which say where in its first column the destination starts.
constexpr uint64_t load_repeat(uint16_t stride, uint8_t times, uint8_t along_k, uint16_t dst_stride = 0) {
    return stride | uint64_t{times} << 16U | uint64_t{along_k} << 24U | uint64_t{dst_stride} << 32U;
}

// Part of the matrix that im2col makes of an NC1HWC0 image in L1: a row for each window, and a column for each of its
// elements. L0B always receives it transposed. The image's size, the padding value, the boundary and the repeats come
// from the cube registers.
struct WindowLoad {
    struct Axis {
        uint32_t filter = 1;
        uint32_t stride = 1;
        uint32_t dilation = 1;
    };
    const char* name;
    Site site;
    Ref dst;
    Ref src;
    Type type;
    uint32_t channels;
    uint32_t rows;
    uint32_t columns;
    uint32_t first_row = 0;
    uint32_t first_column = 0;
    bool transposes = false;
    Axis across{};
    Axis down{};
    bool uses_right_map = false;
    bool is_strided = false;    // the destination is NZ, with the stride of CubeRegister::LoadRepeat
    bool needs_stride = false;  // otherwise a stride of zero there packs the columns
};

// The first form of that load: one fractal for each repeat, starting from a window's corner.
struct WindowWalk {
    WindowLoad load;  // without its channels, rows and columns
    int32_t left;
    int32_t top;
    uint32_t channel_block;
    uint32_t filter_x;
    uint32_t filter_y;
    uint32_t repeats;
    uint32_t dst_stride;  // fractals
    bool walks_rows;
    bool has_few_channels;
};

// Lengths count blocks in L1, and fractals in L0A and L0B.
struct ConstantFill {
    const char* name;
    Site site;
    Ref dst;
    uint32_t element_bytes;
    uint64_t value;
    uint32_t repeats;
    uint32_t length;
    uint32_t gap = 0;
};

// The `unitFlag` of a product or of a store of its result.
enum class UnitFlag : uint8_t { Off = 0, Keep = 2, Flip = 3 };

// C (m x n, in L0C) = start + A (m x k, in L0A) * B (k x n, in L0B).
struct MatrixProduct {
    enum class Start : uint8_t { Zero, Accumulator, Bias };
    // Of A's fractals: a row of them and then the next, or a column and then the next.
    enum class Order : uint8_t { ZZ, NZ };
    const char* name;
    Site site;
    Ref c;
    Ref a;
    Ref b;
    Type type;  // of A and B. C holds int32_t for an integer type, and otherwise float
    uint32_t m;
    uint32_t n;
    uint32_t k;
    Start start = Start::Zero;
    Ref bias{};  // without one, Start::Bias reads the table from its beginning
    UnitFlag unit_flag = UnitFlag::Off;
    bool aligns_k_to_16 = false;
    bool is_sparse = false;
    Order a_order = Order::ZZ;
    bool takes_vector = true;  // with one row, A is k elements in a line, and so are its scales
    Type b_type = Type::None;  // where it is another 8-bit or 4-bit float than A's
    bool is_scaled = false;    // by what ScaleLoad has given both operands, with a dst_stride of k / 64
};

// How a store converts.
enum class Conversion : uint8_t { None, Cast, Scaled, ScaledByColumn };

// From L0C to global memory, L1 or UB.
struct ResultStore {
    enum class Layout : uint8_t { Rows, Fractals, SplitFractals, Columns };
    // Whose UB it goes to. The first half of a result that is split goes to the first vector core.
    enum class Receiver : uint8_t { First, Second, BothByRows, BothByColumns };
    const char* name;
    Site site;
    Ref dst;
    Ref src;
    Type dst_type;
    Type src_type;
    uint32_t rows;
    uint32_t columns;
    uint32_t src_stride;  // rows, between columns of fractals
    uint64_t dst_stride;  // elements between rows or columns, or units between columns of fractals
    Layout layout = Layout::Rows;
    Conversion conversion = Conversion::None;
    uint64_t scale = 0;  // a quantisation word
    // A word for each column, in L1 or the fixpipe buffer. Without it, CubeRegister::ScaleTable says where they are.
    Ref scales{};
    bool relu = false;
    UnitFlag unit_flag = UnitFlag::Off;
    uint32_t matrices = 1;           // for Layout::Rows and Layout::Columns
    uint32_t src_matrix_stride = 0;  // rows
    uint64_t dst_matrix_stride = 0;  // elements
    // What the user's quantPre converts from and to, where there is one to check. I8 stands for both signs.
    Type mode_from = Type::None;
    Type mode_to = Type::None;
    uint32_t src_row_stride = 1;  // for Layout::Columns
    Receiver receiver = Receiver::First;
    bool leaks = false;  // ReLU multiplies negative values by CubeRegister::Slope, and not by the scale
    uint32_t stride_unit_bytes = kBlockBytes;
    bool may_reach_ub = true;
};

enum class CubeRegister : uint8_t {
    Hf32,
    Hf32TiesToZero,
    LeftMap,  // a feature_map
    RightMap,
    LoadPadding,
    LoadBoundary,  // bytes
    LoadRepeat,    // a load_repeat
    Matrices,      // of a store in rows: their number and source stride, 16 bits each, then the destination's stride
    Scale,
    ScaleTable,  // an address in the fixpipe buffer
    ReluTable,
    ClearedUnitFlags,
    Slope,       // a float's bits
    ColumnStep,  // a ResultStore's src_row_stride
    HiFloat8,    // the C API's 8-bit floats are read as hifloat8_t
    NzStrides,   // of the C API's copies to NZ: matrices, then row, block and matrix strides, 16 bits each
    CopyPadding,
    Count
};
TOPROPE_API void write_register(CubeRegister which, uint64_t value, Site site);
TOPROPE_API uint64_t read_register(CubeRegister which, Site site);
TOPROPE_API void clear_unit_flags(Site site);
// Those that the C API's padded copies to L1 run in.
TOPROPE_API CopyLoops& l1_copy_loops(Site site);

// CopyInstruction reaches L1, the bias table and the fixpipe buffer too. Within a high-level call, these records may
// hold values beyond the ranges of the public calls.
TOPROPE_API void execute(TOPROPE_BORROWED const NdToNz& copy);
TOPROPE_API void execute(TOPROPE_BORROWED const StagedNdToNz& copy);
TOPROPE_API void execute(TOPROPE_BORROWED const NzToNd& copy);
TOPROPE_API void execute(TOPROPE_BORROWED const BiasCopy& copy);
TOPROPE_API void execute(TOPROPE_BORROWED const FractalLoad& load);
TOPROPE_API void execute(TOPROPE_BORROWED const PieceCopy& copy);
TOPROPE_API void execute(TOPROPE_BORROWED const CopyToVectorCore& copy);
TOPROPE_API void execute(TOPROPE_BORROWED const TileLoad& load);
TOPROPE_API void execute(TOPROPE_BORROWED const ScaleLoad& load);
TOPROPE_API void execute(TOPROPE_BORROWED const WindowLoad& load);
TOPROPE_API void execute(TOPROPE_BORROWED const WindowWalk& walk);
TOPROPE_API void execute(TOPROPE_BORROWED const ConstantFill& fill);
TOPROPE_API void execute(TOPROPE_BORROWED const MatrixProduct& product);
TOPROPE_API void execute(TOPROPE_BORROWED const ResultStore& store);

}  // namespace toprope::abi
