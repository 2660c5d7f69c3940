// The part of `npu-smi info` from which scripts learn the chip and the number of devices.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/chip.h"
#include "base/exit_status.h"
#include "base/numbers_from_environment.h"
#include "base/text.h"
#include "cli/commands.h"

namespace toprope::cli {
namespace {

constexpr const char* kHelp = R"(Show the simulated devices, which TOPROPE_SOC and TOPROPE_DEVICES choose

Usage: npu-smi info [-l | -m | -t board -i DEVICE [-c 0]]
)";

constexpr std::string_view kBrand = "Ascend";

struct Devices {
    const Chip& chip;
    long long count;

    // Documented: a chip's name is "Ascend" and the one shown, or else "Chip Name", '_' and "NPU Name".
    std::vector<std::string_view> name_parts() const { return split(chip.name, '_'); }
    std::string_view shown_name() const {
        const std::vector<std::string_view> parts = name_parts();
        return parts.front().substr(parts.size() > 1 ? 0 : kBrand.size());
    }
};

Devices simulated_devices() {
    const std::string name = environment("TOPROPE_SOC");
    return {name.empty() ? default_chip() : chip_named(name), device_count()};
}

void print_table(const Devices& devices) {
    const auto rule = [](char line) {
        fmt::print("+{}+{}+{}+\n", std::string(27, line), std::string(15, line), std::string(52, line));
    };
    const auto row = [](std::string_view first, std::string_view second, std::string_view third) {
        fmt::print("| {:<26}| {:<14}| {:<51}|\n", first, second, third);
    };
    const auto wide_row = [](std::string_view text) { fmt::print("| {:<95}|\n", text); };
    rule('-');
    wide_row("npu-smi of toprope " TOPROPE_VERSION ": these devices are simulated on the CPU");
    rule('-');
    row("NPU   Name", "Health", "Power(W)    Temp(C)");
    row("Chip", "Bus-Id", "AICore(%)   Memory-Usage(MB)  HBM-Usage(MB)");
    rule('=');
    for (long long id = 0; id < devices.count; ++id) {
        row(fmt::format("{:<6}{}", id, devices.shown_name()), "OK", "NA          NA");
        row("0", "NA", fmt::format("0           0    / 0          0    / {}", devices.chip.memory_bytes >> 20U));
        rule('=');
    }
    // Each process has devices of its own.
    for (long long id = 0; id < devices.count; ++id) wide_row(fmt::format("No running processes found in NPU {}", id));
    rule('=');
}

template <class Value>
void print_field(std::string_view name, const Value& value) {
    fmt::print("\t{:<31}: {}\n", name, value);
}

void print_list(const Devices& devices) {
    print_field("Total Count", devices.count);
    for (long long id = 0; id < devices.count; ++id) {
        fmt::print("\n");
        print_field("NPU ID", id);
        print_field("Chip Count", 1);
    }
}

void print_map(const Devices& devices) {
    fmt::print("\t{:<31}{:<31}{:<31}{}\n", "NPU ID", "Chip ID", "Chip Logic ID", "Chip Name");
    for (long long id = 0; id < devices.count; ++id) {
        fmt::print("\t{0:<31}{1:<31}{0:<31}{2} {3}\n", id, 0, kBrand,
                   devices.name_parts().front().substr(kBrand.size()));
    }
}

void print_board(const Devices& devices, const std::string& device) {
    const long long id = parse_integer(device).value_or(-1);
    if (id < 0 || id >= devices.count) {
        throw Failure(kExitUsage, fmt::format("there is no device '{}' among {}; TOPROPE_DEVICES sets how many exist",
                                              device, devices.count));
    }
    const std::vector<std::string_view> parts = devices.name_parts();
    print_field("NPU ID", id);
    print_field("Chip ID", 0);
    print_field(parts.size() > 1 ? "NPU Name" : "Chip Type", parts.size() > 1 ? parts.back() : kBrand);
    print_field("Chip Name", devices.shown_name());
}

}  // namespace

int npu_smi(std::span<const std::string> arguments) {
    const auto value_of = [&](std::string_view flag) {
        const auto found = std::ranges::find(arguments, flag);
        return arguments.end() - found > 1 ? found[1] : "";
    };
    const std::string request = fmt::to_string(fmt::join(arguments, " "));
    if (is_one_of(request, {"", "-h", "--help", "info -h", "info --help"}))
        fmt::print("{}", kHelp);
    else if (is_one_of(request, {"-v", "--version"}))
        fmt::print("toprope {}\n", TOPROPE_VERSION);
    else if (request == "info")
        print_table(simulated_devices());
    else if (request == "info -l")
        print_list(simulated_devices());
    else if (request == "info -m")
        print_map(simulated_devices());
    else if (arguments.front() == "info" && value_of("-t") == "board")
        print_board(simulated_devices(), value_of("-i"));
    else
        throw Failure(kExitUnimplemented, fmt::format("npu-smi {} is not implemented; see 'npu-smi --help'", request));
    return 0;
}

}  // namespace toprope::cli
