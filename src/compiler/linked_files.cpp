#include "compiler/linked_files.h"

#include "base/text.h"

namespace toprope::compiler {
namespace {

// As the linker gets them, with -l and -L joined to their values.
Command linker_words(const Command& flags) {
    Command words;
    for (const std::string_view flag : flags) {
        for (const std::string_view word : flag.starts_with("-Wl,") ? split(flag.substr(4), ',') : std::vector{flag}) {
            if (!words.empty() && is_one_of(words.back(), {"-l", "-L"}))
                words.back() += word;
            else
                words.emplace_back(word);
        }
    }
    return words;
}

}  // namespace

std::vector<fs::path> linked_files(const Command& flags, const fs::path& folder) {
    const Command words = linker_words(flags);
    std::vector<fs::path> searched;
    for (const std::string& word : words) {
        if (word.starts_with("-L")) searched.push_back(folder / word.substr(2));
    }
    const std::string variable = environment("LIBRARY_PATH");
    for (const std::string_view entry : split(variable, ':')) searched.push_back(folder / entry);
    searched.emplace_back("/usr/local/lib");

    std::vector<fs::path> files;
    const auto add = [&](const fs::path& file) {
        if (std::error_code error; fs::is_regular_file(file, error)) files.push_back(file.lexically_normal());
    };
    for (const std::string& word : words) {
        if (!word.starts_with('-')) add(folder / word);
        if (!word.starts_with("-l")) continue;
        for (const fs::path& place : searched) {
            if (word.starts_with("-l:")) add(place / word.substr(3));
            for (const char* extension : {".so", ".a"}) add(place / ("lib" + word.substr(2) + extension));
        }
    }
    return files;
}

}  // namespace toprope::compiler
