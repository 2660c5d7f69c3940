// The Tensor API's layouts, and what can be asked of them.
#pragma once

#include "toprope/ascendc/layout.h"

namespace AscendC::Std {
using ignore_t = std::decay_t<decltype(std::ignore)>;
}  // namespace AscendC::Std

namespace toprope::layout {

template <class T>
constexpr auto as_tuple(const T& value) {
    if constexpr (kIsTuple<T>)
        return value;
    else
        return std::tuple<T>(value);
}

// Calls `make` with the tuple's indices, as constants.
template <class Tuple, class Make, size_t... kIndices>
constexpr auto with_indices(const Make& make, std::index_sequence<kIndices...>) {
    return make(AscendC::Std::Int<kIndices>{}...);
}
template <class Tuple, class Make>
constexpr auto with_indices(const Make& make) {
    return with_indices<Tuple>(make, std::make_index_sequence<std::tuple_size_v<Tuple>>{});
}

// All of it, one entry, or a tuple of several.
template <size_t... kIndices, class Tuple>
constexpr auto select(const Tuple& tuple) {
    if constexpr (sizeof...(kIndices) == 0)
        return tuple;
    else if constexpr (sizeof...(kIndices) == 1)
        return std::get<kIndices...>(tuple);
    else
        return std::make_tuple(std::get<kIndices>(tuple)...);
}

// An entry of an entry, and so on.
template <class Tuple>
constexpr auto descend(const Tuple& tuple) {
    return tuple;
}
template <size_t kFirst, size_t... kRest, class Tuple>
constexpr auto descend(const Tuple& tuple) {
    return descend<kRest...>(std::get<kFirst>(tuple));
}

template <class T>
inline constexpr size_t kDepth = 0;
template <class... Ts>
inline constexpr size_t kDepth<std::tuple<Ts...>> = [] {
    size_t deepest = 0;
    ((deepest = kDepth<Ts> > deepest ? kDepth<Ts> : deepest), ...);
    return deepest + 1;
}();

// Combines what `leaf` makes of each size and its stride.
template <class Shape, class Stride, class Leaf, class Combine>
constexpr int64_t fold(const Shape& shape, const Stride& stride, const Leaf& leaf, const Combine& combine) {
    if constexpr (kIsTuple<Shape>) {
        return with_indices<Shape>([&](auto... index) {
            int64_t all = 0;
            ((all = combine(all, fold(std::get<index>(shape), std::get<index>(stride), leaf, combine))), ...);
            return all;
        });
    } else {
        return leaf(static_cast<int64_t>(shape), static_cast<int64_t>(stride));
    }
}

// The last dimension varies fastest.
template <class Shape, class Unit = AscendC::Std::Int<1>>
constexpr auto packed_strides(const Shape& shape, [[maybe_unused]] Unit unit = {}) {
    if constexpr (kIsTuple<Shape>) {
        return with_indices<Shape>([&](auto... index) {
            return std::make_tuple(packed_strides(std::get<index>(shape), times(unit, size_of<index + 1>(shape)))...);
        });
    } else {
        return unit;
    }
}

template <class PatternType, class TraitType>
struct Info {
    using Pattern = PatternType;
    using Trait = TraitType;
};

}  // namespace toprope::layout

namespace AscendC::Te {

using AscendC::Coord, AscendC::MakeCoord, AscendC::MakeShape, AscendC::MakeStride, AscendC::Shape, AscendC::Stride;

// NOLINTBEGIN(bugprone-reserved-identifier): the reference's names
using _0 = Std::Int<0>;
using _1 = Std::Int<1>;
using _2 = Std::Int<2>;
using _3 = Std::Int<3>;
using _4 = Std::Int<4>;
using _8 = Std::Int<8>;
using _16 = Std::Int<16>;
using _32 = Std::Int<32>;
using _64 = Std::Int<64>;
using _128 = Std::Int<128>;
using _256 = Std::Int<256>;
using _512 = Std::Int<512>;
using _1024 = Std::Int<1024>;
struct Underscore {};
inline constexpr Underscore _{};
// NOLINTEND(bugprone-reserved-identifier)

struct NDLayoutPtn {};
struct DNLayoutPtn {};
struct NDExtLayoutPtn {};
struct DNExtLayoutPtn {};
struct NZLayoutPtn {};
struct ZNLayoutPtn {};
struct ZZLayoutPtn {};
struct NNLayoutPtn {};
struct ScaleANDLayoutPtn {};
struct ScaleADNLayoutPtn {};
struct ScaleBNDLayoutPtn {};
struct ScaleBDNLayoutPtn {};
struct NCHWLayoutPtn {};
struct NHWCLayoutPtn {};
struct NC1HWC0LayoutPtn {};

template <class T>
inline constexpr size_t NestingDepthV = toprope::layout::kDepth<T>;

template <class T, class U, class Info = Std::ignore_t>
struct Layout {
    static constexpr auto depth = NestingDepthV<T>;
    static constexpr auto rank = std::tuple_size_v<T>;

    constexpr Layout(const T& shape = {}, const U& stride = {}) : shape_(shape), stride_(stride) {}

    constexpr Layout& layout() { return *this; }
    constexpr const Layout& layout() const { return *this; }

    template <size_t... I>
    constexpr auto Shape() const {
        return toprope::layout::select<I...>(shape_);
    }
    template <size_t... I>
    constexpr auto Stride() const {
        return toprope::layout::select<I...>(stride_);
    }
    template <size_t... I>
    constexpr auto Get() const {
        return toprope::layout::descend<I...>(std::make_tuple(shape_, stride_));
    }
    template <size_t... I>
    constexpr auto Rank() const {
        return Std::Int<std::tuple_size_v<decltype(toprope::layout::as_tuple(Shape<I...>()))>>{};
    }
    template <size_t... I>
    constexpr auto Size() const {
        return toprope::layout::size_of(Shape<I...>());
    }
    template <size_t... I>
    constexpr int64_t Capacity() const {
        return toprope::layout::fold(
            Shape<I...>(), Stride<I...>(), [](int64_t size, int64_t step) { return size * step; },
            [](int64_t a, int64_t b) { return a > b ? a : b; });
    }

    template <class S>
    constexpr auto operator()(const S& coord) const {
        return toprope::layout::index_of(coord, shape_, stride_);
    }

private:
    T shape_;
    U stride_;
};

template <class T>
struct GetPattern {
    using type = Std::ignore_t;
};
template <class T, class U, class Pattern, class Trait>
struct GetPattern<Layout<T, U, toprope::layout::Info<Pattern, Trait>>> {
    using type = Pattern;
};
// Without a pattern, a matrix's strides may still tell, if they are constants.
template <class Rows, class Columns, class Down, class Across>
struct GetPattern<Layout<std::tuple<Rows, Columns>, std::tuple<Down, Across>>> {
    using type = std::conditional_t<std::is_same_v<Across, _1>, NDLayoutPtn,
                                    std::conditional_t<std::is_same_v<Down, _1>, DNLayoutPtn, Std::ignore_t>>;
};
template <class T>
using GetLayoutPattern = typename GetPattern<Std::remove_cvref_t<T>>::type;

template <class T, class U>
constexpr Layout<T, U> MakeLayout(const T& shape, const U& stride) {
    return {shape, stride};
}

template <class Pattern, class Trait, class T, class U>
constexpr Layout<T, U, toprope::layout::Info<Pattern, Trait>> MakePatternLayout(const T& shape, const U& stride) {
    return {shape, stride};
}

template <class T>
constexpr auto MakeLayout(const T& shape) {
    return Te::MakeLayout(shape, toprope::layout::packed_strides(shape));
}

// Documented: the guide takes this shape for NZ.
template <class Lines, class Groups, class Width, class Blocks>
constexpr auto MakeLayout(const std::tuple<std::tuple<Lines, Groups>, std::tuple<Width, Blocks>>& shape) {
    using toprope::layout::descend, toprope::layout::times;
    const auto fractal = times(descend<0, 0>(shape), descend<1, 0>(shape));
    return Te::MakeLayout(shape, MakeStride(MakeStride(descend<1, 0>(shape), fractal),
                                            MakeStride(_1{}, times(fractal, descend<0, 1>(shape)))));
}

#define TOPROPE_OF_LAYOUT(name, ...)                        \
    template <size_t... I, class T, class U, class Info>    \
    constexpr auto name(const Layout<T, U, Info>& layout) { \
        using namespace toprope::layout;                    \
        return __VA_ARGS__;                                 \
    }
TOPROPE_OF_LAYOUT(GetShape, layout.template Shape<I...>())
TOPROPE_OF_LAYOUT(GetStride, layout.template Stride<I...>())
TOPROPE_OF_LAYOUT(Rank, layout.template Rank<I...>())
TOPROPE_OF_LAYOUT(Size, layout.template Size<I...>())
TOPROPE_OF_LAYOUT(Capacity, layout.template Capacity<I...>())
TOPROPE_OF_LAYOUT(Select,
                  Te::MakeLayout(as_tuple(layout.template Shape<I...>()), as_tuple(layout.template Stride<I...>())))
TOPROPE_OF_LAYOUT(Get,
                  Te::MakeLayout(as_tuple(descend<I...>(layout.Shape())), as_tuple(descend<I...>(layout.Stride()))))
TOPROPE_OF_LAYOUT(Coshape, 1 + fold(
                                   layout.template Shape<I...>(), layout.template Stride<I...>(),
                                   [](int64_t size, int64_t step) { return (size - 1) * step; },
                                   [](int64_t a, int64_t b) { return a + b; }))
TOPROPE_OF_LAYOUT(Cosize, Coshape<I...>(layout))
#undef TOPROPE_OF_LAYOUT

template <size_t... I, class... Ts>
constexpr auto Get(const std::tuple<Ts...>& tuple) {
    return toprope::layout::descend<I...>(tuple);
}

template <class S, class T, class U, class Info>
constexpr auto Crd2Idx(const S& coord, const Layout<T, U, Info>& layout) {
    return layout(coord);
}

}  // namespace AscendC::Te
