#include "check/tensor_names.h"

#include <fmt/format.h>

#include <regex>

#include "machine/memory/bounds.h"

namespace toprope::check {
namespace {

// The variable that this line makes a tensor for, if it makes just one.
std::string name_in(const std::string& line) {
    constexpr size_t kLongestLine = 1000;  // std::regex recurses for each character
    static const std::regex kOneTensor(R"(\s*(?:(?:const )?(?:AscendC::)?LocalTensor<[^<>]*> (\w+)[({])"
                                       R"(|[^=(]*?(\w+) ?= ?(?:(?:AscendC::)?LocalTensor<[^<>]*>[({])"
                                       R"(|[\w.>-]+(?:template )?Alloc<[^(]*\()))"
                                       R"((?:[^;(){}]|\([^;()]*\))*(?:[)}];\s*(?://.*)?)?)");
    std::smatch match;
    if (line.size() > kLongestLine || !std::regex_match(line, match, kOneTensor)) return {};
    return match[match[1].matched ? 1 : 2];
}

}  // namespace

std::string TensorNames::describe(const machine::Core& core, uint16_t slot, const Interval& bytes) const {
    std::string text = machine::describe_local(core, slot, bytes.begin, bytes.end);
    const auto tensors = declared_.overlapping(static_cast<uint32_t>(bytes.begin), static_cast<uint32_t>(bytes.end));
    if (slot < core.local.buffers.size() || tensors.size() != 1) return text;
    const std::string name = name_in(source_line(tensors.front().value.place()).value_or(""));
    return name.empty() ? text : fmt::format("{} ({})", name, text);
}

}  // namespace toprope::check
