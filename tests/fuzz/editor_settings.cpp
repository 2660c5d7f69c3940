// The input is one of a user's files in .vscode, to which `toprope editor` adds.
#include <optional>

#include "project/generator/commented_json.h"
#include "tests/fuzz/fuzzer.h"

using toprope::generator::CommentedJson;

void try_input(std::string_view input) {
    std::optional<CommentedJson> file;
    try {
        file.emplace(std::string(input));
    } catch (const CommentedJson::Json::exception&) {
        return;
    }
    if (!file->value().is_object()) return;
    CommentedJson::Json expected = file->value();
    const auto set = [&](const char* where, const CommentedJson::Json& value) {
        const CommentedJson::Pointer pointer(where);
        expected[pointer] = value;
        file->set(pointer, value);
        require(CommentedJson(file->text()).value() == expected, "the new text has one change, and nothing is lost");
    };
    if (!expected.contains("tasks") || !expected["tasks"].is_array()) set("/tasks", CommentedJson::Json::array());
    set(("/tasks/" + std::to_string(expected["tasks"].size())).c_str(), {{"label", "check // \"it\""}});
    set("/tasks/0", 1);
    set("/version", "2.0.0");
}
