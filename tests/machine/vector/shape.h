// Which lanes a vector call works on, and where its operands lie.
#pragma once

#include <initializer_list>

#include "scene.h"

namespace vector_test {

enum class Form {
    Count,
    Lanes,          // a mask of the first so many lanes
    Bits,           // a mask of one bit a lane
    Counter,        // counter mode, with the count as the mask argument
    PresetBits,     // the mask comes from SetVectorMask
    PresetCounter,  // and so does the count
};

struct Shape {
    Form form = Form::Count;
    uint32_t width = 0;  // lanes in a repeat
    uint8_t repeats = 0;
    uint32_t count = 0;
    uint64_t mask[2] = {};

    bool is_counted() const { return form == Form::Count || form == Form::Counter || form == Form::PresetCounter; }
    bool is_active(uint32_t repeat, uint32_t lane) const;
    void for_each_lane(const std::function<void(uint32_t repeat, uint32_t lane)>& visit) const;
};

// Lanes are chosen in aligned runs of `granule`. There is always at least one.
Shape pick_shape(uint32_t width, std::initializer_list<Form> forms, uint32_t granule = 1);
Shape pick_any_shape(uint32_t width, uint32_t granule = 1);
Shape pick_masked_shape(uint32_t width);
Shape whole_repeats(uint32_t width, uint32_t repeats);

// Strides count 32-byte blocks.
struct Operand {
    Format format;
    uint32_t address = 0;
    uint8_t block_stride = 1;
    uint8_t repeat_stride = 8;
    uint32_t packed_width = 0;  // in a count form, where repeats follow one another whatever their size

    Place at(uint32_t repeat, uint32_t lane) const;
};

// A source's blocks may coincide. A destination's never do.
Operand pick_source(const Format& format, uint32_t region, const Shape& shape);
Operand pick_destination(const Format& format, const Shape& shape);
void fill(Scene& scene, const Operand& operand, const Shape& shape);

inline AscendC::UnaryRepeatParams strides_of(const Operand& dst, const Operand& src) {
    return {dst.block_stride, src.block_stride, dst.repeat_stride, src.repeat_stride};
}

inline AscendC::BinaryRepeatParams strides_of(const Operand& dst, const Operand& src0, const Operand& src1) {
    return {dst.block_stride,  src0.block_stride,  src1.block_stride,
            dst.repeat_stride, src0.repeat_stride, src1.repeat_stride};
}

template <class T>
AscendC::LocalTensor<T> local(const Operand& operand) {
    return local<T>(operand.address);
}

// Sets the mask registers that the shape's form relies on.
void preset_mask(const Shape& shape);

// Calls call.operator()<isSetMask>(mask) as the shape's form asks.
template <class Call>
void with_mask(const Shape& shape, const Call& call) {
    preset_mask(shape);
    if (shape.form == Form::Bits)
        call.template operator()<true>(shape.mask);
    else if (shape.form == Form::Lanes || shape.form == Form::Counter)
        call.template operator()<true>(uint64_t{shape.count});
    else
        call.template operator()<false>(AscendC::MASK_PLACEHOLDER);
}

}  // namespace vector_test
