// The Tensor API's Copy. Formats are told by their strides, so a layout that was made by hand works as a named one
// does. Each format has a transposed twin (ND and DN, NZ and ZN, ZZ and NN), and a copy into the twin is the same copy
// with both tensors transposed.
#include "toprope/abi/layout_copy.h"

#include <fmt/format.h>

#include "machine/report.h"
#include "machine/units/cube/unit.h"

namespace toprope::abi {
namespace {

using machine::divide_up;
using machine::kBlockBits;
using machine::Refusals;

constexpr int64_t kUneven = -1;
constexpr int64_t kLines = kFractalLines;
constexpr int64_t kScalePair = 2;
constexpr int64_t kMostBursts = 4095;

int64_t size_of(const LayoutAxis& axis) { return axis.inner * axis.outer; }

// From each element to the next.
int64_t step_of(const LayoutAxis& axis) {
    if (axis.inner == 1) return axis.outer_stride;
    return axis.outer == 1 || axis.outer_stride == axis.inner * axis.inner_stride ? axis.inner_stride : kUneven;
}

bool is_nd(const LayoutView& view) {
    return view.rows.inner == 1 && view.columns.inner == 1 &&
           (view.columns.outer_stride == 1 || view.columns.outer == 1);
}

bool is_nz(const LayoutView& view) {
    return view.columns.inner > 1 && view.columns.inner_stride == 1 && step_of(view.rows) == view.columns.inner;
}

// The only ZZ that a copy takes is that of scales.
bool is_zz(const LayoutView& view) {
    return view.type == Type::F8E8M0 && view.rows.inner == kLines && view.rows.inner_stride == kScalePair &&
           view.columns.inner == kScalePair && view.columns.outer_stride == kBlockBytes;
}

LayoutView transposed(LayoutView view) {
    std::swap(view.rows, view.columns);
    return view;
}

const char* format_of(const LayoutView& view) {
    const LayoutView twin = transposed(view);
    if (is_zz(view) || is_zz(twin)) return is_zz(view) ? "ZZ" : "NN";
    if (is_nz(view) || is_nz(twin)) return is_nz(view) ? "NZ" : "ZN";
    return is_nd(view) ? "ND" : is_nd(twin) ? "DN" : "a layout of no known format";
}

bool has_joined_lines(const LayoutView& image) {
    return image.batch.outer == 1 || image.batch.outer_stride == image.rows.outer * image.rows.outer_stride;
}

void join_lines(LayoutView& image) {
    image.rows.outer *= image.batch.outer;
    image.batch = {};
}

// `count` pieces of `bytes`.
struct Pieces {
    int64_t count;
    int64_t bytes;
    int64_t dst_pitch;
    int64_t src_pitch;
};

class Copier {
public:
    Copier(machine::Core& core, const LayoutCopy& copy)
        : copy_(copy),
          call_(core, copy.name, copy.site),
          dst_(copy.dst),
          src_(copy.src),
          from_(machine::space_of(core, copy.src.ref)),
          to_(machine::space_of(core, copy.dst.ref)) {
        if (copy.has_route && (from_ != copy.from || to_ != copy.to)) {
            call_.refuse(fmt::format("from {} to {} is given tensors in {} and {}", machine::name_of(copy.from),
                                     machine::name_of(copy.to), machine::name_of(from_), machine::name_of(to_)));
        }
        if (from_ == Space::Global) set_origin(src_);
        if (to_ == Space::Global) set_origin(dst_);
    }

    void run() {
        if (from_ != Space::L0C && to_ != Space::Bias && dst_.type != src_.type)
            call_.refuse(fmt::format("does not convert {} to {} on this route", machine::name_of(src_.type),
                                     machine::name_of(dst_.type)));
        if (copy_.windows != nullptr) return load_windows();
        if (call_.is_checked()) check_shapes();
        if (dst_.is_image || src_.is_image) flatten_images();
        // A result's fractals never turn, and the right operand is the left one's twin.
        const bool is_twin = to_ == Space::L0B || (from_ != Space::L0C && to_ != Space::L0A && !is_nd(dst_) &&
                                                   !is_zz(dst_) && (!is_nz(dst_) || is_zz(transposed(dst_))));
        if (is_twin) {
            dst_ = transposed(dst_);
            src_ = transposed(src_);
        }
        // Assumed: it moves what both tensors have.
        matrices_ = std::min(size_of(dst_.batch), size_of(src_.batch));
        rows_ = std::min(size_of(dst_.rows), size_of(src_.rows));
        columns_ = std::min(size_of(dst_.columns), size_of(src_.columns));
        if (matrices_ <= 0 || rows_ <= 0 || columns_ <= 0) return;
        if (from_ == Space::Global &&
            matrices_ * rows_ * columns_ < size_of(src_.batch) * size_of(src_.rows) * size_of(src_.columns))
            call_.warn("is given a source that is larger than its destination, and copies only what fits",
                       "pass a Slice of the source");
        if (from_ == Space::L0C && (to_ == Space::Global || to_ == Space::UB)) return store();
        if (from_ == Space::Global && to_ == Space::L1) return copy_to_l1();
        for (int64_t matrix = 0; matrix < matrices_; ++matrix) copy_one(start_of(dst_, matrix), start_of(src_, matrix));
    }

private:
    static void set_origin(LayoutView& view) {
        if (view.bypasses_l2) view.ref.owner = Ref::global(view.ref.data).owner | Ref::kBypassesL2;
    }

    static uint32_t narrow(int64_t value) { return static_cast<uint32_t>(std::min<int64_t>(value, UINT32_MAX)); }

    [[noreturn]] void refuse_formats() const {
        call_.refuse(fmt::format("has no instruction from {} in {} to {} in {}", format_of(copy_.src),
                                 machine::name_of(from_), format_of(copy_.dst), machine::name_of(to_)));
    }

    int64_t bytes_of(const LayoutView& view, int64_t elements) const {
        const int64_t bits = elements * bits_of(view.type);
        if (bits % 8 != 0) call_.refuse("is given a size or a stride that splits a pair of 4-bit elements");
        if (bits < 0) call_.refuse("is given a negative stride");
        return bits / 8;
    }

    uint32_t units_of(const LayoutView& view, int64_t stride, int64_t unit_bytes) const {
        const int64_t bytes = bytes_of(view, stride);
        if (bytes % unit_bytes != 0)
            call_.refuse(fmt::format("is given a stride of {} bytes, and needs a multiple of {}", bytes, unit_bytes));
        return narrow(bytes / unit_bytes);
    }

    Ref start_of(const LayoutView& view, int64_t matrix) const {
        return machine::advanced(view.ref, static_cast<uint64_t>(bytes_of(view, matrix * view.batch.outer_stride)));
    }

    void require_fractals(const LayoutView& view, int64_t line) const {
        if (!is_nz(view)) refuse_formats();
        if (view.columns.inner == line) return;
        call_.refuse(fmt::format("is given fractals with C0 = {}, and {} takes {} here", view.columns.inner,
                                 machine::name_of(view.type), line),
                     "name the element type or C0 in MakeFrameLayout");
    }
    void require_fractals(const LayoutView& view) const { require_fractals(view, kBlockBits / bits_of(view.type)); }

    void check_shapes() const {
        if (dst_.is_image || src_.is_image) return check_images();
        const int64_t given = size_of(src_.batch);
        if (from_ == Space::L1 && to_ != Space::Fixpipe && given != size_of(dst_.batch)) {
            call_.report(fmt::format("is given a batch of {} in L1, and one of {} in {}", given, size_of(dst_.batch),
                                     machine::name_of(to_)),
                         "pass a Slice, so that both have as many matrices");
        }
        const auto has_fractals = [](const LayoutView& view) {
            return view.type != Type::F8E8M0 && (is_nz(view) || is_nz(transposed(view)));
        };
        if (from_ == Space::Global && to_ == Space::L1 && has_fractals(src_) && given > 1 && size_of(dst_.batch) > 1)
            call_.report("takes no batch of NZ or ZN matrices from global memory", "copy them one by one");
        if (copy_.store != nullptr && copy_.store->receiver == ResultStore::Receiver::BothByColumns && is_nz(dst_))
            call_.report("takes no DUAL_DST_SPLIT_N with a destination in NZ", "split by rows, or store in ND");
    }

    void check_images() const {
        if (from_ == Space::Global && src_.is_image && !is_nz(src_) && src_.images.outer > 1)
            call_.report("changes the format of one feature map at a time", "slice the tensors so that N is 1");
        if (copy_.store != nullptr && copy_.store->conversion >= Conversion::Scaled && !is_nz(dst_))
            call_.report("does not quantise into NHWC or NCHW", "store in NC1HWC0");
    }

    void flatten_images() {
        if (dst_.images.outer != 1 || src_.images.outer != 1) {
            if (!dst_.is_image || !src_.is_image || dst_.images.outer != src_.images.outer || from_ != Space::Global)
                call_.refuse("takes one feature map at a time", "slice the tensor so that N is 1");
            for (int64_t image = 0; image < dst_.images.outer; ++image) {
                LayoutCopy one = copy_;
                for (LayoutView* view : {&one.dst, &one.src}) {
                    view->ref = machine::advanced(
                        view->ref, static_cast<uint64_t>(bytes_of(*view, image * view->images.outer_stride)));
                    view->images = {};
                }
                execute(one);
            }
            dst_.batch.outer = 0;
            return;
        }
        const bool can_join = (!dst_.is_image || has_joined_lines(dst_)) && (!src_.is_image || has_joined_lines(src_));
        if (dst_.is_image && src_.is_image && (!can_join || dst_.rows.outer != src_.rows.outer)) return;
        if (!can_join) unimplemented("a Copy between a matrix and a feature map whose lines lie apart", copy_.site);
        if (dst_.is_image) join_lines(dst_);
        if (src_.is_image) join_lines(src_);
    }

    // For two tensors of one format.
    Pieces pieces() const {
        Pieces all{};
        if (is_nd(dst_) && is_nd(src_)) {
            all = {rows_, columns_, step_of(dst_.rows), step_of(src_.rows)};
        } else if (is_zz(dst_) && is_zz(src_)) {
            all = {rows_ / kLines, columns_ * kLines, dst_.rows.outer_stride, src_.rows.outer_stride};
        } else if (is_nz(dst_) && is_nz(src_) && dst_.columns.inner == src_.columns.inner) {
            all = {columns_ / dst_.columns.inner, rows_ * dst_.columns.inner, dst_.columns.outer_stride,
                   src_.columns.outer_stride};
        } else {
            refuse_formats();
        }
        if (all.count == 1 || (all.dst_pitch == all.bytes && all.src_pitch == all.bytes))
            all = {1, all.count * all.bytes, 0, 0};
        return {all.count, bytes_of(src_, all.bytes), bytes_of(src_, all.dst_pitch), bytes_of(src_, all.src_pitch)};
    }

    // `unit` is the elements that travel as one.
    void copy_to_fractals(int64_t unit, int64_t rows, int64_t columns, int64_t src_stride, int64_t dst_stride,
                          bool is_column_major) const {
        const int64_t bytes = bytes_of(src_, unit);
        execute(NdToNz{copy_.name, copy_.site, dst_.ref, src_.ref, narrow(bytes), narrow(rows), narrow(columns),
                       units_of(src_, src_stride, bytes), units_of(dst_, dst_stride, kBlockBytes), 1, narrow(matrices_),
                       units_of(src_, src_.batch.outer_stride, bytes), units_of(dst_, dst_.batch.outer_stride, bytes),
                       is_column_major});
    }

    void copy_to_l1() const {
        const bool is_plain = is_nd(src_) || is_nd(transposed(src_));
        // A pair of scales is one 16-bit element of the transposed matrix.
        if (is_zz(dst_) && !is_zz(src_)) {
            if (!is_nd(src_) && !(is_nz(src_) && src_.columns.inner == kScalePair)) refuse_formats();
            const int64_t stride = is_nd(src_) ? step_of(src_.rows) : src_.columns.outer_stride;
            return copy_to_fractals(kScalePair, divide_up(columns_, kScalePair), rows_, stride, dst_.rows.outer_stride,
                                    is_nd(src_));
        }
        if (is_nz(dst_) && is_plain) {
            require_fractals(dst_);
            const int64_t unit = bits_of(src_.type) == 4 ? 2 : 1;
            if (bits_of(src_.type) > 32 || (unit == 2 && !is_nd(src_))) refuse_formats();
            return copy_to_fractals(unit, rows_, divide_up(columns_, unit),
                                    step_of(is_nd(src_) ? src_.rows : src_.columns), dst_.columns.outer_stride,
                                    !is_nd(src_));
        }
        const Pieces all = pieces();
        PieceCopy copy{copy_.name,
                       copy_.site,
                       dst_.ref,
                       src_.ref,
                       narrow(all.count),
                       narrow(all.bytes),
                       static_cast<uint64_t>(all.src_pitch),
                       static_cast<uint64_t>(all.dst_pitch)};
        copy.loops = {narrow(matrices_), 1, static_cast<uint64_t>(bytes_of(src_, src_.batch.outer_stride)),
                      static_cast<uint64_t>(bytes_of(dst_, dst_.batch.outer_stride))};
        execute(copy);
    }

    void copy_one(const Ref& dst, const Ref& src) const {
        if (from_ == Space::L1 && (to_ == Space::L0A || to_ == Space::L0B))
            return dst_.type == Type::F8E8M0 ? load_scales(dst, src) : load_operand(dst, src);
        if (from_ == Space::L1 && (to_ == Space::Bias || to_ == Space::Fixpipe)) return load_table(dst, src);
        if ((from_ == Space::Global && to_ == Space::UB) || (from_ == Space::UB && to_ == Space::Global))
            return copy_for_vectors(dst, src);
        refuse_formats();
    }

    void load_operand(const Ref& dst, const Ref& src) const {
        const bool transposes = !is_nz(src_);
        const LayoutView lines = transposes ? transposed(src_) : src_;
        require_fractals(dst_);
        require_fractals(lines);
        const int64_t side = std::max(kLines, dst_.columns.inner);
        if (transposes && (rows_ % side != 0 || columns_ % side != 0))
            call_.refuse(fmt::format("transposes {} in squares of {}, and is given {} x {} elements",
                                     machine::name_of(src_.type), side, rows_, columns_));
        execute(TileLoad{copy_.name, copy_.site, dst, src, src_.type, divide_up(transposes ? columns_ : rows_, kLines),
                         divide_up(transposes ? rows_ : columns_, lines.columns.inner),
                         static_cast<int32_t>(units_of(lines, lines.columns.outer_stride, kFractalBytes)),
                         units_of(dst_, dst_.columns.outer_stride, kFractalBytes), transposes});
    }

    void load_scales(const Ref& operand, const Ref& src) const {
        if (!is_zz(dst_) || !is_zz(src_) || matrices_ != 1) refuse_formats();
        execute(ScaleLoad{copy_.name, copy_.site, operand, src, divide_up(rows_, kLines),
                          divide_up(columns_, kScalePair), units_of(src_, src_.rows.outer_stride, kBlockBytes),
                          units_of(dst_, dst_.rows.outer_stride, kBlockBytes)});
    }

    void load_table(const Ref& dst, const Ref& src) const {
        if (!is_nd(dst_) || !is_nd(src_)) refuse_formats();
        const bool widens = dst_.type == Type::F32 && contains(type_set(Type::F16, Type::BF16), src_.type);
        if (to_ == Space::Bias && !widens && (dst_.type != src_.type || bits_of(dst_.type) != 32))
            call_.refuse(fmt::format("cannot make a bias of {} from {}", machine::name_of(dst_.type),
                                     machine::name_of(src_.type)));
        const uint32_t unit = to_ == Space::Bias ? kBlockBytes : 2 * kBlockBytes;
        for (int64_t row = 0; row < rows_; ++row) {
            const CopyInstruction copy{copy_.name,
                                       copy_.site,
                                       Route::LocalToLocal,
                                       CopyInstruction::Form::Blocks,
                                       1,
                                       machine::advanced(dst, bytes_of(dst_, row * step_of(dst_.rows))),
                                       machine::advanced(src, bytes_of(src_, row * step_of(src_.rows))),
                                       1,
                                       divide_up(bytes_of(src_, columns_), unit)};
            if (to_ == Space::Bias)
                execute(BiasCopy{copy, dst_.type, src_.type, unit});
            else
                execute(copy);
        }
    }

    void copy_for_vectors(const Ref& dst, const Ref& src) const {
        const Pieces all = pieces();
        const bool loads = to_ == Space::UB;
        const int64_t local_pitch = loads ? all.dst_pitch : all.src_pitch;
        const int64_t global_gap = (loads ? all.src_pitch : all.dst_pitch) - all.bytes;
        if (all.count > 1 && (local_pitch % kBlockBytes != 0 || local_pitch < all.bytes || global_gap < 0)) {
            call_.refuse(fmt::format("is given rows of {} bytes that lie {} apart in UB and {} in global memory",
                                     all.bytes, local_pitch, global_gap + all.bytes),
                         "rows may not overlap, and each must start at a multiple of 32 bytes in UB");
        }
        const uint32_t local = all.count > 1 ? narrow((local_pitch - all.bytes) / kBlockBytes) : 0;
        const uint32_t global = all.count > 1 ? narrow(global_gap) : 0;
        for (int64_t first = 0; first < all.count; first += kMostBursts) {
            execute(CopyInstruction{
                copy_.name, copy_.site, loads ? Route::GlobalToLocal : Route::LocalToGlobal,
                CopyInstruction::Form::Padded, static_cast<uint8_t>(divide_up(bits_of(src_.type), 8)),
                machine::advanced(dst, first * all.dst_pitch), machine::advanced(src, first * all.src_pitch),
                narrow(std::min(kMostBursts, all.count - first)), static_cast<uint64_t>(all.bytes),
                loads ? global : local, loads ? local : global});
        }
    }

    void load_windows() const {
        if (!src_.is_image || to_ != Space::L0A || src_.images.outer != 1 || !has_joined_lines(src_))
            call_.refuse("with Img2ColParams takes one whole NC1HWC0 feature map, from L1 to L0A");
        require_fractals(src_);
        require_fractals(dst_);
        WindowLoad load = *copy_.windows;
        load.channels = narrow(size_of(src_.columns));
        write_register(CubeRegister::LeftMap,
                       copy_.window_padding |
                           feature_map(static_cast<uint16_t>(src_.batch.outer), static_cast<uint16_t>(src_.rows.outer)),
                       copy_.site);
        write_register(
            CubeRegister::LoadRepeat,
            load_repeat(0, 1, 0, static_cast<uint16_t>(units_of(dst_, dst_.columns.outer_stride, kFractalBytes))),
            copy_.site);
        execute(load);
    }

    void choose_layout(ResultStore& store) const {
        using Layout = ResultStore::Layout;
        if (is_nz(dst_)) {
            const bool splits = store.layout == Layout::SplitFractals && dst_.type == Type::F32;
            require_fractals(dst_, splits ? kLines / 2 : bits_of(dst_.type) == 8 ? 2 * kLines : kLines);
            store.layout = splits ? Layout::SplitFractals : Layout::Fractals;
            store.dst_stride = static_cast<uint64_t>(dst_.columns.outer_stride);
            store.stride_unit_bytes = bits_of(dst_.type) / 8;
            return;
        }
        if (!is_nd(dst_) && !is_nd(transposed(dst_))) refuse_formats();
        store.layout = is_nd(dst_) ? Layout::Rows : Layout::Columns;
        store.dst_stride = static_cast<uint64_t>(std::max<int64_t>(step_of(is_nd(dst_) ? dst_.rows : dst_.columns), 1));
    }

    void store() const {
        require_fractals(src_, kLines);
        ResultStore store = copy_.store != nullptr ? *copy_.store : blank_store(copy_);
        store.rows = narrow(rows_);
        store.columns = narrow(columns_);
        store.src_stride = narrow(src_.columns.outer_stride / kLines);
        if (store.conversion == Conversion::None && dst_.type != src_.type) store.conversion = Conversion::Cast;
        if (store.conversion == Conversion::Cast && (src_.type != Type::F32 || bits_of(dst_.type) != 16))
            call_.refuse(fmt::format("converts {} to {} only with a quantisation parameter",
                                     machine::name_of(src_.type), machine::name_of(dst_.type)));
        choose_layout(store);
        const bool has_own_words = size_of(copy_.scales.batch) > 1;
        if (has_own_words && size_of(copy_.scales.batch) < matrices_)
            call_.refuse("is given fewer rows of quantisation words than matrices");
        const int64_t together = is_nz(dst_) || has_own_words ? 1 : matrices_;
        store.matrices = narrow(together);
        store.src_matrix_stride = narrow(src_.batch.outer_stride / kLines);
        store.dst_matrix_stride = static_cast<uint64_t>(dst_.batch.outer_stride);
        for (int64_t matrix = 0; matrix < matrices_; matrix += together) {
            store.dst = start_of(dst_, matrix);
            store.src = start_of(src_, matrix);
            store.scales = start_of(copy_.scales, has_own_words ? matrix : 0);
            execute(store);
        }
    }

    const LayoutCopy& copy_;
    Refusals call_;
    LayoutView dst_;
    LayoutView src_;
    Space from_;
    Space to_;
    int64_t matrices_ = 0;
    int64_t rows_ = 0;
    int64_t columns_ = 0;
};

}  // namespace

void execute(TOPROPE_BORROWED const LayoutCopy& copy) { Copier(machine::core_at(copy.site), copy).run(); }

}  // namespace toprope::abi
