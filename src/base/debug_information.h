// The source lines that a program's or a library's DWARF gives for its code.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/finding.h"

namespace toprope::machine {

// The line of the instruction at `address`, then that of each call through which it was inlined. Empty if the file does
// not say.
std::vector<Place> source_lines(const std::string& path, uint64_t address);

}  // namespace toprope::machine
