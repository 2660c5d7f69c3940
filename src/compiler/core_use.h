// Which kinds of core a kernel needs, for one that does not say. It goes by the names that the kernel can reach.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "compiler/device_functions.h"

namespace toprope::compiler {

struct CoreUse {
    bool cube = false;
    bool vector = false;
    // KERNEL_TASK_TYPE_DEFAULT and KERNEL_TASK_TYPE, as the calls that they become.
    std::vector<Index> default_types;
    std::vector<Index> keyed_types;
};

class CoreUses {
public:
    explicit CoreUses(const Tokens& tokens);

    CoreUse of(const DeviceFunction& kernel) const;

private:
    struct Range {
        Index first;
        Index end;
    };

    void add_scope(Index first, Index end);
    void add_declaration(const Range& range);

    const Tokens& tokens_;
    // The user's declarations, by the name that each declares. A member's definition counts as part of its class.
    std::multimap<std::string_view, Range> declarations_;
};

}  // namespace toprope::compiler
