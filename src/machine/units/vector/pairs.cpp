// Vector instructions with two results, and scalars that come from UB.
#include <fmt/format.h>

#include <cstring>
#include <vector>

#include "machine/units/integers.h"
#include "machine/units/vector/decode.h"
#include "toprope/abi/by_registers.h"

namespace toprope::abi {
namespace {

using machine::Core;
using machine::TouchedBytes;
using Op = PairInstruction::Op;

// Calls visit(dst, src) for each element that a weave moves.
template <class Visit>
void for_each_move(const PairInstruction& pair, Visit visit) {
    const size_t width = bits_of(pair.type) / 8;
    const auto count = static_cast<size_t>(pair.count);
    const auto element = [&](const Ref* tensors, size_t at) { return tensors[at / count].data + at % count * width; };
    for (size_t woven = 0; woven < 2 * count; ++woven) {
        const size_t apart = woven % 2 * count + woven / 2;
        const bool weaves = pair.op == Op::Interleave;
        visit(element(pair.dst, weaves ? woven : apart), element(pair.src, weaves ? apart : woven));
    }
}

void multiply_wide(const PairInstruction& pair) {
    for (size_t at = 0; at < static_cast<size_t>(pair.count) * sizeof(uint32_t); at += sizeof(uint32_t)) {
        std::array<uint32_t, 2> words{};
        for (size_t side = 0; side < 2; ++side) std::memcpy(&words[side], pair.src[side].data + at, sizeof(uint32_t));
        words = std::bit_cast<std::array<uint32_t, 2>>(
            static_cast<uint64_t>(machine::whole_of(words[0], pair.type) * machine::whole_of(words[1], pair.type)));
        for (size_t side = 0; side < 2; ++side) std::memcpy(pair.dst[side].data + at, &words[side], sizeof(uint32_t));
    }
}

void check_weave(Core& core, const PairInstruction& pair, uint64_t bytes) {
    for (const Ref& dst : pair.dst) {
        for (const Ref& src : pair.src) {
            if (dst.data >= src.data + bytes || src.data >= dst.data + bytes) continue;
            machine::fault(core, Kind::BadParameter, pair.site,
                           fmt::format("{} is given a destination that overlaps a source", pair.name),
                           "give the results tensors of their own");
        }
    }
}

void run_pair(Core& core, const PairInstruction& pair) {
    machine::check_range(core, pair, "count", pair.count, 0, INT32_MAX);
    if (pair.count == 0) return;
    const size_t width = bits_of(pair.type) / 8;
    const uint64_t bytes = static_cast<uint64_t>(pair.count) * width;
    std::array reads{TouchedBytes{pair.src[0], Space::UB, "src0", bytes},
                     TouchedBytes{pair.src[1], Space::UB, "src1", bytes}};
    std::array writes{TouchedBytes{pair.dst[0], Space::UB, "dst0", bytes},
                      TouchedBytes{pair.dst[1], Space::UB, "dst1", bytes}};
    if (pair.src[1].data == pair.src[0].data + bytes) reads[1].alignment = 1;  // the two halves of one source
    if (pair.op != Op::MulWide) check_weave(core, pair, bytes);
    const auto trace = [&](machine::Flow& flow) {
        if (pair.op != Op::MulWide)
            return for_each_move(pair, [&](const char* dst, const char* src) { flow.moved(dst, src, width); });
        for (uint64_t at = 0; at < bytes; at += width) {
            for (size_t pairing = 0; pairing < 4; ++pairing)
                flow.derived(pair.dst[pairing / 2].data + at, width, pair.src[pairing % 2].data + at, width);
        }
    };
    machine::perform(
        core, {.name = pair.name, .site = pair.site, .pipe = Pipe::V, .reads = reads, .writes = writes, .trace = trace},
        [&] {
            if (pair.op == Op::MulWide) return multiply_wide(pair);
            for_each_move(pair, [&](char* dst, const char* src) { std::memcpy(dst, src, width); });
        });
}

}  // namespace

void execute(TOPROPE_BORROWED const PairInstruction& instruction) {
    machine::on_vector_unit(instruction, run_pair, machine::Delay::Freely);
}

uint64_t element_as_scalar(const char* name, const Ref& tensor, uint32_t bytes, Site site) {
    Core* const core = machine::issue_on(CoreKind::Vector, Pipe::V, name, site);
    if (core == nullptr) return 0;
    TouchedBytes element{tensor, Space::UB, "its scalar", bytes};
    element.alignment = bytes;
    const auto trace = [&](machine::Flow& flow) {
        flow.reject(tensor.data, "takes an uninitialised element as its scalar", "write the element first");
    };
    uint64_t bits = 0;
    machine::perform(
        *core, {.name = name, .site = site, .pipe = Pipe::V, .reads = {&element, 1}, .writes = {}, .trace = trace},
        [&] { std::memcpy(&bits, tensor.data, bytes); });
    return bits;
}

}  // namespace toprope::abi
