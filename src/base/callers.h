// The callers of a finding's other place, such as the second access of a race. They follow that place's note.
#pragma once

#include <string_view>
#include <vector>

#include "base/finding.h"

namespace toprope {

inline constexpr std::string_view kCalledFrom = "called from here";

// For the first note. The outer callers that it shares with the finding's own place are left out.
inline void note_callers(Finding& finding, std::vector<Place> callers) {
    for (auto own = finding.stack.rbegin(); own != finding.stack.rend() && !callers.empty() && *own == callers.back();
         ++own)
        callers.pop_back();
    auto next = finding.notes.begin() + 1;
    for (Place& caller : callers) next = finding.notes.insert(next, {std::move(caller), std::string(kCalledFrom)}) + 1;
}

}  // namespace toprope
