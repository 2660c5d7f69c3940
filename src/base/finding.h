// What toprope has to say about a program, and how it reads on a terminal.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace toprope {

enum class Kind : uint8_t {
    PipeRace,
    CoreRace,
    OutOfBounds,
    Misaligned,
    BufferOverflow,
    Uninitialized,
    UseAfterFree,
    QueueMisuse,
    EventMisuse,
    Deadlock,
    BadParameter,
    HostMisuse,
    IntegerOverflow,
    NonFinite,
    Assertion,
    Unimplemented,
};
inline constexpr int kKindCount = static_cast<int>(Kind::Unimplemented) + 1;

std::string_view name_of(Kind kind);
std::optional<Kind> kind_named(std::string_view name);

enum class Severity : uint8_t { Error, Warning };

struct Place {
    std::string file;  // empty when the place is unknown
    uint32_t line = 0;

    auto operator<=>(const Place&) const = default;
};

struct Note {
    Place place;
    std::string message;
};

struct Finding {
    Kind kind;
    Place place;
    std::string message;
    std::string remedy{};
    std::vector<Note> notes{};
    Severity severity = Severity::Error;
    std::string context{};  // the core and the kernel
    uint64_t count = 1;     // how often it happened
    bool stopped_program = false;
    std::vector<Place> stack{};  // the calls that led to `place`, innermost first
    bool was_held = false;       // for the program to take, which may not have shown it

    Finding&& with_note(Place where, std::string text) && {
        notes.push_back({std::move(where), std::move(text)});
        return std::move(*this);
    }
};

// Findings with the same identity are repeats of one another.
using FindingIdentity = std::tuple<Kind, Severity, std::vector<Place>>;
FindingIdentity identity_of(const Finding& finding);

// In the form that editors parse, with the source lines shown.
std::string render(const Finding& finding);

// The text of a source line, or nothing if the file cannot be read.
std::optional<std::string> source_line(const Place& place);

int exit_status_of(const Finding& finding);

}  // namespace toprope
