// The exit statuses that are part of the command line's contract.
#pragma once

#include <stdexcept>
#include <string>

namespace toprope {

inline constexpr int kExitUsage = 64;
inline constexpr int kExitCompileError = 65;
inline constexpr int kExitFinding = 66;
inline constexpr int kExitUnimplemented = 69;
inline constexpr int kExitSystemError = 71;

// Ends a command. An empty message means that the cause has been shown already.
class Failure : public std::runtime_error {
public:
    Failure(int status, const std::string& message) : std::runtime_error(message), status_(status) {}
    int status() const { return status_; }

private:
    int status_;
};

}  // namespace toprope
