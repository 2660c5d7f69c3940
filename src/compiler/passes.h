// What the command and its plug-in for clang agree on.
#pragma once

#include <cstdint>
#include <string_view>

namespace toprope::compiler {

// Whose code a run of clang makes.
enum class Side : char {
    Host = 'h',
    Device = 'd',
    Cube = 'c',  // the cube cores' own, if the source tells the kinds of core apart at compile time
    Both = 'b',  // host and device code together, as for an operator's kernel or in CPU mode
};

// Whether the code tells the checker of its accesses through pointers.
enum class Hooks : char {
    Never = 'n',
    Always = 'a',
    WhenChecked = 'w',  // each function has a second copy that does
};

// Starts the symbol by which one pass reaches a kernel of another. The kernel's signature follows.
inline constexpr std::string_view kKernelSymbolLead = "toprope kernel ";
// Before a kernel's name: the function that says what a call of its symbol means.
inline constexpr std::string_view kStubTargetLead = "toprope_target_of_";
// In place of the list of instances that the host launches, if one of them can be named only inside a host function.
inline constexpr std::string_view kNeedsHostCode = "host code";

enum class Origin : uint8_t { User, Toolkit, System };

constexpr Origin origin_of(std::string_view path, std::string_view toolkit) {
    // Packages are installed into the toolkit.
    if (path.find("/op_impl/source/") != std::string_view::npos) return Origin::User;
    if (path.starts_with(toolkit) || path.starts_with('<')) return Origin::Toolkit;
    const bool is_systems = path.starts_with("/usr/include/") || path.starts_with("/usr/lib/") ||
                            path.find("/include/c++/") != std::string_view::npos;
    return is_systems ? Origin::System : Origin::User;
}

}  // namespace toprope::compiler
