#include "base/input.h"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/exit_status.h"

namespace toprope {
namespace {

using nlohmann::json;

class DepthGauge final : public json::json_sax_t {
public:
    bool is_too_deep() const { return depth_ > kDeepestJson; }

    bool start_object(size_t /*members*/) override { return ++depth_ <= kDeepestJson; }
    bool start_array(size_t /*items*/) override { return ++depth_ <= kDeepestJson; }
    bool end_object() override { return depth_-- != 0; }
    bool end_array() override { return depth_-- != 0; }

    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool number_integer(number_integer_t /*value*/) override { return true; }
    bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
    bool string(string_t& /*value*/) override { return true; }
    bool binary(binary_t& /*value*/) override { return true; }
    bool key(string_t& /*name*/) override { return true; }
    bool parse_error(size_t /*at*/, const std::string& /*token*/, const json::exception& /*error*/) override {
        return false;
    }

private:
    size_t depth_ = 0;
};

}  // namespace

std::string read_input(const std::filesystem::path& path, size_t most_bytes) {
    std::ifstream stream(path, std::ios::binary);
    std::string content;
    for (std::array<char, 16384> chunk; stream && content.size() <= most_bytes;) {
        stream.read(chunk.data(), chunk.size());
        content.append(chunk.data(), static_cast<size_t>(stream.gcount()));
    }
    if (content.size() > most_bytes)
        throw Failure(kExitUsage,
                      fmt::format("{} is larger than the limit of {} MiB", path.string(), most_bytes >> 20U));
    if (!stream.eof())
        throw Failure(kExitUsage, fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
    return content;
}

std::string read_text_input(const std::filesystem::path& path) {
    std::string text = read_input(path);
    if (text.find('\0') != std::string::npos)
        throw Failure(kExitUsage, fmt::format("{} is UTF-16 or not text; save it as UTF-8", path.string()));
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
    return text;
}

std::string as_utf8(const std::string& text) {
    return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace)).get<std::string>();
}

std::string json_fault(const std::exception& error) {
    const std::string_view text = error.what();
    return std::string(text.substr(text.find(' ') + 1));
}

std::optional<std::string> excess_in_json(std::string_view text) {
    DepthGauge gauge;
    json::sax_parse(text, &gauge, json::input_format_t::json, true, true);
    if (!gauge.is_too_deep()) return std::nullopt;
    return fmt::format("nests more than {} levels deep", kDeepestJson);
}

}  // namespace toprope
