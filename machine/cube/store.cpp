// Fixpipe: a result leaves L0C, and is converted on the way.
#include <fmt/format.h>

#include <cstring>

#include "machine/copy.h"
#include "machine/cube/unit.h"
#include "machine/report.h"
#include "machine/simd/matrix.h"

namespace toprope::abi {
namespace {

using machine::advanced;
using machine::Core;
using machine::divide_up;
using machine::Flow;
using machine::Refusals;
using machine::Region;
using machine::simd::kResultLineBytes;
using Layout = ResultStore::Layout;

// Documented for a store to L1. One to global memory is bound by its bytes.
constexpr uint32_t kElementsPerCycle = 64;

// The quantisation words of the columns, taken apart.
class ScaleTable {
public:
    ScaleTable(const ResultStore& store, const char* words) {
        const uint64_t padded = machine::round_up(store.columns, kFractalLines);
        for (uint32_t column = 0; column < padded; ++column) {
            uint64_t word = store.scale;
            if (words != nullptr && column < store.columns)
                std::memcpy(&word, words + column * sizeof word, sizeof word);
            // Documented: a float with 10 bits of fraction, a shift and its switch, a 9-bit offset, and the sign.
            factor_.push_back(std::bit_cast<float>(static_cast<uint32_t>(word) & 0xFFFFE000U));
            shift_.push_back((word >> 36U & 1U) != 0 ? static_cast<int32_t>(word >> 32U & 0xFU) + 1 : 0);
            offset_.push_back(static_cast<int32_t>((word >> 37U & 0x1FFU) ^ 0x100U) - 0x100);
            lowest_.push_back((word >> 46U & 1U) != 0 ? INT8_MIN : 0);
        }
    }

    machine::simd::Scales view() const { return {factor_.data(), shift_.data(), offset_.data(), lowest_.data()}; }

private:
    std::vector<float> factor_;
    std::vector<int32_t> shift_;
    std::vector<int32_t> offset_;
    std::vector<int32_t> lowest_;
};

void check_types(const Refusals& call, const ResultStore& store, Space space) {
    const Type from = store.src_type;
    const Type to = store.dst_type == Type::U8 ? Type::I8 : store.dst_type;
    const char* const mode = from == to                              ? (bits_of(to) == 32 ? "NoQuant" : nullptr)
                             : from == Type::F32 && to == Type::F16  ? "F322F16"
                             : from == Type::F32 && to == Type::BF16 ? "F322BF16"
                             : from == Type::F32 && to == Type::I8   ? "QF322B8_PRE or VQF322B8_PRE"
                             : from == Type::I32 && to == Type::F16  ? "DEQF16 or VDEQF16"
                             : from == Type::I32 && to == Type::I8   ? "REQ8 or VREQ8"
                                                                     : nullptr;
    const bool needs_scale = to == Type::I8 || (from == Type::I32 && to == Type::F16);
    const bool is_named = store.mode_from != Type::None;
    const bool fits = from == to ? store.conversion == Conversion::None
                                 : store.conversion != Conversion::None &&
                                       needs_scale == (store.conversion != Conversion::Cast) &&
                                       (!is_named || (store.mode_from == from && store.mode_to == to));
    if (mode == nullptr || !fits) {
        const std::string types = fmt::format("{} to {}", machine::name_of(from), machine::name_of(store.dst_type));
        if (mode == nullptr) call.refuse("cannot convert " + types);
        call.refuse("is given a quantPre that does not convert " + types, fmt::format("set quantPre to {}", mode));
    }
    if (space == Space::L1 && from == to && !machine::running_core->architecture->has_registers)
        call.refuse("must convert a result that it stores in L1",
                    "make dst half, bfloat16_t or 8-bit, and set quantPre");
}

// Columns of the result that are stored as one run of rows.
struct Panel {
    uint32_t first;
    uint32_t columns;
};

class Store {
public:
    Store(Core& core, const Refusals& call, const ResultStore& store, Space space)
        : core_(core),
          call_(call),
          store_(store),
          space_(space),
          size_(bits_of(store.dst_type) / 8),
          // Documented: a store to L1 keeps the fractals, whatever it is told.
          in_rows_(store.layout == Layout::Rows && space == Space::Global) {
        if (in_rows_) {
            panels_.push_back({0, store.columns});
            return;
        }
        // Documented: 8-bit fractals merge in pairs, and an odd one out stays as it is.
        const bool splits = store.layout == Layout::SplitFractals && store.dst_type == Type::F32;
        const uint32_t width = splits ? 8 : size_ == 1 ? 2 * kFractalLines : kFractalLines;
        const auto columns = static_cast<uint32_t>(machine::round_up(store.columns, std::min(width, kFractalLines)));
        for (uint32_t first = 0; first < columns; first += width)
            panels_.push_back({first, std::min(width, columns - first)});
    }

    bool is_in_rows() const { return in_rows_; }

    void run(uint64_t matrix) {
        const bool has_table = store_.conversion == Conversion::ScaledByColumn;
        Region reads[] = {{advanced(store_.src, matrix * store_.src_matrix_stride * machine::kResultFractalBytes),
                           Space::L0C, "src", store_.rows * kResultLineBytes, divide_up(store_.columns, kFractalLines),
                           store_.src_stride * kResultLineBytes, kResultLineBytes},
                          has_table ? scale_words() : Region{{}, Space::L1, "", 0}};
        call_.check_bounds(reads[0], "reads");
        if (has_table) call_.check_bounds(reads[1], "reads");
        std::vector<Region> writes = convert(reads[0], reads[1].ref.data, matrix);
        // Assumed: a table that the same pipe has loaded is there in time.
        const uint8_t follows = call_.empty_units(reads[0], store_.unit_flag) |
                                (reads[1].space == Space::Fixpipe ? machine::bit_of(Pipe::Fix) : 0);
        const auto trace = [&](Flow& flow) { follow(flow, reads[0], reads[1].ref.data, writes); };
        const machine::Announced announced(
            core_,
            {.name = store_.name,
             .site = store_.site,
             .pipe = Pipe::Fix,
             .reads = {reads, has_table ? 2U : 1U},
             .writes = writes,
             .cycles = space_ == Space::L1 ? divide_up(uint64_t{store_.rows} * store_.columns, kElementsPerCycle) : 0,
             .is_atomic = space_ == Space::Global && machine::stores_atomically(core_),
             .trace = std::cref(trace),
             .follows = follows});
        for (const Region& region : writes) {
            if (space_ == Space::Global)
                machine::store_region(core_, region, region.values, region.bytes);
            else
                std::memcpy(region.ref.data, region.values, region.bytes);
        }
    }

private:
    Region scale_words() const {
        const Ref table{core_.local.ub + core_.local[Space::Fixpipe].begin +
                        machine::cube_unit(core_)[CubeRegister::ScaleTable]};
        const Ref words = store_.scales.data != nullptr ? store_.scales : table;
        return {words, machine::likely_space(core_, words) == Space::Fixpipe ? Space::Fixpipe : Space::L1,
                "its quantisation words", store_.columns * sizeof(uint64_t)};
    }

    // Returns a region for each panel, with its values.
    std::vector<Region> convert(const Region& src, const char* words, uint64_t matrix) const {
        thread_local std::vector<char> converted;
        const size_t needed =
            size_t{store_.rows} * machine::round_up(store_.columns, kFractalLines) * size_ + kBlockBytes;
        if (converted.size() < needed) converted.resize(needed);
        std::optional<ScaleTable> table;
        if (store_.conversion >= Conversion::Scaled) table.emplace(store_, words);
        const machine::simd::Scales scales = table ? table->view() : machine::simd::Scales{};
        std::vector<Region> writes;
        for (const Panel& panel : panels_) {
            char* const values = &converted[size_t{store_.rows} * panel.first * size_];
            machine::simd::convert(
                {store_.src_type, store_.dst_type, src.ref.data, src.pitch, store_.rows, panel.first, panel.columns,
                 store_.relu, core_.registers[Register::SaturateFloats] != 0, &scales},
                values);
            const uint64_t row_bytes = uint64_t{panel.columns} * size_;
            Region region = in_rows_ ? Region{advanced(store_.dst, matrix * store_.dst_matrix_stride * size_),
                                              space_,
                                              "dst",
                                              row_bytes,
                                              store_.rows,
                                              store_.dst_stride * size_,
                                              1}
                                     : Region{advanced(store_.dst, writes.size() * store_.dst_stride * kBlockBytes),
                                              space_, "dst", row_bytes * store_.rows};
            region.values = values;
            writes.push_back(region);
        }
        return writes;
    }

    void follow(Flow& flow, const Region& src, const char* words, const std::vector<Region>& writes) const {
        const bool has_bad_word = words != nullptr && flow.is_undefined(words, store_.columns * sizeof(uint64_t));
        for (size_t index = 0; index < panels_.size(); ++index) {
            const Panel& panel = panels_[index];
            const uint64_t pitch = in_rows_ ? writes[index].pitch : uint64_t{panel.columns} * size_;
            for (uint32_t row = 0; row < store_.rows; ++row) {
                const char* const out = writes[index].ref.data + row * pitch;
                for (uint32_t at = 0; at < panel.columns; ++at) {
                    const uint32_t column = panel.first + at;
                    const char* const from = src.piece(column / kFractalLines) + row * kResultLineBytes +
                                             column % kFractalLines * sizeof(float);
                    if (!has_bad_word && column % kFractalLines == 0 && !flow.is_undefined(from, kResultLineBytes)) {
                        at += kFractalLines - 1;
                        continue;
                    }
                    flow.derived(out + size_t{at} * size_, size_, from, sizeof(float));
                    if (has_bad_word)
                        flow.derived(out + size_t{at} * size_, size_, words + column * sizeof(uint64_t),
                                     sizeof(uint64_t));
                }
            }
        }
    }

    Core& core_;
    const Refusals& call_;
    const ResultStore& store_;
    Space space_;
    uint32_t size_;  // of an element that is stored
    bool in_rows_;
    std::vector<Panel> panels_;
};

}  // namespace

void execute(TOPROPE_BORROWED const ResultStore& store) {
    Core* const core = machine::issue_on(CoreKind::Cube, Pipe::Fix, store.name, store.site);
    if (core == nullptr || store.rows == 0 || store.columns == 0) return;
    const Refusals call(*core, store.name, store.site);
    const Space space = core->space_of(store.dst.data) == Space::Global ? Space::Global : Space::L1;
    check_types(call, store, space);
    Store plan(*core, call, store, space);
    call.require("nSize", store.columns, 0, 4095);
    call.require("mSize", store.rows, 0, plan.is_in_rows() ? 8192 : UINT16_MAX);
    call.require("dstStride", store.dst_stride, 1, UINT32_MAX);
    const uint32_t matrices = plan.is_in_rows() ? store.matrices : 1;
    if (matrices > 1) call.require("srcNdStride", store.src_matrix_stride, 0, 512);
    for (uint32_t matrix = 0; matrix < matrices; ++matrix) plan.run(matrix);
}

}  // namespace toprope::abi
