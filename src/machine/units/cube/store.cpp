// Fixpipe: a result leaves L0C, and is converted on the way.
#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "machine/report.h"
#include "machine/simd/matrix.h"
#include "machine/units/copy/copy.h"
#include "machine/units/cube/unit.h"
#include "machine/units/cube/unset_result.h"
#include "toprope/language/small_floats.h"

namespace toprope::abi {
namespace {

using machine::advanced;
using machine::Core;
using machine::divide_up;
using machine::Flow;
using machine::Refusals;
using machine::TouchedBytes;
using machine::simd::kResultLineBytes;
using Layout = ResultStore::Layout;
using Receiver = ResultStore::Receiver;

// The quantisation words of the columns, taken apart.
class ScaleTable {
public:
    ScaleTable(Core& core, const ResultStore& store, const char* words) {
        constexpr uint32_t kOne = 0x3F800000;
        constexpr uint32_t kFactorBits = 0xFFFFE000;
        if (store.leaks)
            slope_ = std::bit_cast<float>(static_cast<uint32_t>(core.registers[CubeRegister::Slope]) & kFactorBits);
        const uint64_t padded = machine::round_up(store.columns, kFractalLines);
        for (uint32_t column = 0; column < padded; ++column) {
            uint64_t word = store.conversion >= Conversion::Scaled ? store.scale : kOne;
            if (words != nullptr && column < store.columns)
                std::memcpy(&word, words + column * sizeof word, sizeof word);
            word &= core.architecture->kept_quantization_bits;
            // Documented: a float with 10 bits of fraction, a shift and its switch, a 9-bit offset, and the sign.
            factor_.push_back(std::bit_cast<float>(static_cast<uint32_t>(word) & kFactorBits));
            shift_.push_back((word >> 36U & 1U) != 0 ? static_cast<int32_t>(word >> 32U & 0xFU) + 1 : 0);
            offset_.push_back(static_cast<int32_t>((word >> 37U & 0x1FFU) ^ 0x100U) - 0x100);
            lowest_.push_back((word >> 46U & 1U) != 0 ? INT8_MIN : 0);
        }
    }

    void check_factors(const Refusals& call, uint32_t columns) const {
        const auto is_taken = [](float factor) { return factor == 0 || std::isnormal(factor); };
        const std::span used(factor_.data(), columns);
        const auto wrong = std::ranges::find_if_not(used, is_taken);
        if (wrong == used.end() && is_taken(slope_.value_or(0))) return;
        call.report(fmt::format("is given a factor of {}, and takes no infinite, NaN or subnormal one",
                                wrong != used.end() ? *wrong : slope_.value_or(0)),
                    "the low 32 bits of a quantisation word are the bits of a float, not its value");
    }

    machine::simd::Scales view() const {
        return {factor_.data(), shift_.data(), offset_.data(), lowest_.data(), slope_ ? &*slope_ : nullptr};
    }

private:
    std::vector<float> factor_;
    std::vector<int32_t> shift_;
    std::vector<int32_t> offset_;
    std::vector<int32_t> lowest_;
    std::optional<float> slope_;
};

// What a store can do to a type, and the names of the modes that do it. I8 stands for both signs.
struct Route {
    Type from;
    Type to;
    const char* unscaled;
    const char* scaled;
    bool is_scaled_everywhere = false;
};

constexpr Route kRoutes[] = {
    {Type::I32, Type::I32, "NoQuant", nullptr},
    {Type::F32, Type::F32, "NoQuant", "QF322F32_PRE or VQF322F32_PRE"},
    {Type::F32, Type::F16, "F322F16", "QF322F16_PRE or VQF322F16_PRE"},
    {Type::F32, Type::BF16, "F322BF16", "QF322BF16_PRE or VQF322BF16_PRE"},
    {Type::F32, Type::I8, nullptr, "QF322B8_PRE or VQF322B8_PRE", true},
    {Type::I32, Type::F16, nullptr, "DEQF16 or VDEQF16", true},
    {Type::I32, Type::I8, nullptr, "REQ8 or VREQ8", true},
    {Type::I32, Type::BF16, nullptr, "QS322BF16_PRE or VQS322BF16_PRE"},
    {Type::F32, Type::F8E4M3, nullptr, "QF322FP8_PRE or VQF322FP8_PRE"},
    {Type::F32, Type::HiF8, nullptr, "QF322HIF8_PRE or VQF322HIF8_PRE"},
};

void check_types(const Core& core, const Refusals& call, const ResultStore& store, Space space) {
    const bool converts_freely = core.architecture->converts_results_freely;
    const Type from = store.src_type;
    const Type to = store.dst_type == Type::U8 ? Type::I8 : store.dst_type;
    const auto* const route =
        std::ranges::find_if(kRoutes, [&](const Route& row) { return row.from == from && row.to == to; });
    const bool exists = route != std::end(kRoutes);
    const char* const unscaled = exists ? route->unscaled : nullptr;
    const char* const scaled = exists && (converts_freely || route->is_scaled_everywhere) ? route->scaled : nullptr;
    const bool fits = store.conversion >= Conversion::Scaled
                          ? scaled != nullptr
                          : unscaled != nullptr && (from == to) == (store.conversion == Conversion::None);
    if (!fits || (store.mode_from != Type::None && (store.mode_from != from || store.mode_to != to))) {
        const std::string types = fmt::format("{} to {}", machine::name_of(from), machine::name_of(store.dst_type));
        if (unscaled == nullptr && scaled == nullptr) call.refuse("cannot convert " + types);
        call.refuse("is given a quantPre that does not convert " + types,
                    fmt::format("set quantPre to {}", unscaled != nullptr ? unscaled : scaled));
    }
    if (space == Space::L1 && from == to && !converts_freely)
        call.refuse("must convert a result that it stores in L1",
                    "make dst half, bfloat16_t or 8-bit, and set quantPre");
    if (store.leaks && to == Type::I32) unimplemented("a leaky ReLU on int32_t results", store.site);
}

void check_split(const Refusals& call, const ResultStore& store) {
    const bool by_rows = store.receiver == Receiver::BothByRows;
    if (store.conversion != Conversion::None || store.relu || store.layout == Layout::Columns)
        call.refuse("splits its result between two vector cores, and then takes no quantPre, ReLU or NZ2DN");
    if ((by_rows ? store.rows % 2 : store.columns % (2 * kFractalLines)) != 0) {
        call.refuse(by_rows ? fmt::format("splits mSize = {}, and takes an even number", store.rows)
                            : fmt::format("splits nSize = {}, and takes a multiple of 32", store.columns));
    }
}

// Columns of the result that are stored as one run of rows.
struct Panel {
    uint32_t first;
    uint32_t columns;
};

// One destination's share of a store.
class Store {
public:
    Store(Core& core, const Refusals& call, const ResultStore& store, Space space)
        : core_(core), call_(call), store_(store), space_(space), size_(bits_of(store.dst_type) / 8) {
        // Documented: the first chips keep the fractals in a store to L1, whatever they are told.
        const bool keeps_fractals = space == Space::L1 && !core.architecture->converts_results_freely;
        by_columns_ = store.layout == Layout::Columns;
        is_plain_ = (store.layout == Layout::Rows || by_columns_) && !keeps_fractals;
        if (is_plain_) {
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

    void run() {
        const bool is_limited = is_plain_ && !core_.architecture->converts_results_freely;
        call_.require("mSize", store_.rows, 0, is_limited ? 8192 : UINT16_MAX);
        if (by_columns_) call_.require("srcNzC0Stride", store_.src_row_stride, 1, UINT16_MAX);
        const uint32_t matrices = is_plain_ ? store_.matrices : 1;
        if (matrices > 1 && is_limited) call_.require("srcNdStride", store_.src_matrix_stride / kFractalLines, 0, 512);
        if (call_.is_checked() && matrices != 0) check_layout();
        // Fixpipe leaves its own count in the register.
        if (is_plain_) machine::cube_unit(core_).has_described_matrices = true;
        for (uint32_t matrix = 0; matrix < matrices; ++matrix) run(matrix);
    }

private:
    void check_layout() const {
        const TouchedBytes first = target(0, 0);
        const bool accumulates = space_ == Space::Global && machine::stores_atomically(core_);
        const machine::Steps lines{is_plain_ ? first.count : panels_.size(),
                                   is_plain_ ? first.pitch : store_.dst_stride * store_.stride_unit_bytes};
        // Each matrix is an instruction of its own here, so those that overlap show as a race.
        if (!accumulates) call_.report_overlap("dstStride must span a whole line of the result", first.bytes, lines);
        const bool has_flags = store_.unit_flag != UnitFlag::Off;
        if (by_columns_ && has_flags && store_.src_row_stride != 1)
            call_.report("takes a unitFlag only if srcNzC0Stride is 1", "order it after Mmad with HardEvent::M_FIX");
        if (is_plain_) return;
        const uint32_t width = std::min(panels_.front().columns, kFractalLines);
        if (store_.columns % width != 0) {
            call_.report(fmt::format("keeps NZ with nSize = {}, and takes a multiple of {}", store_.columns, width),
                         "round nSize up; only a store in rows or columns takes any size");
        }
        if (width != kFractalLines && has_flags && !core_.architecture->has_combined_cores)
            call_.report("cannot both split channels and take a unitFlag", "order it after Mmad with HardEvent::M_FIX");
        if (space_ == Space::Global && reinterpret_cast<uintptr_t>(store_.dst.data) % kBlockBytes != 0) {
            call_.report("stores NZ at a global address that is not a multiple of 32 bytes",
                         "only a store in rows takes any address", Kind::Misaligned);
        }
    }

    void run(uint64_t matrix) {
        const bool has_table = store_.conversion == Conversion::ScaledByColumn;
        TouchedBytes reads[] = {{advanced(store_.src, matrix * store_.src_matrix_stride * kResultLineBytes), Space::L0C,
                                 "src", spanned_rows() * kResultLineBytes, divide_up(store_.columns, kFractalLines),
                                 store_.src_stride * kResultLineBytes, kResultLineBytes},
                                has_table ? scale_words() : TouchedBytes{{}, Space::L1, "", 0}};
        reads[0].type = store_.src_type;
        call_.check_bounds(reads[0], "reads");
        if (has_table) call_.check_bounds(reads[1], "reads");
        call_.empty_units(reads[0], store_.unit_flag);
        // Assumed: a table that the same pipe has loaded is there in time.
        if (reads[1].space == Space::Fixpipe) machine::follow(core_, Pipe::Fix, Pipe::Fix);
        std::vector<TouchedBytes> writes = convert(reads[0], reads[1].ref.data, matrix);
        const auto trace = [&](Flow& flow) { follow(flow, reads[0], reads[1].ref.data, writes); };
        const bool is_global = space_ == Space::Global;
        machine::perform(
            core_,
            {store_.name,
             store_.site,
             Pipe::Fix,
             {reads, has_table ? 2U : 1U},
             writes,
             machine::work::StoredElements{uint64_t{store_.rows} * store_.columns},
             trace,
             is_global && machine::stores_atomically(core_)},
            [&] {
                for (const TouchedBytes& region : writes) {
                    if (is_global) {
                        machine::store_values(core_, region);
                        continue;
                    }
                    const TouchedBytes packed{
                        {const_cast<char*>(region.values)}, space_, "", region.bytes, region.count, region.bytes};
                    machine::move_pieces(core_, region, packed);
                }
            });
    }

    uint32_t row_step() const { return by_columns_ ? store_.src_row_stride : 1; }
    uint32_t spanned_rows() const { return (store_.rows - 1) * row_step() + 1; }

    TouchedBytes scale_words() const {
        const Ref table{core_.local.ub + core_.local[Space::Fixpipe].begin + core_.registers[CubeRegister::ScaleTable]};
        const Ref words = store_.scales.data != nullptr ? store_.scales : table;
        return {words, machine::likely_space(core_, words) == Space::Fixpipe ? Space::Fixpipe : Space::L1,
                "its quantisation words", store_.columns * sizeof(uint64_t)};
    }

    // Into packed rows, with a block to spare behind them.
    void convert_rows(const TouchedBytes& src, const Panel& panel, const machine::simd::Scales* scales,
                      char* values) const {
        const bool saturates = core_.registers[Register::SaturateFloats] != 0;
        const bool is_small = store_.dst_type >= Type::F8E4M3;
        std::vector<float> wide(is_small ? size_t{spanned_rows()} * panel.columns + kBlockBytes : 0);
        machine::simd::convert({store_.src_type, is_small ? Type::F32 : store_.dst_type, src.ref.data, src.pitch,
                                spanned_rows(), panel.first, panel.columns, store_.relu, saturates, scales},
                               is_small ? reinterpret_cast<char*>(wide.data()) : values);
        for (size_t at = 0; at + kBlockBytes < wide.size(); ++at)
            values[at] = static_cast<char>(round_to_small_float(store_.dst_type, wide[at], Rounding::None, saturates));
    }

    void turn_into_columns(char* values) const {
        const size_t pitch = size_t{store_.columns} * size_;
        const std::vector<char> rows(values, values + spanned_rows() * pitch);
        for (size_t column = 0; column < store_.columns; ++column) {
            for (size_t row = 0; row < store_.rows; ++row, values += size_)
                std::memcpy(values, &rows[row * row_step() * pitch + column * size_], size_);
        }
    }

    TouchedBytes target(size_t index, uint64_t matrix) const {
        const uint64_t elements = uint64_t{panels_[index].columns} * store_.rows;
        if (!is_plain_)
            return {advanced(store_.dst, index * store_.dst_stride * store_.stride_unit_bytes), space_, "dst",
                    elements * size_};
        const uint32_t lines = by_columns_ ? store_.columns : store_.rows;
        return {advanced(store_.dst, matrix * store_.dst_matrix_stride * size_),
                space_,
                "dst",
                elements / lines * size_,
                lines,
                store_.dst_stride * size_,
                space_ == Space::Global ? 1 : kBlockBytes};
    }

    // Returns a region for each panel, with its values.
    std::vector<TouchedBytes> convert(const TouchedBytes& src, const char* words, uint64_t matrix) const {
        thread_local std::vector<char> converted;
        const size_t needed =
            size_t{spanned_rows()} * machine::round_up(store_.columns, kFractalLines) * size_ + kBlockBytes;
        if (converted.size() < needed) converted.resize(needed);
        std::optional<ScaleTable> table;
        if (store_.conversion >= Conversion::Scaled || store_.leaks) table.emplace(core_, store_, words);
        // Under a seed, the words of padding columns are random.
        if (table && call_.is_checked() && (words == nullptr || core_.schedule.chance() == nullptr))
            table->check_factors(call_, store_.columns);
        const machine::simd::Scales scales = table ? table->view() : machine::simd::Scales{};
        std::vector<TouchedBytes> writes;
        for (const Panel& panel : panels_) {
            char* const values = &converted[size_t{store_.rows} * panel.first * size_];
            convert_rows(src, panel, table ? &scales : nullptr, values);
            if (by_columns_) turn_into_columns(values);
            TouchedBytes& region = writes.emplace_back(target(writes.size(), matrix));
            region.type = store_.dst_type;
            region.values = values;
            region.values_pitch = region.bytes;
            if (space_ == Space::UB) call_.send_to_vector_core(region, store_.receiver == Receiver::Second ? 1 : 0);
        }
        return writes;
    }

    void follow(Flow& flow, const TouchedBytes& src, const char* words, const std::vector<TouchedBytes>& writes) const {
        const bool has_bad_word = words != nullptr && flow.is_undefined(words, store_.columns * sizeof(uint64_t));
        for (size_t index = 0; index < panels_.size(); ++index) {
            const Panel& panel = panels_[index];
            const uint64_t pitch = is_plain_ ? writes[index].pitch : uint64_t{panel.columns} * size_;
            for (uint64_t row = 0; row < store_.rows; ++row) {
                for (uint32_t at = 0; at < panel.columns; ++at) {
                    const uint32_t column = panel.first + at;
                    const char* const from = src.piece(column / kFractalLines) + row * row_step() * kResultLineBytes +
                                             column % kFractalLines * sizeof(float);
                    if (!has_bad_word && column % kFractalLines == 0 && !flow.is_undefined(from, kResultLineBytes)) {
                        at += kFractalLines - 1;
                        continue;
                    }
                    const char* const out = writes[index].ref.data +
                                            (by_columns_ ? at * pitch + row * size_ : row * pitch + size_t{at} * size_);
                    flow.derived(out, size_, from, sizeof(float));
                    if (has_bad_word) flow.derived(out, size_, words + column * sizeof(uint64_t), sizeof(uint64_t));
                }
            }
        }
    }

    Core& core_;
    const Refusals& call_;
    const ResultStore& store_;
    Space space_;
    uint32_t size_;  // of an element that is stored
    bool by_columns_;
    bool is_plain_;  // in rows or columns
    std::vector<Panel> panels_;
};

void store_halves(Core& core, const Refusals& call, ResultStore store) {
    check_split(call, store);
    const bool by_rows = store.receiver == Receiver::BothByRows;
    const UnitFlag flag = store.unit_flag;
    (by_rows ? store.rows : store.columns) /= 2;
    // Two halves may share a fractal, so the flags of the whole change once, after both.
    const TouchedBytes whole{store.src,
                             Space::L0C,
                             "src",
                             (by_rows ? 2 : 1) * uint64_t{store.rows} * kResultLineBytes,
                             divide_up(store.columns, kFractalLines) * (by_rows ? 1 : 2),
                             store.src_stride * kResultLineBytes};
    if (flag == UnitFlag::Flip) store.unit_flag = UnitFlag::Keep;
    store.receiver = Receiver::First;
    Store(core, call, store, Space::UB).run();
    store.receiver = Receiver::Second;
    store.src =
        advanced(store.src, by_rows ? store.rows * kResultLineBytes : store.columns / kFractalLines * whole.pitch);
    Store(core, call, store, Space::UB).run();
    for (uint64_t matrix = 0; matrix < (store.layout == Layout::Rows ? store.matrices : 1); ++matrix) {
        TouchedBytes units = whole;
        units.ref = advanced(whole.ref, matrix * store.src_matrix_stride * kResultLineBytes);
        call.empty_units(units, flag);
    }
}

}  // namespace

void execute(TOPROPE_BORROWED const ResultStore& store) {
    if (machine::is_unset(store.src)) return machine::execute_at_start_of_l0c(store, &ResultStore::src);
    Core* const core = machine::issue_on(CoreKind::Cube, Pipe::Fix, store.name, store.site, store);
    if (core == nullptr || store.rows == 0 || store.columns == 0) return;
    const Refusals call(*core, store.name, store.site);
    const Space given = machine::space_of(*core, store.dst);
    const Space space = given == Space::Global || given == Space::UB ? given : Space::L1;
    if (space == Space::UB && !store.may_reach_ub)
        call.refuse("is given a dst in UB, and a FixpipeConfig that means L1", "set isToUB in the FixpipeConfig");
    if (space == Space::UB && store.receiver > Receiver::BothByColumns) call.refuse("takes a dualDstCtl of 0, 1 or 2");
    check_types(*core, call, store, space);
    call.require("nSize", store.columns, 0, 4095);
    call.require("dstStride", store.dst_stride, 1, UINT32_MAX);
    if (space == Space::UB && store.receiver >= Receiver::BothByRows) return store_halves(*core, call, store);
    Store(*core, call, store, space).run();
}

}  // namespace toprope::abi
