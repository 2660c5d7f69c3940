// printf, DumpTensor, time stamps and assert.
#include <fmt/format.h>

#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "machine/grid/launch.h"
#include "machine/memory/bounds.h"
#include "machine/report.h"
#include "toprope/abi/utilities.h"
#include "toprope/language/numbers.h"
#include "toprope/language/small_floats.h"

namespace toprope::abi {
namespace {

using machine::Core;
using ArgumentKind = PrintArgument::Kind;

// Past this, a core's output goes out at once and may mix with that of other cores.
constexpr size_t kMostHeldBytes = size_t{1} << 20U;

template <class Value>
std::string c_format(const std::string& specification, Value value) {
    std::string text(static_cast<size_t>(std::max(0, std::snprintf(nullptr, 0, specification.c_str(), value))), '\0');
    std::snprintf(text.data(), text.size() + 1, specification.c_str(), value);
    return text;
}

// The argument's own type decides how it is read, so a mismatch prints the value and not garbage.
std::string format_one(const std::string& flags, char conversion, const PrintArgument& argument) {
    const bool is_real = argument.kind == ArgumentKind::Real;
    const auto as_signed = static_cast<long long>(argument.integer);
    if (std::strchr("fFeEgGaA", conversion) != nullptr) {
        const double integer = argument.kind == ArgumentKind::Signed ? static_cast<double>(as_signed)
                                                                     : static_cast<double>(argument.integer);
        return c_format(flags + conversion, is_real ? argument.real : integer);
    }
    if (is_real) return c_format(flags + "f", argument.real);
    if (conversion == 's' && argument.kind == ArgumentKind::Text) {
        return c_format(flags + "s",
                        argument.pointer != nullptr ? static_cast<const char*>(argument.pointer) : "(null)");
    }
    if (conversion == 'p') return c_format(flags + "p", argument.pointer);
    if (conversion == 'c') return c_format(flags + "c", static_cast<int>(as_signed));
    if (std::strchr("ouxX", conversion) == nullptr) return c_format(flags + "lld", as_signed);
    const unsigned long long bits = argument.bytes <= 4 ? static_cast<uint32_t>(argument.integer) : argument.integer;
    return c_format(flags + "ll" + conversion, bits);
}

// Nothing if the format wants more arguments than there are.
std::optional<std::string> format_all(std::string_view format, std::span<const PrintArgument> arguments) {
    std::string text;
    for (size_t at = 0; at < format.size(); ++at) {
        if (format[at] != '%') {
            text += format[at];
            continue;
        }
        const size_t end = format.find_first_not_of("-+ #0123456789.*hlLqjzt", at + 1);
        if (end == std::string_view::npos || format[end] == '%') {
            text += '%';
            at = std::min(end, format.size());
            continue;
        }
        std::string flags = "%";
        for (++at; at <= end; ++at) {
            if (at != end && format[at] != '*') {
                if (std::isalpha(static_cast<unsigned char>(format[at])) == 0) flags += format[at];
                continue;
            }
            if (arguments.empty()) return std::nullopt;
            if (at != end)
                flags += std::to_string(static_cast<int>(arguments.front().integer));
            else
                text += format_one(flags, format[end], arguments.front());
            arguments = arguments.subspan(1);
        }
        at = end;
    }
    return text;
}

void write(Core& core, std::string_view text, bool with_prefix) {
    for (const char c : text) {
        if (core.at_line_start && with_prefix && c != '\n') {
            core.output += fmt::format("[{} Block {}/{}] ", core.kind == CoreKind::Cube ? "AIC" : "AIV",
                                       block_idx * sub_blocks + sub_block, block_num * sub_blocks);
        }
        core.output += c;
        core.at_line_start = c == '\n';
    }
    if (core.output.size() > kMostHeldBytes) machine::queue_output(std::exchange(core.output, {}));
}

template <class T, class Shown = T>
std::string show(const char* data, size_t index) {
    T value;
    std::memcpy(static_cast<void*>(&value), data + index * sizeof value, sizeof value);
    return std::to_string(static_cast<Shown>(value));
}

std::string show_element(Type type, const char* data, size_t index) {
    switch (type) {
        case Type::I4: return std::to_string(static_cast<int8_t>(data[index / 2] << (index % 2 == 0 ? 4 : 0)) >> 4);
        case Type::I8: return show<int8_t>(data, index);
        case Type::I16: return show<int16_t>(data, index);
        case Type::U16: return show<uint16_t>(data, index);
        case Type::I32: return show<int32_t>(data, index);
        case Type::U32: return show<uint32_t>(data, index);
        case Type::I64: return show<int64_t>(data, index);
        case Type::U64: return show<uint64_t>(data, index);
        case Type::F16: return show<half, float>(data, index);
        case Type::BF16: return show<bfloat16_t, float>(data, index);
        case Type::F32: return show<float>(data, index);
        case Type::F64: return show<double>(data, index);
        case Type::F8E4M3:
        case Type::F8E5M2:
        case Type::F8E8M0:
        case Type::HiF8: return std::to_string(widen_small_float(type, static_cast<uint8_t>(data[index])));
        case Type::F4E2M1:
        case Type::F4E1M2:
            return std::to_string(widen_small_float(type, static_cast<uint8_t>(data[index / 2]) >> (index % 2 * 4)));
        default: return show<uint8_t>(data, index);
    }
}

std::string dump_name(Type type) {
    if (type == Type::F16 || type == Type::F32 || type == Type::F64) return fmt::format("float{}", bits_of(type));
    const std::string_view name = machine::name_of(type);
    return std::string(name.substr(0, name.rfind('_')));
}

std::string_view dump_name(Space space) {
    if (space == Space::Global) return "GM";
    return space == Space::Bias ? "BIAS" : space == Space::Fixpipe ? "FIXBUF" : machine::name_of(space);
}

// Documented: elements that the shape has and the dump lacks show as "-".
std::string show_nested(const TensorDump& tensor, std::span<const uint32_t> shape, size_t& index) {
    if (shape.empty()) {
        const size_t at = index++;
        return at < tensor.elements ? show_element(tensor.type, tensor.ref.data, at) : "-";
    }
    std::string text = "[";
    for (uint32_t i = 0; i < shape.front(); ++i) {
        if (i != 0) text += shape.size() == 1 ? ", " : ",\n";
        text += show_nested(tensor, shape.subspan(1), index);
    }
    return text + "]";
}

}  // namespace

int print(const char* format, const PrintArgument* arguments, size_t count, Site site) {
    Core& core = machine::core_at(site);
    const std::optional<std::string> text = format_all(format, {arguments, count});
    if (!text) {
        machine::fault(core, Kind::BadParameter, site,
                       fmt::format("printf's format needs more than the {} argument(s) given", count));
    }
    write(core, *text, !core.fiber->threads.is_running());
    return static_cast<int>(text->size());
}

void dump(const TensorDump& tensor, Site site) {
    Core& core = machine::core_at(site);
    core.schedule.run_what_can();  // assumed: it waits for the pipes
    const machine::Accessor who{"DumpTensor", site, "reads", "its tensor"};
    const uint64_t bytes = (uint64_t{tensor.elements} * bits_of(tensor.type) + 7) / 8;
    const bool global = tensor.space == Space::Global;
    const Space space = global || tensor.is_register ? tensor.space : machine::likely_space(core, tensor.ref);
    if (!global && core.is_mixed && !machine::has_space(core, space)) return;
    if (global)
        machine::check_global(core, tensor.ref, bytes, kBlockBytes - 1, who);
    else if (!tensor.is_register)
        machine::check_on_chip(core, space, tensor.ref, bytes, 1, who);
    size_t index = 0;
    const auto shape = tensor.rank == 0 ? std::span(&tensor.elements, 1) : std::span(tensor.shape, tensor.rank);
    write(core,
          fmt::format("{}DumpTensor: desc={}, addr={:x}, data_type={}, position={}, dump_size={}\n{}\n",
                      core.at_line_start ? "" : "\n", tensor.label,
                      global || tensor.is_register ? reinterpret_cast<uintptr_t>(tensor.ref.data)
                                                   : local_address(tensor.ref.data),
                      dump_name(tensor.type), tensor.is_register ? "REG" : dump_name(space), tensor.elements,
                      show_nested(tensor, shape, index)),
          false);
}

int64_t program_counter() { return reinterpret_cast<intptr_t>(__builtin_return_address(0)); }

// The machine does not keep when a kernel began, so `entry` is 0.
void print_time_stamp(uint32_t label, Site site) {
    write(machine::core_at(site),
          fmt::format("descId is {}, rsv is 0, timeStamp is {}, pcPtr is {}, entry is 0.\n", label, system_cycle(site),
                      reinterpret_cast<intptr_t>(__builtin_return_address(0))),
          false);
}

int32_t write_tensor(const Span& tensor, const char* path, Site site) {
    Core& core = machine::core_at(site);
    core.schedule.run_what_can();
    const Space space = machine::likely_space(core, tensor.ref);
    if (core.is_mixed && !machine::has_space(core, space)) return 0;
    machine::check_on_chip(core, space, tensor.ref, tensor.bytes, 1, {"ToFile", site, "reads", "its tensor"});
    return std::ofstream(path, std::ios::binary).write(tensor.ref.data, tensor.bytes).flush() ? 0 : -1;
}

void assertion_failed(const char* text, const char* format, const PrintArgument* arguments, size_t count, Site site) {
    std::string_view condition = text;
    std::string message;
    if (format != nullptr) {
        condition = condition.substr(0, condition.find(", \""));
        message = ": " + format_all(format, {arguments, count}).value_or(format);
        while (message.ends_with('\n')) message.pop_back();
    }
    message = fmt::format("assertion `{}` failed{}", condition, message);
    if (machine::running_core != nullptr) machine::fault(*machine::running_core, Kind::Assertion, site, message);
    // The host's own assert, which behaves as the C library's does.
    fmt::print(stderr, "{}:{}: {}\n", site.file(), site.line(), message);
    std::abort();
}

}  // namespace toprope::abi
