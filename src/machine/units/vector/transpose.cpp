// Transposes of scattered blocks and of whole matrices.
#include <fmt/format.h>

#include <array>
#include <cstring>

#include "machine/units/vector/decode.h"
#include "toprope/abi/rearrange.h"

namespace toprope::machine {
namespace {

using abi::kBlockBytes;
using abi::kTransposedBlocks;
using abi::Pipe;
using abi::Space;

constexpr uint32_t kAddressRegisters = 8;
constexpr uint32_t kAddressesPerRegister = 8;
constexpr uint32_t kAddressesPerWord = 4;  // each is a block's number, in 16 bits
constexpr uint32_t kLargestExtent = 4095;

template <size_t kBytes>
void transpose_as(char* dst, const char* src, size_t rows, size_t columns) {
    constexpr size_t kTile = 16;
    for (size_t first = 0; first < rows; first += kTile) {
        const size_t end = std::min(rows, first + kTile);
        for (size_t column = 0; column < columns; ++column) {
            for (size_t row = first; row < end; ++row)
                std::memcpy(dst + (column * rows + row) * kBytes, src + (row * columns + column) * kBytes, kBytes);
        }
    }
}

void transpose(char* dst, const char* src, size_t rows, size_t columns, size_t bytes) {
    (bytes == 1 ? transpose_as<1> : bytes == 2 ? transpose_as<2> : transpose_as<4>)(dst, src, rows, columns);
}

// Documented: the 16 source rows are transposed, and the result is dealt out in rows of the same length. A row of
// 8-bit elements is half a block.
void run_block_transpose(Core& core, const abi::BlockTransposeInstruction& given) {
    if (given.repeats == 0) return;
    const size_t bytes = given.element_bytes;
    const uint32_t row_bytes = bytes == 1 ? kBlockBytes / 2 : kBlockBytes;
    const auto rows_at = [&](abi::Ref ref, uint32_t stride, bool high_half, const char* verb, const char* role) {
        check_local(core, ref, 0, kBlockBytes, {given.name, given.site, verb, role});
        const uint64_t pitch = uint64_t{stride} * kBlockBytes;
        if (given.repeats == 1) ref.data += pitch;  // documented: a lone repeat starts one stride in
        if (high_half) ref.data += kBlockBytes - row_bytes;
        return TouchedBytes{ref, Space::UB, role, row_bytes, given.repeats, pitch, row_bytes};
    };
    std::array<TouchedBytes, kTransposedBlocks> reads{};
    std::array<TouchedBytes, kTransposedBlocks> writes{};
    for (uint32_t i = 0; i < kTransposedBlocks; ++i) {
        reads[i] = rows_at(given.src[i], given.src_stride, given.src_high_half, "reads", "a block of srcList");
        writes[i] = rows_at(given.dst[i], given.dst_stride, given.dst_high_half, "writes", "a block of dstList");
    }
    const auto trace = [&](Flow& flow) {
        for (uint32_t repeat = 0; repeat < given.repeats; ++repeat) {
            for (size_t at = 0; at < size_t{kTransposedBlocks} * row_bytes; at += bytes) {
                const size_t element = at / bytes;
                flow.moved(writes[at / row_bytes].piece(repeat) + at % row_bytes,
                           reads[element % kTransposedBlocks].piece(repeat) + element / kTransposedBlocks * bytes,
                           bytes);
            }
        }
    };
    const work::Repeats repeats{uint64_t{given.repeats} * kTransposedBlocks * row_bytes / abi::kRepeatBytes};
    perform(core, {given.name, given.site, Pipe::V, reads, writes, repeats, trace}, [&] {
        for (uint32_t repeat = 0; repeat < given.repeats; ++repeat) {
            std::array<std::array<char, size_t{kTransposedBlocks} * kBlockBytes>, 2> staging;
            for (size_t i = 0; i < kTransposedBlocks; ++i)
                std::memcpy(&staging[0][i * row_bytes], reads[i].piece(repeat), row_bytes);
            transpose(staging[1].data(), staging[0].data(), kTransposedBlocks, row_bytes / bytes, bytes);
            for (size_t i = 0; i < kTransposedBlocks; ++i)
                std::memcpy(writes[i].piece(repeat), &staging[1][i * row_bytes], row_bytes);
        }
    });
}

void transpose_matrices(Core& core, const abi::MatrixTransposeInstruction& given, const TouchedBytes& scratch) {
    const size_t bytes = given.element_bytes;
    const size_t matrix_bytes = size_t{given.rows} * given.columns * bytes;
    TouchedBytes read{given.src, Space::UB, "src", given.batches * matrix_bytes};
    std::array writes = {scratch, TouchedBytes{given.dst, Space::UB, "dst", read.bytes}};
    const auto trace = [&](Flow& flow) {
        for (size_t matrix = 0; matrix < read.bytes; matrix += matrix_bytes) {
            for (size_t i = 0; i < matrix_bytes / bytes; ++i)
                flow.moved(given.dst.data + matrix + i * bytes,
                           given.src.data + matrix + (i % given.rows * given.columns + i / given.rows) * bytes, bytes);
        }
    };
    const work::Repeats repeats{(read.bytes + abi::kRepeatBytes - 1) / abi::kRepeatBytes};
    perform(core, {given.name, given.site, Pipe::V, {&read, 1}, writes, repeats, trace}, [&] {
        thread_local std::vector<char> source;  // dst may be the source
        source.assign(given.src.data, given.src.data + read.bytes);
        for (size_t matrix = 0; matrix < read.bytes; matrix += matrix_bytes)
            transpose(given.dst.data + matrix, source.data() + matrix, given.rows, given.columns, bytes);
    });
}

void run_matrix_transpose(Core& core, const abi::MatrixTransposeInstruction& given) {
    transpose_matrices(core, given, {{}, Space::UB, "", 0});
}

void run_channel_transpose(Core& core, const abi::ChannelTransposeInstruction& given) {
    check_range(core, given, "cSize", given.channels, 0, kLargestExtent);
    check_range(core, given, "hSize * wSize", given.pixels, 0, kLargestExtent);
    const uint64_t bytes = uint64_t{given.batches} * given.channels * given.pixels * given.element_bytes;
    if (bytes == 0) return;
    if (given.pixels * given.element_bytes % kBlockBytes != 0) {
        fault(core, Kind::BadParameter, given.site,
              fmt::format("{} is given {} bytes for hSize * wSize, and takes a multiple of 32", given.name,
                          given.pixels * given.element_bytes));
    }
    if (given.dst.data < given.src.data + bytes && given.src.data < given.dst.data + bytes)
        fault(core, Kind::BadParameter, given.site,
              fmt::format("{} between NCHW and NHWC cannot work in place", given.name));
    // Documented: the size of the temporaries.
    const uint64_t tiles = given.to_channels_last ? given.channels + 2 : given.channels * 2 + 1;
    const uint64_t tile_bytes = uint64_t{given.element_bytes == 1 ? 32U : 16U} * kBlockBytes;
    const TouchedBytes scratch{.ref = given.scratch,
                               .space = Space::UB,
                               .role = "sharedTmpBuffer",
                               .bytes = core.architecture->transposes_without_scratch ? 0 : tiles * tile_bytes,
                               .use = machine::TouchedBytes::Use::Scratch};
    transpose_matrices(core,
                       {given.name, given.site, given.element_bytes, given.batches,
                        given.to_channels_last ? given.channels : given.pixels,
                        given.to_channels_last ? given.pixels : given.channels, given.dst, given.src},
                       scratch);
}

char* pointer_to(Core& core, uint64_t address, Site site) {
    // The temporaries of a high-level call must not be filled as the rest of UB is for a pointer.
    if (core.enclosing_call != nullptr && address < core.local.ub_bytes) return core.local.ub + address;
    return static_cast<char*>(abi::local_pointer(Space::UB, address, site));
}

uint64_t& address_word(Core& core, uint32_t address_index) {
    return core.registers.values[static_cast<size_t>(abi::Register::Addresses) + address_index / kAddressesPerWord];
}

void check_register(Core& core, uint32_t which, uint32_t end, Site site) {
    if (which >= end)
        fault(core, Kind::BadParameter, site,
              fmt::format("VA{} is given, and this call takes VA0 to VA{}", which, end - 1));
}

}  // namespace
}  // namespace toprope::machine

namespace toprope::abi {

using machine::Core;
using machine::kAddressesPerRegister;
using machine::kAddressesPerWord;

void execute(TOPROPE_BORROWED const BlockTransposeInstruction& instruction) {
    machine::on_vector_unit(instruction, machine::run_block_transpose, machine::Delay::Freely);
}
void execute(TOPROPE_BORROWED const MatrixTransposeInstruction& instruction) {
    machine::on_vector_unit(instruction, machine::run_matrix_transpose, machine::Delay::Freely);
}
void execute(TOPROPE_BORROWED const ChannelTransposeInstruction& instruction) {
    machine::on_vector_unit(instruction, machine::run_channel_transpose, machine::Delay::Freely);
}

// They count as tensors, since a tensor gave each of them.
void resolve_addresses(const uint64_t* addresses, Ref* blocks, Site site) {
    Core& core = machine::core_at(site);
    for (uint32_t i = 0; i < kTransposedBlocks && core.kind == CoreKind::Vector; ++i) {
        char* const block = machine::pointer_to(core, addresses[i], site);
        blocks[i] = core.is_in_ub(block) ? Ref::local(block, core.local.ub_bytes - core.offset_of(block)) : Ref{block};
    }
}

void load_addresses(const Ref& tensor, Ref* blocks, Site site) {
    constexpr const char* kName = "TransDataTo5HD";
    Core* const core = machine::issue_on(CoreKind::Vector, Pipe::V, kName, site);
    if (core == nullptr) return;
    std::array<uint64_t, kTransposedBlocks> addresses{};
    machine::TouchedBytes read{tensor, Space::UB, "its addresses", sizeof addresses};
    machine::perform(*core, {kName, site, Pipe::V, {&read, 1}, {}, machine::work::Repeats{1}},
                     [&] { std::memcpy(addresses.data(), tensor.data, sizeof addresses); });
    resolve_addresses(addresses.data(), blocks, site);
}

void set_address_register(uint32_t which, const uint64_t* addresses, Site site) {
    constexpr const char* kName = "An address register";
    Core* const core = machine::issue_on(CoreKind::Vector, Pipe::S, kName, site);
    if (core == nullptr) return;
    machine::check_register(*core, which, machine::kAddressRegisters, site);
    for (uint32_t i = 0; i < kAddressesPerRegister; ++i) {
        char* const block = machine::pointer_to(*core, addresses[i], site);
        machine::check_local(*core, {block}, 0, kBlockBytes, {kName, site, "is given", "a block"});
        uint64_t& word = machine::address_word(*core, which * kAddressesPerRegister + i);
        word = word >> 16U | uint64_t{core->offset_of(block) / kBlockBytes} << 48U;
    }
}

void read_address_registers(uint32_t first, Ref* blocks, Site site) {
    Core& core = machine::core_at(site);
    machine::check_register(core, first, machine::kAddressRegisters - 1, site);
    for (uint32_t i = 0; i < kTransposedBlocks; ++i) {
        const uint64_t word = machine::address_word(core, first * kAddressesPerRegister + i);
        blocks[i] = {core.local.ub + (word >> (i % kAddressesPerWord * 16) & UINT16_MAX) * kBlockBytes};
    }
}

}  // namespace toprope::abi
