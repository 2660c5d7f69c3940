// What operators' host code logs, and the errors that it reports.
#include <fmt/format.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <mutex>

#include "base/alog_pub.h"
#include "base/err_msg.h"
#include "base/text.h"
#include "operator_engine/context_storage.h"
#include "runtime/log.h"

namespace toprope::operators {
namespace {

using runtime::Level;
using runtime::Module;

// Documented: a message is cut at 1024 bytes.
std::string printed(const char* format, va_list values) {
    std::array<char, 1024> text{};
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized)
    if (format != nullptr) std::vsnprintf(text.data(), text.size(), format, values);
    return std::string(trim(text.data()));
}

// The bits above a level say which log is meant.
Level level_of(int32_t number) { return static_cast<Level>(std::clamp(number & 0xFF, DLOG_DEBUG, DLOG_ERROR)); }

void add_error_at(const char* file, uint32_t line, std::string_view text) {
    add_logged_error(fmt::format("{} ({}:{})", text, fs::path(file).filename().string(), line));
}

struct Sentence {
    std::string text;  // with a %s for each key
    std::string keys;  // with commas between them
};

struct Sentences {
    std::mutex mutex;
    std::map<std::string, Sentence> by_code;
};

Sentences& sentences() {
    static auto* const all = new Sentences;
    return *all;
}

std::string sentence_for(const std::string& code, std::map<std::string, std::string> given) {
    const std::scoped_lock lock(sentences().mutex);
    const auto found = sentences().by_code.find(code);
    std::string text;
    if (found == sentences().by_code.end()) {
        for (const auto& [key, value] : given) text += fmt::format(" {}='{}'", key, value);
        return text;
    }
    std::string_view rest = found->second.text;
    for (const std::string_view key : split(found->second.keys, ',')) {
        const size_t gap = rest.find("%s");
        if (gap == std::string_view::npos) break;
        text += fmt::format("{}{}", rest.substr(0, gap), given[std::string(trim(key))]);
        rest.remove_prefix(gap + 2);
    }
    return fmt::format(" {}{}", text, rest);
}

}  // namespace
}  // namespace toprope::operators

using namespace toprope::operators;  // NOLINT(google-build-using-namespace)

#define PRINTED(text, format)                                                                  \
    va_list values;                                                                            \
    va_start(values, format);                                                                  \
    const std::string text = printed(format, values); /* NOLINT(bugprone-macro-parentheses) */ \
    va_end(values)

void toprope::operator_log(int level, const char* file, int line, const char* format, ...) {
    const Level severity = level_of(level);
    if (severity != Level::Error && !runtime::is_logged(Module::App, severity)) return;
    PRINTED(text, format);
    runtime::log(Module::App, severity, "[{}:{}] {}", file, line, text);
    if (severity == Level::Error) add_error_at(file, static_cast<uint32_t>(line), text);
}

int32_t CheckLogLevel(int32_t /*moduleId*/, int32_t level) {
    return toprope::runtime::is_logged(Module::App, level_of(level)) ? 1 : 0;
}

int32_t AlogCheckDebugLevel(uint32_t /*moduleId*/, int32_t level) { return CheckLogLevel(APP, level); }

void DlogRecord(int32_t /*moduleId*/, int32_t level, const char* format, ...) {
    PRINTED(text, format);
    toprope::runtime::log(Module::App, level_of(level), "{}", text);
}

void DlogFlush() { std::fflush(nullptr); }

int32_t AlogRecord(uint32_t /*moduleId*/, uint32_t /*logType*/, int32_t level, const char* format, ...) {
    PRINTED(text, format);
    DlogRecord(APP, level, "%s", text.c_str());
    return 0;
}

int32_t ge::ReportInnerErrMsg(const char* file, const char* /*function*/, uint32_t line, const char* /*code*/,
                              const char* format, ...) {
    PRINTED(text, format);
    add_error_at(file != nullptr ? file : "", line, text);
    return 0;
}

int32_t ge::ReportUserDefinedErrMsg(const char* code, const char* format, ...) {
    if (code == nullptr) return -1;
    PRINTED(text, format);
    add_logged_error(fmt::format("{} {}", code, text));
    return 0;
}

int32_t ge::ReportPredefinedErrMsg(const char* code, const std::vector<const char*>& keys,
                                   const std::vector<const char*>& values) {
    if (code == nullptr || keys.size() != values.size()) return -1;
    std::map<std::string, std::string> given;
    for (size_t i = 0; i < keys.size(); ++i) {
        if (keys[i] != nullptr && values[i] != nullptr) given[keys[i]] = values[i];
    }
    add_logged_error(fmt::format("{}{}", code, sentence_for(code, given)));
    return 0;
}

int32_t ge::RegisterFormatErrorMessage(const char* json, size_t length) {
    if (json == nullptr) return -1;
    try {
        const Json all = Json::parse(std::string_view(json, length));
        const std::scoped_lock lock(sentences().mutex);
        for (const Json& entry : all.at("error_info_list"))
            sentences().by_code[entry.at("ErrCode")] = {entry.at("ErrMessage"), entry.value("Arglist", "")};
        return 0;
    } catch (const Json::exception&) {
        return -1;
    }
}
