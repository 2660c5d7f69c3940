// The three steps of a build. Each shows the compiler's messages, and throws a Failure if it fails.
#pragma once

#include <optional>
#include <string>

#include "base/exit_status.h"
#include "base/files.h"
#include "compiler/options.h"

namespace toprope::compiler {

// A source as the C++ compiler will see it.
struct Translation {
    std::string text;
    std::string cube_text{};  // empty unless cube cores need a pass of their own
};

// The preprocessor refused a source, and the options ask for no message.
struct HiddenErrors : Failure {
    HiddenErrors() : Failure(kExitCompileError, "") {}
};

class Steps {
public:
    explicit Steps(const Options& options) : options_(options) {}

    // `object` names the source in a dependency file.
    std::string preprocess(const Input& source, const std::string& object, Pass pass = Pass::Only) const;
    Translation translate(const Input& source, const std::string& object) const;

    // Everything besides the text that decides what `compile` makes.
    Command compile_command(const Input& source) const;
    // Returns the warnings that it has shown.
    std::string compile(const Input& source, const Translation& translation, const std::string& output) const;

    // `objects` replace the sources among the inputs, in order.
    Command link_command(const std::vector<std::string>& objects) const;
    bool links_other_files() const;
    void link(const std::vector<std::string>& objects, const std::string& output) const;

    void list_dependencies(const Input& source) const;
    // For a tool that reads the source as it is written.
    Command editor_flags() const;

private:
    Command base_command(const Input& source) const;
    Command preprocess_command(const Input& source, bool with_builtins, Pass pass) const;
    std::string compile_text(const Input& source, const std::string& translated, const std::string& output) const;
    std::string run_preprocessor(const Input& source, const std::string& object, bool with_builtins, Pass pass) const;
    std::string run(const Command& command, std::string_view compiled) const;

    const Options& options_;
    TemporaryDirectory scratch_;
};

}  // namespace toprope::compiler
