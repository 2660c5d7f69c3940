#include "machine/grid/flag_workspace.h"

#include <fmt/format.h>

#include <cstring>

#include "machine/gate/gate.h"
#include "machine/report.h"

namespace toprope::machine {

void check_cleared(Core& core, const char* call, const abi::Ref& workspace, uint64_t flags, Site site) {
    if (!core.observers.hears<Misuse>()) return;
    constexpr const char* kRemedy = "clear it with aclrtMemset before the launch, or wholly on each core";
    TouchedBytes words{workspace,
                       abi::Space::Global,
                       "gmWorkspace",
                       sizeof(int32_t),
                       static_cast<uint32_t>(flags),
                       abi::kBlockBytes,
                       1,
                       TouchedBytes::Use::PerhapsUnused};
    bool is_unwritten = false;
    const auto trace = [&](Flow& flow) {
        for (uint32_t index = 0; index < words.count && !is_unwritten; ++index) {
            is_unwritten = flow.is_undefined(words.piece(index), 1);
            if (is_unwritten)
                flow.reject(words.piece(index), "counts in a workspace that nothing has set to zero", kRemedy);
        }
    };
    perform(core, {call, site, abi::Pipe::S, {&words, 1}, {}, {}, trace}, [] {});
    for (uint32_t index = 0; index < words.count && !is_unwritten; ++index) {
        int32_t value = 0;
        std::memcpy(&value, words.piece(index), sizeof value);
        if (value == 0) continue;
        return note_misuse(core, Kind::Uninitialized, site, [&] {
            return Finding{Kind::Uninitialized, place_of(site),
                           fmt::format("{}'s workspace holds {}, and the chip needs it to start as zeros", call, value),
                           kRemedy};
        });
    }
}

}  // namespace toprope::machine
