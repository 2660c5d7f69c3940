// Published kernels keep a product in a tensor that they never set. The chip sees only its address, which is zero.
#pragma once

#include "machine/units/cube/unit.h"

namespace toprope::machine {

inline bool is_unset(const abi::Ref& result) { return result.data == nullptr; }

template <class Record>
[[gnu::cold]] void execute_at_start_of_l0c(Record record, abi::Ref Record::* result) {
    Core* const core = core_of_kind(abi::CoreKind::Cube, record.name, record.site);
    if (core == nullptr) return;
    Refusals(*core, record.name, record.site)
        .warn("is given a tensor that was never set, which stands for the start of L0C", "give it a place in L0C");
    record.*result = {static_cast<char*>(abi::local_pointer(abi::Space::L0C, 0, record.site))};
    abi::execute(record);
}

}  // namespace toprope::machine
