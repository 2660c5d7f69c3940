// Reductions along one axis of a matrix, and the filters that a mask drives.
#include "highlevel/nn/work.h"

namespace toprope::library::nn {
namespace {

using Form = abi::AxisReduction::Form;

constexpr Op lane_op(Form form) {
    return form == Form::Max ? Op::Max : form == Form::Min ? Op::Min : form == Form::Product ? Op::Mul : Op::Add;
}

// A type that has the instruction and holds every value exactly.
Type working_type(const Work& work, Type type, Form form) {
    if (type == Type::I8 || type == Type::U8) return Type::F16;
    if (type == Type::BF16) return Type::F32;
    if (abi::contains(abi::kNumbers, type)) return type;
    abi::unimplemented(form == Form::Sum ? "ReduceSum of 64-bit integers"
                                         : "ReduceMax or ReduceMin of uint16_t, uint32_t or 64-bit integers",
                       work.call().site);
}

Rows claim_results(const Work& work, const abi::AxisReduction& record) {
    const uint32_t count = record.keeps_rows ? record.shape.count : record.shape.width;
    if (!record.writes_by_element) return work.claim(record.dst, Use::Write, "dst", count);
    const Rows dst = work.claim(record.dst, Use::Write, "dst", count, size_of(record.dst.type));
    if (reinterpret_cast<uintptr_t>(dst.ref.data) % abi::kBlockBytes == 0) return dst;
    const auto describe = [&] {
        return fmt::format(
            "{}'s dst does not start at a multiple of 32 bytes, which the reference demands, although "
            "published operators do without",
            work.call().name);
    };
    machine::client::warn(Kind::Misaligned, work.call().site, describe, "WholeReduceSum may write to any element");
    return dst;
}

// For what has no reducing instruction: halves each row until a block is left, then reduces that block's transpose.
Rows fold_rows(Work& work, Op op, const Rows& src) {
    const uint32_t block = block_of(src.type);
    Rows rest = work.result(Op::Copy, src);
    while (rest.width > block) {
        const uint32_t kept = round_up(steps_in(rest.width, 2), block);
        work.update(op, rest.columns(0, rest.width - kept), rest.columns(kept, rest.width - kept));
        rest.width = kept;
    }
    const Rows turned = work.make(rest.width, rest.count, rest.type);
    work.move(turned, rest, {{rest.width, turned.pitch, 1}, {rest.count, 1, rest.pitch}});
    return work.reduce_columns(op, turned);
}

// The first `width` elements of each of the mask's rows, one after another.
Rows packed_mask(Work& work, const abi::Filter& record, uint32_t width, uint32_t pitch) {
    work.require(pitch >= width, "is given a maskLastAxis of {}, and each row needs {}", pitch, width);
    const Rows mask = work.claim(record.mask, Use::Read, "mask", uint64_t{record.rows - 1} * pitch + width);
    if (pitch == width) return mask;
    const Rows packed = work.make(1, record.rows * width, mask.type);
    work.move(packed, mask, {{record.rows, width, pitch}, {width, 1, 1}});
    return packed;
}

// Documented: the chip closes the gaps between a mask's rows within the user's tensor.
void spend_padded_mask(const Work& work, const abi::Filter& record, uint32_t width) {
    if (record.may_spend_mask && record.rows > 1 && record.mask_pitch != width)
        work.memory().spend_source(record.mask.span.ref, uint64_t{record.rows} * width * size_of(record.mask.type));
}

// One bit for each element. Only whether it is zero matters, which the conversions keep.
abi::Ref compare_with_zero(Work& work, const Rows& mask, abi::Comparison comparison) {
    const uint32_t bytes = size_of(mask.type);
    // A comparison takes whole repeats. The bits of the lanes that this adds are never used.
    const Rows numbers = work.make(1, round_up(mask.width, abi::kRepeatBytes / 2), bytes == 4 ? Type::F32 : Type::F16);
    work.store(numbers.columns(0, mask.width), mask.as(bytes == 1 ? Type::U8 : bytes == 2 ? Type::I16 : Type::I32));
    const abi::Ref bits = work.scratch(numbers.width / 8).ref;
    abi::execute(abi::VectorInstruction{work.call().name,
                                        work.call().site,
                                        Op::Compare,
                                        comparison,
                                        0,
                                        first(numbers.width),
                                        {bits, Type::Bit, 1, 0},
                                        {numbers.ref, numbers.type},
                                        {},
                                        {}});
    return bits;
}

void select(const Work& work, const Rows& dst, const Rows& src, const abi::Ref& bits, uint64_t other_bits) {
    abi::execute(abi::VectorInstruction{work.call().name,
                                        work.call().site,
                                        Op::Select,
                                        abi::SelectMode::Scalar,
                                        other_bits,
                                        first(dst.width),
                                        {dst.ref, dst.type},
                                        {src.ref, src.type},
                                        {},
                                        {bits, Type::Bit, 1, 0}});
}

}  // namespace
}  // namespace toprope::library::nn

namespace toprope::abi {

using namespace library;
using namespace library::nn;

void reduce_axis(const HighLevelCall& call, const AxisReduction& record) {
    Work work(call);
    if (!work.has_vector_unit()) return;
    const RowShape& shape = record.shape;
    if (!record.allows_ragged_rows || shape.width == 0) work.check_shape(shape, record.src.type, "");
    if (shape.count == 0 && record.keeps_rows) return;
    work.require(shape.count != 0, "is given no rows");
    // Sums wrap, so they do not depend on the sign.
    const bool wraps = record.form == Form::Sum && record.src.type == Type::U32;
    const Type stored = wraps ? Type::I32 : record.src.type;
    const Rows dst = claim_results(work, record).as(stored);
    const Rows given = work.matrix(record.src, Use::Read, "src", shape);
    const Rows src = work.load(given.columns(0, shape.width).as(stored),
                               wraps ? stored : working_type(work, record.accumulator, record.form));
    const Op op = lane_op(record.form);
    const Combine combine = op == Op::Max ? Combine::Max : op == Op::Min ? Combine::Min : Combine::Sum;
    const Rows results = !record.keeps_rows                             ? work.reduce_columns(op, src)
                         : op != Op::Mul && contains(kFloats, src.type) ? work.reduce_packed(combine, src)
                                                                        : fold_rows(work, op, src);
    if (record.form == Form::Mean)
        work.update(Op::Muls, results, 1.0F / static_cast<float>(record.keeps_rows ? shape.width : shape.count));
    work.store(dst, results);
    work.memory().keep_apart(InPlace::Survived);
    // Documented for Mean: a wider accType takes a converted copy.
    const bool widens = size_of(record.accumulator) > size_of(record.src.type);
    work.memory().take_temporaries(Temporaries::one_repeat_of(widens ? uint64_t{shape.width} * sizeof(float) : 0));
    // What one instruction reduces leaves no partial results.
    const bool takes_steps = record.keeps_rows ? shape.width * size_of(stored) > kRepeatBytes : shape.count > 2;
    if (record.may_spend_source && takes_steps) work.spend_source(given);
}

// Documented: the sum saturates, as the last conversion does.
void reduce_xor_sum(const HighLevelCall& call, const AnyTensor& dst, const AnyTensor& left, const AnyTensor& right,
                    uint32_t count, bool may_spend_sources) {
    Work work(call);
    if (!work.has_vector_unit()) return;
    work.require(count != 0, "is given a calCount of 0");
    const Rows a = work.claim(left, Use::Read, "src0", count);
    const Rows b = work.claim(right, Use::Read, "src1", count);
    const Rows different = work.result(Op::And, a, b);
    work.update(Op::Not, different);
    work.update(Op::And, different, work.result(Op::Or, a, b));
    work.store(work.claim(dst, Use::Write, "dst", 1), work.reduce_packed(Combine::Sum, work.load(different)));
    work.memory().keep_apart(InPlace::Harmful);
    work.memory().take_temporaries(Temporaries::one_repeat_of(may_spend_sources ? 0 : a.bytes()));
    if (!may_spend_sources) return;
    work.spend_source(a);
    work.spend_source(b);
}

void select_by_mask(const HighLevelCall& call, const Filter& record, bool zero_keeps, uint64_t other_bits) {
    Work work(call);
    if (!work.has_vector_unit()) return;
    work.check_shape({record.rows, record.width, record.width}, record.src.type,
                     "set the fields of its SelectWithBytesMaskShapeInfo");
    if (record.rows == 0) return;
    const uint64_t count = uint64_t{record.rows} * record.width;
    const Rows dst = work.claim(record.dst, Use::Write, "dst", count);
    const Rows src = work.claim(record.src, Use::Read, "src", count);
    const Rows mask = packed_mask(work, record, record.width, record.mask_pitch);
    select(work, dst, src, compare_with_zero(work, mask, zero_keeps ? Comparison::EQ : Comparison::NE), other_bits);
    // Documented: the mask is converted to half and compared.
    work.memory().take_temporaries(Temporaries::one_repeat_of(count * sizeof(half)));
    spend_padded_mask(work, record, record.width);
}

void drop_out(const HighLevelCall& call, const Filter& record, uint32_t mode, float keep_probability) {
    enum Mode : uint8_t { Inferred, PaddedBytes, Bytes, Bits, PaddedBits };
    Work work(call);
    if (!work.has_vector_unit()) return;
    work.require(record.width != 0 && record.mask_pitch != 0,
                 "is given a srcLastAxis of {} and a maskLastAxis of {}, and neither may be 0", record.width,
                 record.mask_pitch);
    work.require(keep_probability > 0 && keep_probability <= 1,
                 "is given a keepProb of {}, and takes more than 0, up to 1", keep_probability);
    if (record.rows == 0) return;
    if (mode == Inferred) mode = record.mask_pitch >= record.width ? PaddedBytes : PaddedBits;
    const uint64_t count = uint64_t{record.rows} * record.width;
    const Rows dst = work.claim(record.dst, Use::Write, "dst", count);
    const Type type = record.src.type == Type::BF16 ? Type::F32 : record.src.type;
    const Rows src = work.load(work.claim(record.src, Use::Read, "src", count), type);
    Ref bits;
    if (mode == Bits) {
        bits = work.claim(record.mask, Use::Read, "mask", (count + 7) / 8).ref;
    } else if (mode == PaddedBits) {
        work.require(record.width % 8 == 0,
                     "is given a srcLastAxis of {}, and with a mask of bits takes a multiple of 8", record.width);
        bits = packed_mask(work, record, record.width / 8, record.mask_pitch).ref;
    } else {
        bits = compare_with_zero(
            work, packed_mask(work, record, record.width, mode == Bytes ? record.width : record.mask_pitch),
            Comparison::NE);
    }
    const Rows kept = type == dst.type ? dst : src;
    select(work, kept, src, bits, 0);
    work.update(Op::Muls, kept, 1 / keep_probability);
    if (type != dst.type) work.store(dst, kept);
    work.memory().take_temporaries();
    if (mode == PaddedBits) spend_padded_mask(work, record, record.width / 8);
}

}  // namespace toprope::abi
