// The tiling keys of a template kernel, from the text that the ASCENDC_TPL macros make.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace toprope::operators {

class TemplateKeys {
public:
    struct Item {
        std::string kind;  // value, type, format, uint, cores, shape or deterministic
        uint64_t bits = 0;
        std::vector<uint64_t> values;
    };

    struct Instance {
        uint64_t key;
        std::vector<uint64_t> values;
        int kernel_type;  // a KernelMetaType, or -1
    };

    // These stand for the type or format of an input or output, whose index is added.
    static constexpr uint64_t kFirstInput = 1000000;
    static constexpr uint64_t kFirstOutput = 2000000;

    // Each of these throws a Failure.
    TemplateKeys(std::string_view declaration, std::string_view selections);
    uint64_t encode(std::span<const uint64_t> values) const;
    // In the order of their keys.
    std::vector<Instance> instances() const;

    const std::vector<Item>& parameters() const { return parameters_; }

private:
    uint64_t pack(std::span<const uint64_t> values) const;

    std::vector<Item> parameters_;
    std::vector<std::vector<Item>> selections_;  // an item for each parameter
    std::vector<int> kernel_types_;
};

}  // namespace toprope::operators
