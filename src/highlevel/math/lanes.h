// Arithmetic on a chunk of a tensor, written as expressions. Each operator is one basic instruction on floats.
#pragma once

#include <array>
#include <initializer_list>
#include <utility>

#include "highlevel/tensors.h"
#include "toprope/abi/instruction.h"
#include "toprope/abi/math.h"

namespace toprope::library::math {

using abi::Rounding;
using abi::Type;
using abi::VectorOp;
using abi::math::Operand;

class ChunkEvaluator;

// A chunk's values: in a temporary, which is free again when its last holder goes, or still in the user's tensor.
class Lanes {
public:
    Lanes() = default;
    Lanes(const Lanes& other);
    Lanes(Lanes&& other) noexcept
        : evaluator_(other.evaluator_), ref_(other.ref_), slot_(std::exchange(other.slot_, kNone)) {}
    Lanes& operator=(Lanes other) noexcept;
    ~Lanes();

    ChunkEvaluator& evaluator() const { return *evaluator_; }
    const abi::Ref& ref() const { return ref_; }

private:
    friend class ChunkEvaluator;
    static constexpr int kNone = -1;
    Lanes(ChunkEvaluator* evaluator, const abi::Ref& ref, int slot) : evaluator_(evaluator), ref_(ref), slot_(slot) {}

    ChunkEvaluator* evaluator_ = nullptr;
    abi::Ref ref_;
    int slot_ = kNone;
};

// One bit per lane.
struct Choice {
    Lanes bits;
};

// The temporaries and the instruction stream of one call.
class ChunkEvaluator {
public:
    // A formula's few live temporaries then stay in the host's first-level cache.
    static constexpr uint32_t kChunk = 2048;

    // `longest` is the most elements that `for_each_chunk` will be given.
    ChunkEvaluator(Scope& scope, const abi::HighLevelCall& call, uint32_t longest);

    // Calls `body` with the index of each chunk's first element.
    template <class Body>
    void for_each_chunk(uint32_t elements, Body body) {
        for (uint64_t begin = 0; begin < elements; begin += kChunk) {
            count_ = static_cast<uint32_t>(std::min<uint64_t>(elements - begin, kChunk));
            body(static_cast<uint32_t>(begin));
        }
    }
    uint32_t count() const { return count_; }

    Lanes constant(float value);
    Lanes indices(uint32_t first);
    Lanes load(const Operand& source, uint64_t first);
    // Lane i is element `indices[i]`, where `indices` holds whole numbers that never decrease.
    Lanes gather(const Operand& source, Lanes indices);
    // `rounding` is for results of eight bits or fewer. Others round to even.
    void store(const Operand& target, uint64_t first, Lanes values, Rounding rounding = Rounding::Even);

    // The lanes are of `type`, and the result may take the place of an operand that nothing else holds.
    Lanes apply(VectorOp op, Type type, Lanes a, Lanes b = {}, uint64_t scalar = 0, abi::VectorOptions options = {});
    Lanes convert(Lanes values, Type from, Type to, Rounding rounding);
    Choice compare(abi::Comparison comparison, Lanes a, Lanes b, float scalar);
    Choice combine(VectorOp op, const Choice& a, const Choice& b);
    Lanes select(const Choice& choice, Lanes chosen, Lanes otherwise, float scalar);

    Lanes temporary();
    // Instructions are held back by one, so that the last can write straight to the user's tensor.
    void flush();

private:
    friend class Lanes;
    static constexpr int kSlots = 64;

    void issue(VectorOp op, uint32_t count, const abi::VectorOperand& dst, const abi::VectorOperand& src0 = {},
               const abi::VectorOperand& src1 = {}, uint64_t scalar = 0, abi::VectorOptions options = {});
    Lanes widen(Lanes values, Type type);
    Lanes gather_small_floats(const Operand& source, const Lanes& indices);
    void store_small_floats(const abi::VectorOperand& dst, const Lanes& values, Rounding rounding);

    Scope& scope_;
    uint32_t slot_bytes_;
    uint32_t count_ = 0;
    bool is_held_ = false;
    abi::VectorInstruction held_;
    int slots_made_ = 0;
    std::array<uint8_t, kSlots> holders_{};
    std::array<char*, kSlots> slots_{};
};

inline Lanes::Lanes(const Lanes& other) : evaluator_(other.evaluator_), ref_(other.ref_), slot_(other.slot_) {
    if (slot_ != kNone) ++evaluator_->holders_[slot_];
}

inline Lanes::~Lanes() {
    if (slot_ != kNone) --evaluator_->holders_[slot_];
}

inline Lanes& Lanes::operator=(Lanes other) noexcept {
    std::swap(evaluator_, other.evaluator_);
    std::swap(ref_, other.ref_);
    std::swap(slot_, other.slot_);
    return *this;
}

// Exact for every type that these calls take.
long double number_in(uint64_t bits, Type type);

Lanes operator+(Lanes a, Lanes b);
Lanes operator-(Lanes a, Lanes b);
Lanes operator*(Lanes a, Lanes b);
Lanes operator/(Lanes a, Lanes b);
Lanes operator+(Lanes a, float b);
Lanes operator-(Lanes a, float b);
Lanes operator*(Lanes a, float b);
Lanes operator-(float a, Lanes b);
Lanes operator/(float a, Lanes b);
Lanes operator-(Lanes a);

Lanes abs(Lanes a);
Lanes exp(Lanes a);
Lanes log(Lanes a);
Lanes sqrt(Lanes a);
// These four pass a NaN on.
Lanes min(Lanes a, Lanes b);
Lanes max(Lanes a, Lanes b);
Lanes min(Lanes a, float b);
Lanes max(Lanes a, float b);
Lanes whole(Lanes a, Rounding rounding);
// `magnitude` must have a clear sign bit.
Lanes with_sign_of(Lanes sign, Lanes magnitude);
// The constant term comes first.
Lanes polynomial(const Lanes& x, std::initializer_list<float> coefficients);

Choice operator<(Lanes a, Lanes b);
Choice operator<(Lanes a, float b);
Choice operator>(Lanes a, float b);
Choice equal(Lanes a, Lanes b);
Choice equal(Lanes a, float b);
Choice operator&(const Choice& a, const Choice& b);
Choice operator|(const Choice& a, const Choice& b);
Lanes select(const Choice& choice, Lanes chosen, Lanes otherwise);
Lanes select(const Choice& choice, Lanes chosen, float otherwise);

// A value and its rounding error.
struct Pair {
    Lanes high;
    Lanes low;
};
Pair exact_sum(const Lanes& a, const Lanes& b);
// Exact unless an operand exceeds 2^115, or the error underflows.
Pair exact_product(const Lanes& a, const Lanes& b);

// What a formula is given. Those that it does not take are empty.
struct Inputs {
    Lanes x;
    Lanes y;
    Lanes z;
    float parameter;
    Type type;  // of the result
};

// One lane of them.
struct Rare {
    double x;
    double y;
    double z;
};

// Replaces the lanes that are not `ordinary` by the host's answer. They are far outside the everyday range, and
// handling them with instructions would multiply the cost of every lane.
Lanes finish_rare(Lanes result, const Choice& ordinary, const Inputs& in, double (*exact)(const Rare& in));

}  // namespace toprope::library::math
