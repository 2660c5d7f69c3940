#include "project/generator/vscode.h"

#include <fmt/format.h>

#include "base/exit_status.h"
#include "base/input.h"
#include "compiler/options.h"
#include "compiler/toolchain.h"
#include "project/generator/commented_json.h"
#include "project/generator/editor.h"

namespace toprope::generator {
namespace {

using Setting = CommentedJson::Json;
using Pointer = CommentedJson::Pointer;

constexpr const char* kProgram = "${workspaceFolder}/.vscode/toprope-program";
constexpr const char* kBuildTask = "toprope: build for debugging";

// A list of entries in a file, the member that names each, and one that can hold any text.
struct List {
    const char* key;
    const char* version;
    const char* name;
    const char* seal;
};
constexpr List kTasks{"tasks", "2.0.0", "label", "/detail"};
constexpr List kLaunches{"configurations", "0.2.0", "name", "/presentation/group"};

// It tells a later run whether anyone has changed the entry, however it is laid out.
Setting sealed(Setting entry, const List& list) {
    entry[Pointer(list.seal)] = "";
    const std::string text = nlohmann::json(entry).dump(-1, ' ', false, Setting::error_handler_t::replace);
    entry[Pointer(list.seal)] = seal_of(text);
    return entry;
}

class SettingsFile {
public:
    explicit SettingsFile(fs::path path)
        : path_(std::move(path)), old_(fs::exists(path_) ? read_input(path_) : ""), json_(parsed()) {
        if (!json_.value().is_object()) fail("it holds no object");
    }

    const Setting& value() const { return json_.value(); }

    void add_if_absent(const Pointer& where, const Setting& value) {
        if (!json_.value().at(where.parent_pointer()).is_object())
            fail(fmt::format("'{}' is not an object", where.parent_pointer().back()));
        if (!json_.value().contains(where)) json_.set(where, value);
    }

    void put(const List& list, const Setting& entry, std::vector<std::string>& kept) {
        add_if_absent(Pointer("/version"), list.version);
        add_if_absent(Pointer() / list.key, Setting::array());
        const Setting entries = value().at(list.key);
        if (!entries.is_array()) fail(fmt::format("'{}' is not a list", list.key));
        const auto old = std::ranges::find_if(entries, [&](const Setting& one) {
            return one.is_object() && one.value(list.name, Setting()) == entry.at(list.name);
        });
        const Setting fresh = sealed(entry, list);
        if (old != entries.end() && (!old->contains(Pointer(list.seal)) || sealed(*old, list) != *old))
            kept.push_back(fmt::format("Kept your own {} in {}", entry.at(list.name).dump(), path_.string()));
        else if (old == entries.end() || *old != fresh)
            json_.set(Pointer() / list.key / static_cast<size_t>(old - entries.begin()), fresh);
    }

    void save() const {
        if (json_.text() != old_) write_file(path_, json_.text());
    }

private:
    [[noreturn]] void fail(std::string_view cause) const {
        throw Failure(kExitUsage, fmt::format("{}: {}; VS Code's settings were left alone", path_.string(), cause));
    }

    CommentedJson parsed() const {
        try {
            return CommentedJson(old_);
        } catch (const Setting::exception& error) {
            fail(json_fault(error));
        }
    }

    fs::path path_;
    std::string old_;
    CommentedJson json_;
};

// It starts no shell, so the arguments need no quotes.
Setting task(const std::string& label, Command arguments, const Command& flags, const char* subject) {
    append(arguments, flags);
    arguments.emplace_back(subject);
    const Setting pattern{{"regexp", R"(^(.+?):(\d+):(?:(\d+):)? (?:fatal )?(error|warning): (.*)$)"},
                          {"file", 1},
                          {"line", 2},
                          {"column", 3},
                          {"severity", 4},
                          {"message", 5}};
    return {{"label", label},
            {"type", "process"},
            {"command", (compiler::toolkit() / "bin/toprope").string()},
            {"args", arguments},
            {"problemMatcher",
             {{"owner", "toprope"},
              {"source", "toprope"},
              {"fileLocation", Setting::array({"autoDetect", "${workspaceFolder}"})},
              {"pattern", pattern}}}};
}

Setting launch() {
    Setting setup = Setting::array();
    for (const std::string& line : Command{"-enable-pretty-printing", "source " + gdb_script().string(),
                                           "set environment TOPROPE_CHECK 1", "set environment TOPROPE_THREADS 1"})
        setup.push_back({{"text", line}});
    return {{"name", "toprope: debug"},    {"type", "cppdbg"},
            {"request", "launch"},         {"MIMode", "gdb"},
            {"program", kProgram},         {"args", Setting::array()},
            {"cwd", "${workspaceFolder}"}, {"preLaunchTask", kBuildTask},
            {"setupCommands", setup}};
}

bool has_own_default_build(const Setting& tasks_file) {
    return std::ranges::any_of(tasks_file.value("tasks", Setting::array()), [](const Setting& one) {
        const Setting group = one.is_object() ? one.value("group", Setting()) : Setting();
        return group.is_object() && group.value("kind", Setting()) == "build" &&
               group.value("isDefault", Setting()) == true &&
               !one.value("label", Setting()).dump().starts_with("\"toprope: ");
    });
}

}  // namespace

fs::path gdb_script() { return compiler::toolkit() / "share/gdb/toprope.py"; }

std::vector<std::string> write_vscode_settings(const fs::path& folder, const Command& given_flags) {
    const Command flags = compiler::with_absolute_folders(given_flags);
    const fs::path own = (folder / kVsCodeFolder).lexically_normal();
    SettingsFile tasks(own / "tasks.json");
    SettingsFile launches(own / "launch.json");
    SettingsFile settings(own / "settings.json");
    std::vector<std::string> kept;

    // An operator project has no program of its own, so the open file is one that calls it.
    const bool has_operators = fs::is_directory(folder / "op_kernel");
    const char* const subject =
        !has_operators && fs::exists(folder / "CMakeLists.txt") ? "${workspaceFolder}" : "${file}";
    Setting check = task("toprope: check", {"check"}, flags, subject);
    Setting test = task("toprope: test", {"test"}, {}, "${workspaceFolder}");
    (has_operators ? test : check)["group"] = {{"kind", "build"}, {"isDefault", !has_own_default_build(tasks.value())}};
    tasks.put(kTasks, task("toprope: run", {"run"}, flags, subject), kept);
    tasks.put(kTasks, check, kept);
    if (has_operators) tasks.put(kTasks, test, kept);
    tasks.put(kTasks, task(kBuildTask, {"debug", "--link", kProgram}, flags, subject), kept);
    launches.put(kLaunches, launch(), kept);
    // VS Code takes breakpoints only in a file whose language has a debugger.
    settings.add_if_absent(Pointer("/files.associations"), Setting::object());
    settings.add_if_absent(Pointer("/files.associations/*.asc"), "cpp");

    for (const SettingsFile* file : {&tasks, &launches, &settings}) file->save();
    return kept;
}

}  // namespace toprope::generator
