#include "tests/support/sandbox.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace toprope::test {

namespace fs = std::filesystem;

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
    return stream << "status " << outcome.status << "\n--- stdout\n" << outcome.out << "--- stderr\n" << outcome.err;
}

fs::path source_dir() { return TOPROPE_SOURCE_DIR; }
fs::path build_dir() { return TOPROPE_BUILD_DIR; }

std::string read_text(const fs::path& file) {
    const std::ifstream stream(file, std::ios::binary);
    if (!stream) throw std::runtime_error("cannot read " + file.string());
    std::ostringstream text;
    text << stream.rdbuf();
    return text.str();
}

std::string options_for_example(const fs::path& file) {
    const std::string text = read_text(file);
    const std::string command = "toprope run ";
    const size_t found = text.find(command + "--");
    if (found == std::string::npos) return "";
    const size_t begin = found + command.size();
    return text.substr(begin, text.find(' ', begin) - begin);
}

int line_of(const std::string& text, const std::string& marker) {
    const size_t at = text.find(marker);
    if (at == std::string::npos) throw std::runtime_error("no line holds " + marker);
    return 1 + static_cast<int>(std::count(text.data(), text.data() + at, '\n'));
}

Sandbox::Sandbox() {
    std::string pattern = fs::temp_directory_path() / "toprope-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
    root_ = pattern;
    work_ = root_ / "work";
    fs::create_directory(work_);
}

Sandbox::~Sandbox() {
    std::error_code ignored;
    fs::remove_all(root_, ignored);
}

void Sandbox::write(const fs::path& name, const std::string& text) const {
    const fs::path file = work_ / name;
    fs::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << text;
}

Outcome Sandbox::run(const std::string& command) const {
    // The user's own settings and home folder must not reach a test.
    std::ofstream(root_ / "command") << "unset ${!ASCEND_@} $(compgen -e TOPROPE_ | grep -vx TOPROPE_CLANG)\n"
                                     << "export HOME=" << root_ << " PATH=" << build_dir() / "bin" << ":$PATH"
                                     << " TOPROPE_CACHE=" << build_dir() / "test-cache" << "\ncd " << work_ << "\n"
                                     << command << "\n";
    std::ostringstream shell;
    shell << "timeout 500 bash " << root_ / "command" << " </dev/null >" << root_ / "out" << " 2>" << root_ / "err";
    const int status = std::system(shell.str().c_str());  // NOLINT(bugprone-command-processor): tests type commands
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_text(root_ / "out"),
            read_text(root_ / "err")};
}

}  // namespace toprope::test
