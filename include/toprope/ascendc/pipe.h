// TPipe, its queues, buffers and pools, and the allocator for static tensors.
#pragma once

#include "toprope/abi/buffers.h"
#include "toprope/ascendc/custom_pool.h"
#include "toprope/ascendc/spill.h"
#include "toprope/ascendc/sync.h"
#include "toprope/ascendc/tensor.h"

namespace toprope {

// Of the two positions that a tensor travels between, the one that holds it.
constexpr AscendC::TPosition holder_of(AscendC::TPosition from, AscendC::TPosition to) {
    const abi::Space source = space_of(from);
    const abi::Space target = space_of(to);
    return target == abi::Space::Global || source == abi::Space::L0C || source == target ? from : to;
}

// The pipe that fills such a tensor, and the pipe that empties it.
constexpr abi::Pipe producer_of(AscendC::TPosition from, AscendC::TPosition to) {
    using AscendC::TPosition;
    if (from == TPosition::GM || (from == TPosition::VECIN && to == TPosition::VECOUT)) return abi::Pipe::MTE2;
    switch (space_of(holder_of(from, to))) {
        case abi::Space::L1: return space_of(from) == abi::Space::UB ? abi::Pipe::MTE3 : abi::Pipe::MTE2;
        case abi::Space::L0A:
        case abi::Space::L0B:
        case abi::Space::Bias: return abi::Pipe::MTE1;
        case abi::Space::L0C: return abi::Pipe::M;
        case abi::Space::Fixpipe: return abi::Pipe::Fix;
        default: return abi::Pipe::V;
    }
}

constexpr abi::Pipe consumer_of(AscendC::TPosition from, AscendC::TPosition to) {
    using AscendC::TPosition;
    switch (space_of(holder_of(from, to))) {
        case abi::Space::L1: return to == TPosition::GM ? abi::Pipe::MTE3 : abi::Pipe::MTE1;
        case abi::Space::L0A:
        case abi::Space::L0B:
        case abi::Space::Bias: return abi::Pipe::M;
        case abi::Space::L0C: return !kChip.has_fixpipe ? abi::Pipe::V : abi::Pipe::Fix;
        case abi::Space::Fixpipe: return abi::Pipe::Fix;
        default:
            return to == TPosition::GM || (from == TPosition::VECIN && to == TPosition::VECOUT) ? abi::Pipe::MTE3
                                                                                                : abi::Pipe::V;
    }
}

constexpr AscendC::TPosition origin_of(AscendC::TPosition position) {
    return position == AscendC::TPosition::VECIN ? AscendC::TPosition::GM : position;
}

constexpr AscendC::TPosition target_of(AscendC::TPosition position) {
    return position == AscendC::TPosition::VECOUT || position == AscendC::TPosition::CO2 ? AscendC::TPosition::GM
                                                                                         : position;
}

template <class Owner>
class BufferSource;

}  // namespace toprope

namespace AscendC {

// Tuning hints: they change no result.
struct TQueConfig {
    bool nd2nz = false;
    bool nz2nd = false;
    bool scmBlockGroup = false;
    uint32_t bufferLen = 0;
    uint32_t bufferNumber = 0;
    uint32_t consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false;
    bool enableLoopQueue = false;
};

constexpr bool is_block_group(int32_t bits) { return (bits & 4) != 0; }
constexpr bool is_block_group(const TQueConfig* config) { return config != nullptr && config->scmBlockGroup; }

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
    static_assert(depth >= 0 && depth <= static_cast<int32_t>(toprope::abi::kMaxBuffers), "a depth is 0 to 64");
    static_assert(dst != TPosition::TSCM || !is_block_group(mask),
                  "toprope does not implement a TSCM queue that a block's two vector cores share");
    static constexpr TPosition kPosition = toprope::holder_of(src, dst);
    static constexpr toprope::abi::Pipe kProducer = toprope::producer_of(src, dst);
    static constexpr toprope::abi::Pipe kConsumer = toprope::consumer_of(src, dst);

public:
    template <class T>
    TOPROPE_INLINE LocalTensor<T> AllocTensor(TOPROPE_SITE) {
        static_assert(depth != 0, "a queue of depth 0 takes the tensor as an argument: AllocTensor(tensor)");
        return {toprope::abi::alloc_tensor(queue_, site), kPosition};
    }

    template <class T>
    TOPROPE_INLINE void AllocTensor(LocalTensor<T>& tensor, TOPROPE_SITE) {
        static_assert(depth == 0, "AllocTensor(tensor) needs a queue of depth 0");
        tensor = LocalTensor<T>(toprope::abi::alloc_tensor(queue_, site), kPosition);
    }

    template <class T>
    TOPROPE_INLINE bool EnQue(const LocalTensor<T>& tensor, TOPROPE_SITE) {
        toprope::abi::enqueue(queue_, tensor.ref(), {kProducer, kConsumer}, site);
        return true;
    }

    template <TPosition from, TPosition to, class T>
    TOPROPE_INLINE bool EnQue(const LocalTensor<T>& tensor, TOPROPE_SITE) {
        toprope::abi::enqueue(queue_, tensor.ref(), {toprope::producer_of(from, to), toprope::consumer_of(from, to)},
                              site);
        return true;
    }

    template <class T>
    TOPROPE_INLINE LocalTensor<T> DeQue(TOPROPE_SITE) {
        static_assert(depth != 0, "a queue of depth 0 takes the tensor as an argument: DeQue(tensor)");
        return {toprope::abi::dequeue(queue_, {kProducer, kConsumer}, site), kPosition};
    }

    // For a caller that has kept the tensor, and only waits for it.
    TOPROPE_INLINE TBufHandle DeQue(TOPROPE_SITE) {
        return reinterpret_cast<TBufHandle>(toprope::abi::dequeue(queue_, {kProducer, kConsumer}, site).data);
    }

    template <TPosition from, TPosition to, class T>
    TOPROPE_INLINE LocalTensor<T> DeQue(TOPROPE_SITE) {
        return {toprope::abi::dequeue(queue_, {toprope::producer_of(from, to), toprope::consumer_of(from, to)}, site),
                kPosition};
    }

    template <class T>
    TOPROPE_INLINE void DeQue(LocalTensor<T>& tensor, TOPROPE_SITE) {
        static_assert(depth == 0, "DeQue(tensor) needs a queue of depth 0");
        toprope::abi::dequeue_in_place(queue_, tensor.ref(), site);
    }

    template <class T>
    TOPROPE_INLINE void FreeTensor(const LocalTensor<T>& tensor, TOPROPE_SITE) {
        toprope::abi::free_tensor(queue_, tensor.ref(), site);
    }

    // Assumed: the producer waits for the consumer, which is what the flags being released stood for.
    void FreeAllEvent(TOPROPE_SITE) { toprope::abi::drain_queue(queue_, site); }

    bool VacantInQue([[maybe_unused]] TOPROPE_SITE) const { return queue_.size < depth; }
    bool HasTensorInQue([[maybe_unused]] TOPROPE_SITE) const { return queue_.size != 0; }
    int32_t GetTensorCountInQue([[maybe_unused]] TOPROPE_SITE) const { return queue_.size; }
    bool HasIdleBuffer(TOPROPE_SITE) const { return toprope::abi::has_idle_buffer(queue_, site); }

    void InitStartBufHandle(TBufHandle first, uint8_t count, uint32_t /*bytes*/, TOPROPE_SITE) {
        toprope::start_pool_blocks(first, count, site);
    }

    void InitBufHandle(const void* /*pool*/, uint32_t index, TBufHandle first, uint32_t address, uint32_t bytes,
                       TOPROPE_SITE) {
        toprope::place_pool_block(queue_, first, index, {address, bytes}, site);
    }

private:
    friend class TPipe;
    template <class>
    friend class toprope::BufferSource;

    toprope::abi::Queue queue_{toprope::space_of(kPosition), kProducer, kConsumer, depth};
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<toprope::origin_of(position), toprope::target_of(position), depth, mask> {};

// A queue in L1 that a vector core fills for Matmul, from UB or global memory.
template <TPosition source, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<source, TPosition::TSCM, depth, mask>;

template <TPosition position = TPosition::LCM>
class TBuf {
public:
    template <class T>
    TOPROPE_INLINE LocalTensor<T> Get(TOPROPE_SITE) const {
        return {toprope::abi::buffer_view(span_, 0, span_.bytes, "Get", site), position};
    }

    template <class T>
    TOPROPE_INLINE LocalTensor<T> Get(uint32_t elements, TOPROPE_SITE) const {
        return {toprope::abi::buffer_view(span_, 0, toprope::bytes_of<T>(elements), "Get", site), position};
    }

    template <class T>
    TOPROPE_INLINE LocalTensor<T> GetWithOffset(uint32_t elements, uint32_t offset, TOPROPE_SITE) const {
        return {toprope::abi::buffer_view(span_, offset, toprope::bytes_of<T>(elements), "GetWithOffset", site),
                position};
    }

    // A TBuf is a queue that never synchronises, and older code uses it as one.
    template <class T>
    TOPROPE_INLINE LocalTensor<T> AllocTensor(TOPROPE_SITE) const {
        return Get<T>(site);
    }

    template <class T>
    void FreeTensor(const LocalTensor<T>&) const {}

    void InitStartBufHandle(TBufHandle first, uint8_t count, uint32_t /*bytes*/, TOPROPE_SITE) {
        toprope::start_pool_blocks(first, count, site);
    }

    void InitBufHandle(const void* /*pool*/, uint32_t /*index*/, TBufHandle, uint32_t address, uint32_t bytes,
                       TOPROPE_SITE) {
        span_ = toprope::place_pool_buffer(toprope::space_of(position), {address, bytes}, site);
    }

private:
    template <class>
    friend class toprope::BufferSource;

    toprope::abi::Span span_;
};

template <TPosition position, uint32_t bufIDSize = 4>
class TBufPool;

}  // namespace AscendC

namespace toprope {

// What TPipe and TBufPool share: they hand out their memory to queues, buffers and pools.
template <class Owner>
class BufferSource {  // NOLINT(bugprone-crtp-constructor-accessibility)
    using TPosition = AscendC::TPosition;

public:
    template <TPosition src, TPosition dst, int32_t depth, auto mask>
    TOPROPE_INLINE bool InitBuffer(AscendC::TQueBind<src, dst, depth, mask>& queue, Narrow<uint8_t> count,
                                   Narrow<uint32_t> bytes, TOPROPE_SITE) {
        abi::init_queue(arena(site), queue.queue_, count, bytes, site);
        return true;
    }

    template <TPosition position>
    TOPROPE_INLINE bool InitBuffer(AscendC::TBuf<position>& buffer, Narrow<uint32_t> bytes, TOPROPE_SITE) {
        buffer.span_ = abi::init_buffer(arena(site), space_of(position), bytes, site);
        return true;
    }

    // Toolkits of 2024 took a TBuf as they did a queue. Assumed: Get gives the first of the buffers.
    template <TPosition position>
    bool InitBuffer(AscendC::TBuf<position>& buffer, Narrow<uint8_t> count, Narrow<uint32_t> bytes, TOPROPE_SITE) {
        if (count == 0) abi::refuse("InitBuffer is asked for 0 buffers", site);
        InitBuffer(buffer, bytes, site);
        for (uint8_t more = 1; more < count; ++more) abi::init_buffer(arena(site), space_of(position), bytes, site);
        return true;
    }

    template <class Pool>
    bool InitBufPool(Pool& pool, uint32_t bytes, TOPROPE_SITE) {
        pool.arena_ = abi::init_pool(arena(site), space_of(Pool::poolPos), bytes, nullptr, site);
        return true;
    }

    template <class Pool, class Shared>
    bool InitBufPool(Pool& pool, uint32_t bytes, Shared& shared, TOPROPE_SITE) {
        pool.arena_ = abi::init_pool(arena(site), space_of(Pool::poolPos), bytes, &shared.arena_, site);
        return true;
    }

private:
    friend Owner;
    BufferSource() = default;

    abi::Arena* arena(Site site) { return static_cast<Owner*>(this)->own_arena(site); }
};

}  // namespace toprope

namespace AscendC {

template <TPosition position, uint32_t bufIDSize>
class TBufPool : public toprope::BufferSource<TBufPool<position, bufIDSize>> {
public:
    static constexpr TPosition poolPos = position;

    template <TPosition src, TPosition dst, int32_t depth, auto mask>
    TOPROPE_INLINE bool InitBuffer(TQueBind<src, dst, depth, mask>& queue, toprope::Narrow<uint8_t> count,
                                   toprope::Narrow<uint32_t> bytes, TOPROPE_SITE) {
        add_buffers(toprope::holder_of(src, dst), count, site);
        return toprope::BufferSource<TBufPool>::InitBuffer(queue, count, bytes, site);
    }

    template <TPosition place>
    TOPROPE_INLINE bool InitBuffer(TBuf<place>& buffer, toprope::Narrow<uint32_t> bytes, TOPROPE_SITE) {
        add_buffers(place, 1, site);
        return toprope::BufferSource<TBufPool>::InitBuffer(buffer, bytes, site);
    }

    template <TPosition place>
    bool InitBuffer(TBuf<place>& buffer, toprope::Narrow<uint8_t> count, toprope::Narrow<uint32_t> bytes,
                    TOPROPE_SITE) {
        add_buffers(place, count, site);
        return toprope::BufferSource<TBufPool>::InitBuffer(buffer, count, bytes, site);
    }

    void Reset(TOPROPE_SITE) {
        toprope::abi::reset_pool(arena_, site);
        arena_.buffers = 0;
    }

private:
    template <class>
    friend class toprope::BufferSource;

    // New memory starts the count again.
    struct CountedArena : toprope::abi::Arena {
        CountedArena(const Arena& memory = {}) : Arena(memory) {}
        uint32_t buffers = 0;
    };

    toprope::abi::Arena* own_arena(toprope::Site /*site*/) { return &arena_; }

    void add_buffers(TPosition place, uint32_t count, toprope::Site site) {
        if (toprope::space_of(place) != toprope::space_of(position))
            toprope::abi::refuse("InitBuffer is given a position that lies in another memory than its TBufPool", site);
        arena_.buffers += count;
    }

    CountedArena arena_;
};

class TPipe : public toprope::BufferSource<TPipe>, public toprope::SpillArea {
    using Action = toprope::abi::PipeAction;

public:
    TPipe(TOPROPE_SITE) : site_(site) { Init(site); }
    ~TPipe() { Destroy(site_); }
    // Libraries copy structures that hold a pipe which they have destroyed.
    TPipe(const TPipe& other) : SpillArea(other), site_(other.site_), is_copy_(true) {}
    TPipe& operator=(const TPipe& other) {
        is_copy_ |= this != &other;
        return *this;
    }

    void Init(TOPROPE_SITE) {
        is_copy_ = false;
        toprope::abi::manage_pipe(this, Action::Open, site);
    }
    void Reset(TOPROPE_SITE) { toprope::abi::manage_pipe(this, Action::Reset, site); }
    void Destroy(TOPROPE_SITE) { toprope::abi::manage_pipe(this, Action::Close, site); }
    void DestroyWithoutPipeAll(TOPROPE_SITE) { toprope::abi::manage_pipe(this, Action::CloseWithoutBarrier, site); }

    using BufferSource::InitBuffer;

    // Each place is a tuple of an address and a length.
    template <class Queue, template <class...> class Tuple, class Address, class Length, class... Places>
    bool InitBuffer(Queue& queue, const Tuple<Address, Length>& place, const Places&... places) {
        const auto placement = [](const auto& tuple) {
            const auto& [address, bytes] = tuple;
            return toprope::abi::Placement{static_cast<uint32_t>(address), static_cast<uint32_t>(bytes)};
        };
        const toprope::abi::Placement all[] = {placement(place), placement(places)...};
        own_arena(site_);
        toprope::abi::init_placed_queue(queue.queue_, all, 1 + sizeof...(places), site_);
        return true;
    }

    static uint8_t* GetBaseAddr(int8_t position, TOPROPE_SITE) {
        return static_cast<uint8_t*>(
            toprope::abi::local_pointer(toprope::space_of(static_cast<AscendC::TPosition>(position)), 0, site));
    }

    TEventID FetchEventID(HardEvent event, TOPROPE_SITE) { return find(event, false, site); }

    template <HardEvent event>
    TEventID FetchEventID(TOPROPE_SITE) {
        return find(event, false, site);
    }

    template <HardEvent event>
    TEventID AllocEventID(TOPROPE_SITE) {
        return find(event, true, site);
    }

    template <HardEvent event>
    void ReleaseEventID(TEventID id, TOPROPE_SITE) {
        toprope::abi::release_event(toprope::source_of(event), toprope::destination_of(event), id, site);
    }

private:
    friend class toprope::BufferSource<TPipe>;

    // What a copy hands out on the chip, its original would hand out again.
    toprope::abi::Arena* own_arena(toprope::Site site) {
        if (is_copy_) toprope::abi::refuse("a copy of a TPipe is asked for memory: pass the pipe by pointer", site);
        toprope::abi::manage_pipe(this, Action::Use, site);
        return nullptr;
    }

    static TEventID find(HardEvent event, bool reserve, toprope::Site site) {
        return static_cast<TEventID>(
            toprope::abi::find_event(toprope::source_of(event), toprope::destination_of(event), reserve, site));
    }

    toprope::Site site_;
    bool is_copy_ = false;
};

template <class T, TPosition position>
bool PopStackBuffer(LocalTensor<T>& tensor, TOPROPE_SITE) {
    tensor = LocalTensor<T>(toprope::abi::unclaimed_space(toprope::space_of(position), site), position);
    return tensor.GetLength() != 0;
}

template <Hardware hardware = Hardware::UB>
class LocalMemAllocator {
public:
    LocalMemAllocator(TOPROPE_SITE)
        : arena_(toprope::abi::open_allocator(static_cast<toprope::abi::Space>(hardware), site)) {}

    uint32_t GetCurAddr() const { return arena_.next % toprope::abi::kSpaceStride; }

    template <TPosition position, class T>
    LocalTensor<T> Alloc(uint32_t elements, TOPROPE_SITE) {
        static_assert(toprope::space_of(position) == static_cast<toprope::abi::Space>(hardware),
                      "this position lies in another memory than the allocator's");
        return {toprope::abi::allocate_tensor(arena_, toprope::bytes_of<T>(elements), site), position};
    }

    template <TPosition position, class T, uint32_t elements>
    LocalTensor<T> Alloc(TOPROPE_SITE) {
        return Alloc<position, T>(elements, site);
    }

    template <class T>
    LocalTensor<T> Alloc(uint32_t elements, TOPROPE_SITE) {
        return {toprope::abi::allocate_tensor(arena_, toprope::bytes_of<T>(elements), site), kUsualPosition};
    }

    template <class T, uint32_t elements>
    LocalTensor<T> Alloc(TOPROPE_SITE) {
        return Alloc<T>(elements, site);
    }

    template <class Trait, TPosition position = Trait::tPos>
    LocalTensor<Trait> Alloc(TOPROPE_SITE) {
        return Alloc<position, Trait>(Trait().elements(), site);
    }

private:
    static constexpr TPosition kPositions[toprope::abi::kSpaceCount] = {
        TPosition::GM, TPosition::VECCALC, TPosition::A1, TPosition::A2,
        TPosition::B2, TPosition::CO1,     TPosition::C2, TPosition::C2PIPE2GM};
    static constexpr TPosition kUsualPosition = kPositions[static_cast<size_t>(hardware)];

    toprope::abi::Arena arena_;
};

inline TPipe* GetTPipePtr(TOPROPE_SITE) { return static_cast<TPipe*>(toprope::abi::current_pipe(site)); }

}  // namespace AscendC

using AscendC::GetTPipePtr;
