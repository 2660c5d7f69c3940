// Stream clocks and the log of uses, against plain tables and bitmaps.
#include <gtest/gtest.h>

#include <bitset>
#include <random>

#include "check/races/stream_use.h"

namespace toprope::check {
namespace {

constexpr uint32_t kStreams = 40;
using Bytes = std::bitset<1024>;

class Drawn : public testing::Test {
protected:
    uint32_t below(uint64_t limit) { return static_cast<uint32_t>(random_() % limit); }

    UsedBytes part() {
        const uint64_t begin = below(500);
        const uint64_t bytes = 1 + below(below(4) == 0 ? 60 : 6);
        const uint64_t pitch = bytes + below(12);
        const uint64_t end = begin + below(6) * pitch + bytes;
        return pitch == bytes || end == begin + bytes ? UsedBytes::of(Interval{begin, end})
                                                      : UsedBytes{begin, end, pitch, bytes};
    }

private:
    std::mt19937 random_{1};
};

Bytes bytes_of(const UsedBytes& part) {
    Bytes all;
    for (uint64_t at = part.begin; at < part.end; ++at) all[at] = (at - part.begin) % part.pitch < part.bytes;
    return all;
}

TEST_F(Drawn, ClocksAgreeWithTables) {
    std::array<StreamClock, 5> clocks;
    std::array<std::array<uint64_t, kStreams>, 5> tables{};
    for (int step = 0; step < 2000; ++step) {
        const uint32_t into = below(5);
        const uint32_t from = below(5);
        const TaskId task{below(kStreams), below(step + 1)};
        clocks[into].add(task);
        tables[into][task.stream] = std::max(tables[into][task.stream], task.ticket);
        clocks[into].join(clocks[from]);
        for (uint32_t stream = 0; stream < kStreams; ++stream) {
            tables[into][stream] = std::max(tables[into][stream], tables[from][stream]);
            ASSERT_TRUE(clocks[into].covers({stream, tables[into][stream]}));
            ASSERT_FALSE(clocks[into].covers({stream, tables[into][stream] + 1}));
            ASSERT_FALSE(clocks[from].covers({stream, tables[from][stream] + 1}));
        }
    }
}

TEST_F(Drawn, PartsOverlapAsTheirBytesDo) {
    for (int round = 0; round < 50'000; ++round) {
        const UsedBytes one = part();
        const UsedBytes other = part();
        const Bytes common = bytes_of(one) & bytes_of(other);
        const std::optional<Interval> found = one.overlap(other);
        ASSERT_EQ(found.has_value(), common.any());
        if (found) {
            ASSERT_TRUE(found->size() != 0 && (bytes_of(UsedBytes::of(*found)) & ~common).none());
        }
    }
}

TEST_F(Drawn, ASearchFindsEachStreamWithAnUnknownRead) {
    for (int round = 0; round < 20; ++round) {
        UseLog log(false);
        std::vector<std::pair<TaskId, Bytes>> all;
        for (uint64_t ticket = 1; ticket <= 200; ++ticket) {
            const TaskId task{below(1 + 2 * round), ticket};
            const std::vector<UsedBytes> read{part(), part()};
            all.emplace_back(task, bytes_of(read[0]) | bytes_of(read[1]));
            log.add({"read", {}, task}, {{}, {}, task}, read);
            if (below(30) != 0) continue;

            Knowledge known;
            for (uint32_t stream = 0; stream < kStreams; ++stream) known.from_host.add({stream, below(2 * ticket)});
            const UsedBytes wanted = part();
            std::bitset<kStreams> found;
            std::bitset<kStreams> expected;
            log.search({&wanted, 1}, known, UseLog::Forgets::Nothing,
                       [&](const UseLog::User& user, const Interval&) { found.set(user.task.stream); });
            for (const auto& [earlier, bytes] : all) {
                if (!known.covers(earlier) && (bytes & bytes_of(wanted)).any()) expected.set(earlier.stream);
            }
            ASSERT_EQ(found, expected);
        }
    }
}

}  // namespace
}  // namespace toprope::check
