// Sorting and merging, by descending score.
#pragma once

#include "toprope/abi/rearrange.h"
#include "toprope/ascendc/capabilities.h"
#include "toprope/ascendc/tensor.h"

namespace AscendC {

inline constexpr uint8_t MRG_SORT_ELEMENT_LEN = toprope::abi::kMergeWays;

template <class T>
struct MrgSortSrcList {
    MrgSortSrcList() = default;
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                   const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}

    LocalTensor<T> src1;
    LocalTensor<T> src2;
    LocalTensor<T> src3;
    LocalTensor<T> src4;
};

struct MrgSort4Info {
    constexpr MrgSort4Info() = default;
    constexpr MrgSort4Info(const uint16_t* lengths, bool stops, uint16_t valid, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
          ifExhaustedSuspension(stops),
          validBit(valid),
          repeatTimes(repeats) {}

    uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint16_t repeatTimes = 1;
};

template <class T>
TOPROPE_INLINE void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores,
                           const LocalTensor<uint32_t>& indices, int32_t repeats, TOPROPE_SITE) {
    TOPROPE_REQUIRE_CHIP(Sort32, T, IndexSort);
    TOPROPE_REQUIRE(Sort32, T, Floats);
    toprope::abi::execute(toprope::abi::SortInstruction{"Sort32", site, toprope::abi::SortRecord::ScoreIndex,
                                                        toprope::type_of<T>(), repeats, dst.ref(), scores.ref(),
                                                        indices.ref()});
}

template <class T>
TOPROPE_INLINE void RpSort16(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, TOPROPE_SITE) {
    TOPROPE_REQUIRE_CHIP(RpSort16, T, Proposals);
    TOPROPE_REQUIRE(RpSort16, T, Floats);
    toprope::abi::execute(toprope::abi::SortInstruction{"RpSort16", site, toprope::abi::SortRecord::Proposal,
                                                        toprope::type_of<T>(), repeats, dst.ref(), src.ref()});
}

#define TOPROPE_MERGE(name, record, capability)                                                                 \
    template <class T>                                                                                          \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& info, \
                             TOPROPE_SITE) {                                                                    \
        TOPROPE_REQUIRE_CHIP(name, T, capability);                                                              \
        TOPROPE_REQUIRE(name, T, Floats);                                                                       \
        const uint16_t* const lengths = info.elementLengths;                                                    \
        toprope::abi::execute(                                                                                  \
            toprope::abi::MergeInstruction{#name,                                                               \
                                           site,                                                                \
                                           toprope::abi::SortRecord::record,                                    \
                                           toprope::type_of<T>(),                                               \
                                           info.repeatTimes,                                                    \
                                           dst.ref(),                                                           \
                                           {src.src1.ref(), src.src2.ref(), src.src3.ref(), src.src4.ref()},    \
                                           {lengths[0], lengths[1], lengths[2], lengths[3]},                    \
                                           info.validBit,                                                       \
                                           info.ifExhaustedSuspension});                                        \
    }
TOPROPE_MERGE(MrgSort, ScoreIndex, IndexSort)
TOPROPE_MERGE(MrgSort4, Proposal, Proposals)
#undef TOPROPE_MERGE

TOPROPE_INLINE void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth,
                                     TOPROPE_SITE) {
    const uint64_t counts = toprope::abi::read_register(toprope::abi::Register::MergedCounts, site);
    first = static_cast<uint16_t>(counts);
    second = static_cast<uint16_t>(counts >> 16U);
    third = static_cast<uint16_t>(counts >> 32U);
    fourth = static_cast<uint16_t>(counts >> 48U);
}

#define TOPROPE_PROPOSAL_FIELD(name, extracts)                                                                       \
    template <class T>                                                                                               \
    TOPROPE_INLINE void name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, int32_t field,   \
                             TOPROPE_SITE) {                                                                         \
        TOPROPE_REQUIRE_CHIP(name, T, Proposals);                                                                    \
        TOPROPE_REQUIRE(name, T, Floats);                                                                            \
        toprope::abi::execute(toprope::abi::ProposalFieldInstruction{#name, site, extracts, toprope::bytes_of<T>(1), \
                                                                     repeats, field, dst.ref(), src.ref()});         \
    }
TOPROPE_PROPOSAL_FIELD(ProposalConcat, false)
TOPROPE_PROPOSAL_FIELD(ProposalExtract, true)
#undef TOPROPE_PROPOSAL_FIELD

}  // namespace AscendC
