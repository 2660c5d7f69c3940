#include "base/debug_information.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <memory>

namespace toprope::machine {
namespace {

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
    return number;
}

// A function's entry may lie within one that has no code of its own there: a namespace, a class or, for a lambda,
// another function. libdw's dwarf_getscopes does not look into those.
bool find_inlined_calls(Dwarf_Die& scope, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
    bool is_found = dwarf_haspc(&scope, address) > 0;
    Dwarf_Die inner;
    for (int end = dwarf_child(&scope, &inner); end == 0; end = dwarf_siblingof(&inner, &inner)) {
        const int tag = dwarf_tag(&inner);
        if (dwarf_haschildren(&inner) <= 0 && tag != DW_TAG_inlined_subroutine) continue;
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&inner, address) <= 0) continue;
        if (!find_inlined_calls(inner, address, calls)) continue;
        is_found = true;
        break;
    }
    if (is_found && dwarf_tag(&scope) == DW_TAG_inlined_subroutine) calls.push_back(scope);
    return is_found;
}

std::vector<Place> lines_in(Dwarf_Die& unit, Dwarf_Addr address) {
    Dwarf_Attribute attribute;
    const char* const folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
    std::vector<Place> places;
    const auto add = [&](const char* file, Dwarf_Word line) {
        if (file == nullptr || line == 0) return;
        places.push_back(
            {(std::filesystem::path(folder != nullptr ? folder : "") / file).string(), static_cast<uint32_t>(line)});
    };
    int line = 0;
    if (Dwarf_Line* const row = dwarf_getsrc_die(&unit, address); dwarf_lineno(row, &line) == 0)
        add(dwarf_linesrc(row, nullptr, nullptr), static_cast<Dwarf_Word>(line));

    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(&unit, &files, nullptr);
    std::vector<Dwarf_Die> calls;
    find_inlined_calls(unit, address, calls);
    for (Dwarf_Die& call : calls)
        add(dwarf_filesrc(files, number_of(call, DW_AT_call_file), nullptr, nullptr), number_of(call, DW_AT_call_line));
    return places;
}

}  // namespace

std::vector<Place> source_lines(const std::string& path, uint64_t address) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return {};
    // The file is mapped, so its descriptor is not needed again.
    const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(dwarf_begin(file, DWARF_C_READ), &dwarf_end);
    close(file);
    // clang writes no table of addresses, so each unit is asked.
    Dwarf_Die unit;
    for (Dwarf_CU* at = nullptr; dwarf_get_units(dwarf.get(), at, &at, nullptr, nullptr, &unit, nullptr) == 0;) {
        if (dwarf_haspc(&unit, address) > 0) return lines_in(unit, address);
    }
    return {};
}

}  // namespace toprope::machine
