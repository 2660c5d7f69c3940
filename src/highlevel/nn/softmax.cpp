// The softmax family. Padding takes part in the steps that go lane by lane, as documented, and in no reduction.
#include <array>
#include <numbers>

#include "highlevel/nn/work.h"

namespace toprope::library::nn {
namespace {

using abi::Combine;
using SoftmaxForm = abi::Softmax::Form;

constexpr uint32_t kMeanParts = 8;
constexpr uint32_t kFloatLanes = 64;
constexpr const char* kShapeRemedy = "pass a SoftMaxShapeInfo, or give the source a shape with SetShapeInfo";

struct State {
    Rows sum;
    Rows max;
    Rows mean;
};

// The user's tensors, or some of their rows.
struct Operands {
    Rows dst, src, grad;
    State out, in;
    Rows exp_max, own_max;

    Operands rows(uint32_t first, uint32_t taken) const {
        const auto part = [&](const Rows& all) { return all.rows(first, taken); };
        const auto parts = [&](const State& all) { return State{part(all.sum), part(all.max), part(all.mean)}; };
        return {part(dst), part(src), part(grad), parts(out), parts(in), part(exp_max), part(own_max)};
    }
};

Operands claim_operands(const Work& work, const abi::Softmax& record) {
    const auto matrix = [&](const AnyTensor& tensor, Use use, const char* role) {
        return work.matrix(tensor, use, role, record.shape, record.is_nz);
    };
    const auto state = [&](const AnyTensor& tensor, Use use, const char* role) {
        return work.per_row(tensor, use, role, record.shape.count, record.has_packed_state);
    };
    return {record.form == SoftmaxForm::GradFront ? state(record.dst, Use::Write, "dst")
                                                  : matrix(record.dst, Use::Write, "dst"),
            matrix(record.src, Use::Read, "src"),
            matrix(record.grad, Use::Read, "grad"),
            {state(record.out.sum, Use::Write, "sum"), state(record.out.max, Use::Write, "max"),
             state(record.out.mean, Use::Write, "mean")},
            {state(record.in.sum, Use::Read, "inSum"), state(record.in.max, Use::Read, "inMax"),
             state(record.in.mean, Use::Read, "inMean")},
            state(record.exp_max, Use::Write, "expMax"),
            state(record.own_max, Use::Write, "outReduceMax")};
}

void gradient(Work& work, const abi::Softmax& record, const Operands& user) {
    const Rows y = work.load(user.src);
    const Rows dy = work.load(user.grad);
    const Rows product = work.result(Op::Mul, dy, y);
    const Rows total = work.reduce_rows(Combine::Sum, product.columns(0, record.shape.width));
    if (record.form == SoftmaxForm::GradFront) return work.store_column(user.dst, total);
    work.apply(Op::Sub, product, dy, total);
    work.update(Op::Mul, product, y);
    work.store(user.dst, product);
}

// Shifts each eighth of every row by how far its "local mean" lies from the row's mean, which it returns.
// Documented: local mean j covers the j-th of the first eight repeats, and the j-th block of each later repeat.
Rows recentre(Work& work, const Rows& x, float scale) {
    const uint32_t part = x.width / kMeanParts;
    const Rows later = work.make(x.count, kFloatLanes);
    work.fill(later, 0);
    for (uint32_t column = kMeanParts * kFloatLanes; column < x.width; column += kFloatLanes)
        work.update(Op::Add, later, x.columns(column, kFloatLanes));
    const Rows mean = work.result(Op::Muls, work.reduce_rows(Combine::Sum, x), 1.0F / static_cast<float>(x.width));
    std::array<Rows, kMeanParts> shifts;
    for (uint32_t j = 0; j < kMeanParts; ++j) {
        shifts[j] = work.reduce_rows(Combine::Sum, x.columns(j * kFloatLanes, kFloatLanes));
        work.update(Op::Add, shifts[j], work.reduce_rows(Combine::Sum, later.columns(j * kFloatBlock, kFloatBlock)));
        work.update(Op::Muls, shifts[j], 1.0F / static_cast<float>(part));
        work.update(Op::Sub, shifts[j], mean);
        work.update(Op::Muls, shifts[j], scale);
    }
    for (uint32_t j = 0; j < kMeanParts; ++j) work.update(Op::Add, x.columns(j * part, part), shifts[j]);
    return mean;
}

void forward(Work& work, const abi::Softmax& record, const Operands& user) {
    const Rows x = work.load(user.src);
    const Rows y = x.ref.data == user.src.ref.data ? work.make_like(x) : x;
    const State in{work.load_column(user.in.sum), work.load_column(user.in.max), work.load_column(user.in.mean)};
    const bool is_given = record.form == SoftmaxForm::Simple;
    const bool updates = in.max && !is_given;

    // FlashV3 measures this piece and the earlier ones from the mean of all so far. It takes only half, so `x` is ours.
    Rows shift;
    if (record.form == SoftmaxForm::FlashV3) {
        const float scale = record.alpha / (1 - record.alpha);
        const Rows own = recentre(work, x, scale);
        Rows mean = own;
        if (updates) {
            mean = work.result(Op::Muls, in.mean, static_cast<float>(record.loop - 1));
            work.update(Op::Add, mean, own);
            work.update(Op::Muls, mean, 1.0F / static_cast<float>(record.loop));
            shift = work.result(Op::Muls, work.result(Op::Sub, own, mean), scale);
            work.update(Op::Add, in.max, work.result(Op::Muls, work.result(Op::Sub, in.mean, mean), scale));
        }
        work.store_column(user.out.mean, mean);
    }

    const Rows max = is_given ? in.max : work.reduce_rows(Combine::Max, x.columns(0, record.shape.width));
    work.store_column(user.own_max, max);
    if (shift) work.update(Op::Add, max, shift);
    if (updates) work.update(Op::Max, max, in.max);
    work.apply(Op::Sub, y, x, shift ? work.result(Op::Sub, max, shift) : max);
    work.update(Op::Exp, y);

    const Rows sum = is_given ? in.sum : work.reduce_rows(Combine::Sum, y.columns(0, record.shape.width));
    if (updates) {
        const Rows decay = work.result(Op::Exp, work.result(Op::Sub, in.max, max));
        work.update(Op::Mul, in.sum, decay);
        work.update(Op::Add, sum, in.sum);
        work.store_column(user.exp_max, record.form == SoftmaxForm::Flash ? work.result(Op::Div, in.sum, sum) : decay);
    }
    if (record.form != SoftmaxForm::FlashV2 && record.form != SoftmaxForm::FlashV3) work.update(Op::Div, y, sum);
    if (record.form == SoftmaxForm::Log) {
        // Documented: the logarithm is to base 10.
        work.update(Op::Ln, y);
        work.update(Op::Muls, y, std::numbers::log10e_v<float>);
    }
    work.store_column(user.out.max, max);
    work.store_column(user.out.sum, sum);
    work.store(user.dst, y);
}

void check_flash_v3(const Work& work, const abi::Softmax& record) {
    const abi::RowShape& shape = record.shape;
    work.require(shape.width == shape.pitch && shape.width >= 512 && shape.width % kFloatLanes == 0,
                 "is given rows of {} elements stored in {}, and takes an unpadded multiple of 64, from 512",
                 shape.width, shape.pitch);
    work.require(shape.count % 8 == 0, "is given {} rows, and takes a multiple of 8", shape.count);
    work.require(record.mean_parts == kMeanParts, "is given a splitMeanCnt of {}, and takes only 8", record.mean_parts);
    work.require(!record.in.mean || record.loop >= 1, "is given a loopCnt of 0, and takes 1 or more");
}

// The chip then takes a path that knows no other shapes. Shipped operators pass rows of any length from 2048 up.
void check_basic_block(const Work& work, const abi::Softmax& record) {
    constexpr uint32_t kTooLong = 2048;
    namespace client = machine::client;
    const abi::HighLevelCall& call = work.call();
    // Documented: Ascend310B ignores it.
    if (record.is_nz || client::this_core(call.site).architecture->row_calls == abi::RowCalls::SoftmaxOnly) return;
    const abi::RowShape& shape = record.shape;
    const uint32_t shortest = abi::kRepeatBytes / size_of(record.src.type);
    const bool is_whole = shape.count % 8 == 0 && shape.pitch % kFloatLanes == 0 && shape.pitch >= shortest;
    if (is_whole && shape.pitch < kTooLong) return;
    const auto describe = [&] {
        return fmt::format(
            "{} is given isBasicBlock and {} rows of {} elements; a basic block has a multiple of 8 "
            "rows, each a multiple of 64 from {} to below {}",
            call.name, shape.count, shape.pitch, shortest, kTooLong);
    };
    client::note_misuse(Kind::BadParameter, is_whole ? Severity::Warning : Severity::Error, call.site, describe,
                        "pass false for this shape, which is often the last tile's");
}

// Documented: all but SimpleSoftMax keep the partial results of their reductions.
Temporaries temporaries_of(const abi::Softmax& record) {
    if (record.form == SoftmaxForm::Simple || record.shape.count == 0) return {};
    return Temporaries::one_repeat_of(uint64_t{record.shape.width} * sizeof(float));
}

}  // namespace
}  // namespace toprope::library::nn

namespace toprope::abi {

using namespace library;
using namespace library::nn;

void softmax(const HighLevelCall& call, const Softmax& record) {
    Work work(call);
    if (!work.has_vector_unit()) return;
    work.check_shape(record.shape, record.src.type, kShapeRemedy);
    if (record.form == Softmax::Form::FlashV3) check_flash_v3(work, record);
    const Operands user = claim_operands(work, record);
    work.in_batches(record.shape.count, record.shape.pitch, [&](uint32_t first, uint32_t taken) {
        (record.grad ? gradient : forward)(work, record, user.rows(first, taken));
    });
    if (record.is_basic_block && work.memory().is_watched()) check_basic_block(work, record);
    if (record.form == Softmax::Form::Log) work.memory().keep_apart(InPlace::Harmful);
    work.memory().take_temporaries(temporaries_of(record));
}

bool adjust_softmax(const HighLevelCall& call, const AdjustSoftmax& record) {
    Work work(call);
    if (!work.has_vector_unit()) return false;
    work.check_shape(record.shape, record.result.type, kShapeRemedy);
    const Rows result = work.matrix(record.result, Use::Write, "softMaxRes", record.shape, record.is_nz);
    const Rows max = work.per_row(record.max, Use::Read, "max", record.data_rows, record.has_packed_max);
    // The user has ordered the maxima with the vector pipe only, so the scalar unit reads a copy.
    const Rows seen = work.make(1, max.count, max.type);
    work.move(seen, max, {{max.count, 1, max.pitch}});
    const uint32_t wanted = max.type == Type::F16 ? record.from_bits & 0xFFFFU : record.from_bits;
    bool is_found = false;
    for (uint32_t row = 0; row < max.count; ++row) {
        uint32_t bits = 0;
        execute(ScalarAccess{call.name, call.site, seen.at(row), size_of(max.type), Space::UB, ScalarAccess::Kind::Read,
                             &bits});
        if (bits != wanted) continue;
        work.fill(result.rows(row, 1), record.to_bits);
        is_found = true;
    }
    return is_found;
}

}  // namespace toprope::abi
