// A scratch folder in which a test types commands, as a user would.
#pragma once

#include <filesystem>
#include <ostream>
#include <string>

namespace toprope::test {

struct Outcome {
    int status = 0;  // 128 plus the signal, if one ended the command.
    std::string out;
    std::string err;
};
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

std::filesystem::path source_dir();
std::filesystem::path build_dir();
std::string read_text(const std::filesystem::path& file);
// The options of the `toprope run` command in an example's opening comment.
std::string options_for_example(const std::filesystem::path& file);
// The number of the first line of `text` that holds `marker`. Throws if none does.
int line_of(const std::string& text, const std::string& marker);

class Sandbox {
public:
    Sandbox();
    ~Sandbox();
    Sandbox(const Sandbox&) = delete;
    Sandbox& operator=(const Sandbox&) = delete;

    const std::filesystem::path& path() const { return work_; }
    void write(const std::filesystem::path& name, const std::string& text) const;
    std::string read(const std::filesystem::path& name) const { return read_text(work_ / name); }
    // Runs a bash command here, with the built toprope on PATH. Compiled objects are cached in the build folder.
    Outcome run(const std::string& command) const;

private:
    std::filesystem::path root_;
    std::filesystem::path work_;
};

}  // namespace toprope::test
