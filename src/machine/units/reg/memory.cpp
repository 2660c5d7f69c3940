// Loads and stores between registers and UB.
#include <fmt/format.h>

#include <algorithm>
#include <bitset>

#include "machine/gate/gate.h"
#include "machine/gate/gauge.h"
#include "machine/memory/bounds.h"
#include "machine/pipes/order.h"
#include "machine/report.h"
#include "machine/units/reg/function.h"
#include "machine/units/reg/rules.h"

namespace toprope::machine::reg {
namespace {

using abi::kBlockBytes;
using abi::Space;
using abi::reg::Access;
using abi::reg::Pattern;
using abi::reg::shortcuts;
using abi::reg::Unaligned;

constexpr uint32_t kBlocks = kBytes / kBlockBytes;
constexpr size_t kMostRememberedStores = 256;
using ByteSet = std::bitset<size_t{2} * kBytes>;

// Bytes as they lie in UB.
struct Image {
    Row row{1, 2 * kBytes};
    ByteSet chosen;
    ByteSet undefined;
    const char* origin = nullptr;  // of the undefined ones
};

ByteSet bytes_from(uint32_t first, uint32_t count) { return ~ByteSet() >> (ByteSet().size() - count) << first; }

Core* issue(NamedSite call) { return issue_on(abi::CoreKind::Vector, abi::Pipe::V, call.name, call.site); }

TouchedBytes region_at(const char* address, uint64_t bytes, bool is_only_followed = false) {
    TouchedBytes region{{const_cast<char*>(address)}, Space::UB, "", bytes};
    if (is_only_followed) region.use = TouchedBytes::Use::PerhapsUnused;
    return region;
}

// Kept between calls, to spare the allocator.
std::vector<TouchedBytes>& fresh_regions() {
    thread_local std::vector<TouchedBytes> regions;
    regions.clear();
    return regions;
}

// Only where the load starts: the rest may run past its buffer, for a mask to leave out.
void check_start(Core& core, NamedSite call, const char* address, uint32_t alignment, const char* verb) {
    if (core.is_in_ub(address) && reinterpret_cast<uintptr_t>(address) % alignment == 0) return;
    check_on_chip(core, Space::UB, {const_cast<char*>(address)}, 1, alignment,
                  {call.name, call.site, verb, "a register"});
}

// Documented: a load may overtake a store from another register.
void check_order(Core& core, NamedSite call, const char* address, const Vector* dst) {
    std::vector<Stored>& stores = function().unordered;
    const auto last = std::find_if(stores.rbegin(), stores.rend(),
                                   [&](const Stored& store) { return store.begin <= address && address < store.end; });
    if (last == stores.rend() || last->source == dst || dst == nullptr) return;
    note_misuse(core, Kind::PipeRace, call.site, [&] {
        return Finding{
            Kind::PipeRace, place_of(call.site),
            fmt::format("{} reads UB byte {} before an earlier store from another register has finished writing it",
                        call.name, core.offset_of(address)),
            "add LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>(), or asc_mem_bar(VST_VLD), between the two"}
            .with_note(place_of(last->call.site), fmt::format("written here by {}", last->call.name));
    });
    stores.clear();
}

// Copies UB's bytes to the image, from `offset` on. Only the first is sure to be needed, so only it can race.
void read(Core& core, NamedSite call, const char* address, uint32_t bytes, uint32_t alignment, const Vector* dst,
          Image& image, uint32_t offset = 0) {
    check_start(core, call, address, alignment, "loads");
    bytes = std::min(bytes, core.local.ub_bytes - core.offset_of(address));
    if (core.is_watched && !shortcuts.is_count_used_up) check_order(core, call, address, dst);
    const auto trace = [&](const Flow& flow) {
        for (uint32_t at = 0; at < bytes; ++at) {
            if (!flow.is_undefined(address + at, 1)) continue;
            image.undefined.set(offset + at);
            image.origin = address + at;
        }
    };
    const auto describe = [&] {
        std::vector<TouchedBytes>& reads = fresh_regions();
        if (!shortcuts.is_count_used_up) reads = {region_at(address, 1), region_at(address, bytes, true)};
        return Instruction{call.name, call.site, abi::Pipe::V, reads, {}, work::FunctionBytes{}, trace};
    };
    pass_part(core, describe, [&] { std::memcpy(image.row.at(offset), address, bytes); });
}

// Of the buffers that hold the address, the one that reaches furthest, since a pool's may overlap.
abi::Ref owned(const Core& core, char* address) {
    const uint32_t offset = core.offset_of(address);
    abi::Ref ref{address};
    uint32_t room = 0;
    for (size_t slot = 0; slot < core.local.buffers.size(); ++slot) {
        const Buffer& buffer = core.local.buffers[slot];
        if (buffer.retired || offset - buffer.begin >= buffer.bytes || buffer.begin + buffer.bytes - offset <= room)
            continue;
        room = buffer.begin + buffer.bytes - offset;
        ref = abi::Ref::local(address, room, static_cast<uint16_t>(slot));
    }
    return ref;
}

// Kernels often store a whole register into a small last buffer, which harms nothing.
bool spills_into_unused(const Core& core, const abi::Ref& ref, uint32_t bytes) {
    if (!ref.is_tensor() || static_cast<int64_t>(bytes) <= ref.room()) return false;
    const uint32_t begin = core.offset_of(ref.data + ref.room());
    const uint32_t end = core.offset_of(ref.data + bytes);
    return end <= core.local.ub_bytes && std::ranges::none_of(core.local.buffers, [&](const Buffer& buffer) {
               return !buffer.retired && buffer.begin < end && begin < buffer.begin + buffer.bytes;
           });
}

// Stores the image's chosen bytes among [first, end), with `first` at the address.
void write(Core& core, NamedSite call, char* address, uint32_t alignment, const Vector* source, const Image& image,
           uint32_t first, uint32_t end) {
    while (end > first && !image.chosen[end - 1]) --end;
    if (end == first) return;
    check_start(core, call, address, alignment, "stores");
    uint32_t begin = first;
    while (!image.chosen[begin]) ++begin;
    const auto place = [&](uint32_t at) { return address + (at - first); };
    const abi::Ref ref = owned(core, place(begin));
    const bool spills = spills_into_unused(core, ref, end - begin);
    if (!spills) check_on_chip(core, Space::UB, ref, end - begin, 1, {call.name, call.site, "writes", "a register"});
    if (shortcuts.computes && !spills && end - begin == kBytes) {
        const auto room = static_cast<uint32_t>(ref.is_tensor() ? ref.room() : kBytes);
        const bool is_unowned = !ref.is_tensor() && core.local.buffers.empty();
        shortcuts.stores = is_unowned
                               ? shortcuts.loads
                               : abi::reg::Shortcuts::Window{reinterpret_cast<uintptr_t>(ref.data), room - kBytes + 1};
    }
    const auto for_each_run = [&](const auto& visit) {
        if ((bytes_from(begin, end - begin) & ~image.chosen).none()) return visit(begin, end - begin);
        for (uint32_t at = begin; at < end;) {
            const uint32_t start = at;
            while (at < end && image.chosen[at]) ++at;
            visit(start, at - start);
            while (at < end && !image.chosen[at]) ++at;
        }
    };
    const auto trace = [&](Flow& flow) {
        for (uint32_t at = begin; at < end; ++at) {
            if (image.undefined[at]) flow.derived(place(at), 1, image.origin, 1);
        }
    };
    size_t runs = 0;
    const auto describe = [&] {
        std::vector<TouchedBytes>& all = fresh_regions();
        for_each_run([&](uint32_t start, uint32_t bytes) { all.push_back(region_at(place(start), bytes)); });
        runs = all.size();
        if (image.origin != nullptr) all.push_back(region_at(image.origin, 1, true));
        return Instruction{call.name,
                           call.site,
                           abi::Pipe::V,
                           std::span(all).subspan(runs),
                           std::span(all).first(runs),
                           work::FunctionBytes{},
                           trace};
    };
    pass_part(core, describe, [&] {
        for_each_run([&](uint32_t start, uint32_t bytes) { std::memcpy(place(start), image.row.at(start), bytes); });
    });
    if (runs != 1 || function().core == nullptr || source == nullptr) return;
    std::vector<Stored>& stores = function().unordered;
    if (!stores.empty() && stores.back().end == place(begin) && stores.back().source == source)
        stores.back().end = place(end);
    else if (stores.size() < kMostRememberedStores)
        stores.push_back({place(begin), place(end), source, call});
}

void note_move(const Core& core, const RegisterMove& move) {
    if (core.is_watched && running_gauge() != nullptr) running_gauge()->on_register_move(move);
}

void count_load(Core& core, NamedSite call, const work::RegisterLoad& load) {
    note_work(core, call.name, call.site, abi::Pipe::V, load);
}

// Outside a marked function, each store ends one.
void count_store(Core& core, NamedSite call, const work::RegisterStore& store = {1}) {
    note_work(core, call.name, call.site, abi::Pipe::V, store);
    if (function().core == nullptr) note_end(core, call.site);
}

// Byte i of the register is the image's byte source(i), or zero where that lies outside the image.
template <class Source>
void distribute(const Image& image, const Operand& dst, Source source) {
    Row row(dst.width, dst.lanes());
    Mask undefined;
    for (uint32_t at = 0; at < kBytes * dst.parts; ++at) {
        const int64_t from = source(at);
        if (from < 0 || from >= std::ssize(image.row.bytes)) continue;
        row.bytes[at] = image.row.bytes[from];
        if (image.origin != nullptr && at < kBytes && image.undefined[from]) undefined.set(at);
    }
    row.write_to(dst);
    dst.data->undefined = undefined;
    dst.data->undefined_origin = dst.parts == 1 ? image.origin : nullptr;
}

bool touches_block(const Mask& mask, uint32_t block, uint32_t step) {
    return (mask.words[block / 2] >> block % 2 * kBlockBytes & Mask::every(step) & UINT32_MAX) != 0;
}

void load_pieces(Core& core, const Access& access, Image& image) {
    const Operand& dst = access.value;
    const auto read_piece = [&](uint64_t from, uint32_t bytes, uint32_t to) {
        read(core, access.call, access.address + from, bytes, bytes, dst.data, image, to);
    };
    if (access.pattern == Pattern::Blocks) {
        for (uint32_t block = 0; block < kBlocks; ++block) {
            if (touches_block(*access.mask, block, access.width))
                read_piece(uint64_t{block} * access.block_stride * kBlockBytes, kBlockBytes, block * kBlockBytes);
        }
        return;
    }
    const Row indices(access.other);
    if (access.pattern == Pattern::IndexedBlocks) {
        for (uint32_t block = 0; block < kBlocks; ++block) {
            if (access.mask->has(block * 4)) read_piece(indices.get(block), kBlockBytes, block * kBlockBytes);
        }
        return;
    }
    // Bytes are gathered into 16-bit lanes.
    const uint32_t width = std::max<uint32_t>(access.width, 2);
    for (uint32_t lane = 0; lane < std::min(kBytes * dst.parts / width, indices.count); ++lane) {
        if (access.mask->has(lane * width / dst.parts))
            read_piece(indices.get(lane) * access.width, access.width, lane * width);
    }
}

void load(Core& core, const Access& access) {
    const Operand& dst = access.value;
    const uint32_t width = access.width;
    const bool has_indices = access.pattern >= Pattern::Indexed;
    note_move(core, {access.address,
                     {has_indices ? access.other.data : nullptr},
                     {dst.data, has_indices ? nullptr : access.other.data}});
    Image image;
    const auto fetch = [&](uint32_t bytes, uint32_t alignment = kBlockBytes) {
        read(core, access.call, access.address, bytes, alignment, dst.data, image);
        count_load(core, access.call, {(bytes + kBytes - 1) / kBytes, uint32_t{dst.parts} + access.other.parts});
    };
    const auto spread = [&](uint32_t factor) {
        fetch(kBytes / factor);
        distribute(image, dst, [&](uint32_t at) {
            const uint32_t within = at % (width * factor);
            return within < width ? int64_t{at / (width * factor) * width + within} : -1;
        });
    };
    const auto alternate = [&](const Operand& into, uint32_t first) {
        distribute(image, into, [&](uint32_t at) { return (at / width * 2 + first) * width + at % width; });
    };
    switch (access.pattern) {
        case Pattern::Whole: fetch(kBytes * dst.parts); break;
        case Pattern::Unaligned: fetch(kBytes * dst.parts, 1); break;
        case Pattern::First:
            fetch(width, width);
            return distribute(image, dst, [&](uint32_t at) { return at & (width - 1); });
        case Pattern::OneBlock:
            fetch(kBlockBytes);
            return distribute(image, dst, [](uint32_t at) { return at % kBlockBytes; });
        case Pattern::ElementPerBlock:
            fetch(kBlocks * width, kBlocks * width);
            return distribute(image, dst, [&](uint32_t at) { return at / kBlockBytes * width + at % width; });
        case Pattern::Upsampled:
            fetch(kBytes / 2);
            return distribute(image, dst, [&](uint32_t at) { return at / (2 * width) * width + at % width; });
        case Pattern::Downsampled: fetch(2 * kBytes); return alternate(dst, 0);
        case Pattern::Interleaved:
            fetch(2 * kBytes);
            alternate(dst, 0);
            return alternate(access.other, 1);
        case Pattern::Halved: return spread(2);
        case Pattern::Quartered: return spread(4);
        default: load_pieces(core, access, image); count_load(core, access.call, {dst.parts, dst.parts, true});
    }
    if (image.origin == nullptr) return image.row.write_to(dst);
    distribute(image, dst, [](uint32_t at) { return at; });
}

// Puts some of a register's bytes into the image.
void choose(Image& image, uint32_t to, const Operand& source, const Row& row, uint32_t from, uint32_t bytes) {
    std::memcpy(image.row.at(to), row.bytes.data() + from, bytes);
    if (bytes >= kBlockBytes)
        image.chosen |= bytes_from(to, bytes);
    else
        for (uint32_t at = 0; at < bytes; ++at) image.chosen.set(to + at);
    if (source.data->undefined_origin == nullptr || source.parts != 1) return;
    image.origin = source.data->undefined_origin;
    for (uint32_t at = 0; at < bytes; ++at) image.undefined[to + at] = source.data->undefined.has(from + at);
}

void store(Core& core, const Access& access) {
    const Operand& src = access.value;
    const uint32_t width = access.width;
    const uint32_t lanes = kBytes * src.parts / width;
    note_move(core, {access.address, {src.data, access.other.data}, {}});
    const Row row(src);
    Image image;
    const auto put = [&](uint64_t offset, uint32_t first, uint32_t bytes, uint32_t alignment = kBlockBytes) {
        write(core, access.call, access.address + offset, alignment, src.data, image, first, first + bytes);
    };
    const auto choose_lanes = [&](uint32_t kept) {
        if (kept == width && src.parts == 1 && access.mask->is_full(width))
            return choose(image, 0, src, row, 0, kBytes);
        for (uint32_t lane = 0; lane < lanes; ++lane) {
            if (access.mask->has(lane * width / src.parts)) choose(image, lane * kept, src, row, lane * width, kept);
        }
    };
    work::RegisterStore stored{1, true};
    if (access.pattern == Pattern::First) {
        choose(image, 0, src, row, 0, width);
        put(0, 0, width, width);
        stored = {1};
    } else if (access.pattern == Pattern::Interleaved) {
        const Row odd(access.other);
        for (uint32_t at = 0; at < kBytes; at += width) {
            choose(image, 2 * at, src, row, at, width);
            choose(image, 2 * at + width, access.other, odd, at, width);
        }
        put(0, 0, 2 * kBytes);
    } else if (access.pattern == Pattern::Blocks) {
        choose_lanes(width);
        for (uint32_t block = 0; block < kBlocks; ++block)
            put(uint64_t{block} * access.block_stride * kBlockBytes, block * kBlockBytes, kBlockBytes);
    } else if (access.pattern == Pattern::Indexed) {
        if (core.observers.hears<Misuse>()) check_scatter(core, access);
        choose_lanes(width);
        const Row indices(access.other);
        const uint32_t step = width == 1 ? 2 : 1;  // Documented: of bytes, only every other one is scattered.
        for (uint32_t index = 0; index < std::min(lanes / step, indices.count); ++index)
            put(indices.get(index) * width, index * step * width, width, width);
    } else {
        const uint32_t kept = width / (access.pattern == Pattern::Whole    ? 1
                                       : access.pattern == Pattern::Halved ? 2
                                                                           : 4);
        if (kept == 0) abi::refuse("a packing store needs wider elements than these", access.call.site);
        choose_lanes(kept);
        put(0, 0, lanes * kept);
        stored = {src.parts};
    }
    count_store(core, access.call, stored);
}

void write_bytes(Core& core, NamedSite call, char* address, const void* bytes, uint32_t count, uint32_t alignment) {
    Image image;
    std::memcpy(image.row.at(0), bytes, count);
    for (uint32_t at = 0; at < count; ++at) image.chosen.set(at);
    write(core, call, address, alignment, nullptr, image, 0, count);
}

// Assumed: what is held back is lost if the next store does not continue it.
void append(NamedSite call, char* address, const Image& image, uint32_t bytes, const Vector* source, Unaligned& rest) {
    Core* const core = issue(call);
    if (core == nullptr) return;
    if (rest.address + rest.count != address) {
        rest.address = address;
        rest.count = 0;
    }
    const auto past = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(address + bytes) % kBlockBytes);
    const uint32_t whole = bytes - std::min(past, bytes);
    if (whole != 0) {
        write_bytes(*core, call, rest.address, rest.bytes, rest.count, 1);
        write(*core, call, address, 1, source, image, 0, whole);
        rest.address = address + whole;
        rest.count = 0;
    }
    std::memcpy(rest.bytes + rest.count, image.row.at(whole), bytes - whole);
    rest.count += bytes - whole;
    note_held_back(*core, call, rest);
    note_move(*core, {address, {source}, {}});
    count_store(*core, call);
}

}  // namespace
}  // namespace toprope::machine::reg

namespace toprope::abi::reg {

using machine::Core;
using machine::reg::Image;
using machine::reg::issue;

void load(TOPROPE_BORROWED const Access& access) {
    if (Core* const core = issue(access.call)) machine::reg::load(*core, access);
}

void store(TOPROPE_BORROWED const Access& access) {
    if (Core* const core = issue(access.call)) machine::reg::store(*core, access);
}

Mask load_mask(NamedSite call, const char* address, Pattern pattern) {
    Core* const core = issue(call);
    if (core == nullptr) return {};
    const uint32_t from_step = pattern == Pattern::Downsampled ? 2 : 1;
    const uint32_t to_step = pattern == Pattern::Upsampled ? 2 : 1;
    const uint32_t bytes = kBlockBytes * from_step / to_step;
    Image image;
    machine::reg::read(*core, call, address, bytes, std::min(bytes, kBlockBytes), nullptr, image);
    machine::reg::count_load(*core, call, {1, 0});
    return resample(image.row.at(0), kBytes / to_step, from_step, to_step, true);
}

void store_mask(NamedSite call, char* address, const Mask& mask, Pattern pattern) {
    Core* const core = issue(call);
    if (core == nullptr) return;
    const uint32_t step = pattern == Pattern::Halved ? 2 : 1;
    const Mask bits = resample(&mask, kBytes / step, step, 1, false);
    machine::reg::write_bytes(*core, call, address, &bits, kBlockBytes / step, kBlockBytes / step);
    machine::reg::count_store(*core, call);
}

void store_unaligned(NamedSite call, char* address, Operand value, uint32_t bytes, Unaligned& rest) {
    if (bytes > kBytes * value.parts) refuse("an unaligned store's count is more than its register holds", call.site);
    Image image;
    machine::reg::choose(image, 0, value, machine::reg::Row(value), 0, bytes);
    machine::reg::append(call, address, image, bytes, value.data, rest);
}

void store_mask_unaligned(NamedSite call, char* address, const Mask& mask, uint32_t step, Unaligned& rest) {
    const Mask bits = resample(&mask, kBytes / step, step, 1, false);
    Image image;
    std::memcpy(image.row.at(0), &bits, sizeof bits);
    image.chosen.set();
    machine::reg::append(call, address, image, kBlockBytes / step, nullptr, rest);
}

void store_squeezed(NamedSite call, char* base, Operand value, Unaligned& rest) {
    const uint32_t bytes = std::exchange(machine::reg::function().squeezed_bytes, 0);
    machine::reg::function().awaits_squeezed_store = false;
    uint64_t& offset = machine::core_at(call.site).registers[Register::GatheredCount];
    store_unaligned(call, base + offset, value, bytes, rest);
    offset += bytes;
}

void store_rest(NamedSite call, Unaligned& rest) {
    Core* const core = issue(call);
    if (core == nullptr) return;
    machine::reg::write_bytes(*core, call, rest.address, rest.bytes, std::exchange(rest.count, 0), 1);
    machine::reg::note_held_back(*core, call, rest);
    machine::reg::count_store(*core, call);
}

}  // namespace toprope::abi::reg
