// Shell completion. The scripts know nothing: at each key press they ask `toprope complete`, which reads the parser.
#include <fmt/format.h>

#include "base/chip.h"
#include "base/finding.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "compiler/toolchain.h"

namespace toprope::cli {
namespace {

struct Completion {
    const char* kind = "words";  // or "files", "folders" or "commands", which the shell lists itself
    std::vector<Flag> words{};
};

Completion values_for(std::string_view placeholder) {
    if (is_one_of(placeholder, {"FILE", "PATH"})) return {"files"};
    if (placeholder == "DIR") return {"folders"};
    Completion values;
    const auto add = [&](std::string_view word, std::string_view description) {
        if (std::ranges::count(values.words, word, &Flag::name) == 0)
            values.words.push_back({std::string(word), "", std::string(description)});
    };
    for (const Chip& chip : chips()) {
        if (placeholder == "CHIP") add(chip.name, chip.architecture->name);
        if (placeholder == "ARCH") add(chip.architecture->name, chip.name);
    }
    if (placeholder == "RULE") {
        for (int kind = 0; kind < kKindCount; ++kind) add(name_of(static_cast<Kind>(kind)), "");
    }
    if (placeholder.find('|') != std::string_view::npos) {
        for (const std::string_view choice : split(placeholder, '|')) add(choice, "");
    }
    return values;
}

std::vector<Flag> all_flags_of(const CLI::App& command) {
    std::vector<Flag> flags = flags_of(command);
    if (command.get_name() != "cc" && !command.get_allow_extras()) return flags;
    flags.insert(flags.end(), compiler_flags().begin(), compiler_flags().end());
    flags.push_back({"", "FILE", ""});
    return flags;
}

// The words before the one that is being typed.
Completion completion_after(const CLI::App& app, std::span<const std::string> before, bool starts_option) {
    if (before.empty() && starts_option) return {"words", flags_of(app)};
    Completion commands;
    for (const CLI::App* command : visible_commands(app)) {
        commands.words.push_back({command->get_name(), "", command->get_description()});
        if (before.empty() || before.front() != command->get_name()) continue;
        if (std::ranges::count(before, "--") != 0) return {before.back() == "--" ? "commands" : "files"};
        std::vector<Flag> flags = all_flags_of(*command);
        const auto previous = std::ranges::find(flags, before.back(), &Flag::name);
        if (previous != flags.end() && !previous->value.empty()) return values_for(previous->value);
        const auto positional = std::ranges::find(flags, "", &Flag::name);
        if (!starts_option && positional != flags.end()) return values_for(positional->value);
        std::erase_if(flags, [](const Flag& flag) { return flag.name.empty(); });
        return {"words", flags};
    }
    return before.empty() || (before.size() == 1 && before.front() == "help") ? commands : Completion{};
}

}  // namespace

// Prints the kind, and then a line for each word, with a tab before its description.
int complete(const CLI::App& app, std::span<const std::string> words) {
    if (words.empty()) return 0;
    Command before(words.begin(), words.end() - 1);
    std::string typed = words.back();
    // bash makes three words of --name=value, and the other shells one.
    std::erase(before, "=");
    if (typed == "=") typed.clear();
    std::string lead;
    if (const size_t equals = typed.find('='); typed.starts_with("--") && equals != std::string::npos) {
        before.push_back(typed.substr(0, equals));
        lead = typed.substr(0, equals + 1);
        typed.erase(0, equals + 1);
    }
    const Completion completion = completion_after(app, before, typed.starts_with('-'));
    fmt::print("{}\n", completion.kind);
    for (const Flag& word : completion.words) {
        if (word.name.starts_with(typed)) fmt::print("{}{}\t{}\n", lead, word.name, word.description);
    }
    return 0;
}

void add_completion_command(CLI::App& app) {
    const auto shell = std::make_shared<std::string>();
    CLI::App& command = add_command(app, "completion", "SHELL", "Print the script with which a shell completes toprope",
                                    R"(Examples:
  source <(toprope completion bash)    # in ~/.bashrc
  source <(toprope completion zsh)     # in ~/.zshrc, after compinit
  toprope completion fish | source     # in ~/.config/fish/config.fish)");
    command.add_option("SHELL", *shell, "bash, zsh or fish")
        ->required()
        ->type_name("bash|zsh|fish")
        ->check(CLI::IsMember({"bash", "zsh", "fish"}));
    command.callback(
        [shell] { fmt::print("{}", read_file(compiler::toolkit() / "share/completion" / ("toprope." + *shell))); });
}

}  // namespace toprope::cli
