#include "machine/grid/stop_request.h"

#include <fmt/format.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <thread>

#include "base/symbolize.h"
#include "machine/grid/crash.h"
#include "machine/grid/launch.h"
#include "machine/report.h"

namespace toprope::machine {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A host that handles the signal itself, as Python does, hears only of launches that keep it waiting for this long.
constexpr auto kNoticeableWait = 1s;
constexpr auto kLongestSample = 1s;
// Signals often come twice, to a process and to its group. One that comes this much later does not wait for the report.
constexpr auto kLongestReport = 3s;

std::array<struct sigaction, NSIG> actions_before;

// A signal handler can do next to nothing, so a thread makes the report.
struct Reporter {
    Reporter() { sem_init(&wakeup, 0, 0); }

    std::mutex mutex;
    std::vector<Interruptible*> launches;
    std::atomic<bool> has_launches{false};
    std::atomic<bool> has_shown_launch{false};  // one that still runs
    std::atomic<int> signal{0};
    std::atomic<Clock::time_point> signalled_at;
    sem_t wakeup{};
    bool has_thread = false;
};

// Never destroyed. A forked child has neither the thread nor the launches, and starts again.
Reporter*& reporter() {
    static Reporter* instance = [] {
        pthread_atfork(nullptr, nullptr, [] { instance = new Reporter; });
        return new Reporter;
    }();
    return instance;
}

// A thread's answer to the reporter, which asks with the signal that is being reported.
struct Sample {
    std::atomic<bool> is_taken{false};
    const Core* core = nullptr;
    Frames frames;
};
Sample sample;

bool is_fatal(int number) { return actions_before[number].sa_handler == SIG_DFL; }

void end_by(int number) {
    std::signal(number, SIG_DFL);
    kill(getpid(), number);
}

void on_stop_signal(int number, siginfo_t* info, void* context) {
    if (info->si_code == SI_QUEUE && info->si_value.sival_ptr == &sample) {
        sample.core = running_core;
        if (running_core != nullptr) sample.frames = frames_at(context);
        sample.is_taken = true;
        return;
    }
    Reporter& state = *reporter();
    int none = 0;
    if (state.has_shown_launch && number == SIGINT) return end_by(number);
    if (state.has_launches && state.signal.compare_exchange_strong(none, number)) {
        state.signalled_at = Clock::now();
        sem_post(&state.wakeup);
    }
    const bool waits_for_report =
        state.signal != 0 && (none == 0 || Clock::now() - state.signalled_at.load() < kLongestReport);
    if (!is_fatal(number) || !waits_for_report) pass_on(actions_before[number], number, info, context);
}

std::string whereabouts_of(Launch& launch, int number) {
    const Place launched = launch.spec().place();
    std::string text =
        fmt::format("toprope: {} in {}", number == SIGINT ? "interrupted" : "stopped", launch.spec().name);
    text += launched.file.empty() ? "\n" : fmt::format(", launched at {}:{}\n", launched.file, launched.line);
    for (const auto& [place, message] : launch.locate_cores()) {
        if (!place.file.empty()) text += fmt::format("{}:{}: ", place.file, place.line);
        text += fmt::format("note: {}\n", message);
        if (const auto source = source_line(place)) text += fmt::format("{:5} | {}\n", place.line, *source);
    }
    return text;
}

[[noreturn]] void serve(Reporter& state) {
    pthread_setname_np(pthread_self(), "toprope-signals");
    for (;;) {
        if (sem_wait(&state.wakeup) != 0) continue;
        const int number = state.signal;
        if (!is_fatal(number)) std::this_thread::sleep_for(kNoticeableWait);
        const std::scoped_lock lock(state.mutex);  // no launch returns meanwhile
        std::string text;
        for (Interruptible* entry : state.launches) {
            if (!is_fatal(number) && entry->launch.started() > state.signalled_at.load()) continue;
            text += whereabouts_of(entry->launch, number);
            entry->is_shown = true;
        }
        const bool goes_on = !is_fatal(number) && number == SIGINT && !text.empty();
        if (goes_on) text += "note: a kernel cannot be cut short; Ctrl-C once more ends the whole program\n";
        state.has_shown_launch = goes_on;
        show_last_words(text);
        if (is_fatal(number))
            end_by(number);
        else
            state.signal = 0;
    }
}

void install_handlers() {
    for (const int number : {SIGINT, SIGTERM}) {
        struct sigaction& previous = actions_before[number];
        sigaction(number, nullptr, &previous);
        if (previous.sa_handler == SIG_IGN) continue;
        struct sigaction action = previous;
        action.sa_sigaction = on_stop_signal;
        action.sa_flags |= SA_SIGINFO | (is_fatal(number) ? SA_RESTART | SA_ONSTACK : 0);
        sigaction(number, &action, nullptr);
    }
}

void start_thread(Reporter& state) {
    static std::once_flag installed;
    // The thread inherits the mask, and must take none of the program's signals.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    try {
        std::thread(serve, std::ref(state)).detach();
        state.has_thread = true;
        std::call_once(installed, install_handlers);
    } catch (const std::system_error&) {
        state.has_thread = false;  // the launch can do without
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

Interruptible::Interruptible(Launch& running) : launch(running) {
    Reporter& state = *reporter();
    const std::scoped_lock lock(state.mutex);
    if (!state.has_thread) start_thread(state);
    state.launches.push_back(this);
    state.has_launches.store(state.has_thread, std::memory_order_release);
}

Interruptible::~Interruptible() {
    Reporter& state = *reporter();
    const std::scoped_lock lock(state.mutex);
    std::erase(state.launches, this);
    if (state.launches.empty()) state.has_launches.store(false, std::memory_order_release);
    if (is_shown) state.has_shown_launch = false;
}

std::optional<Place> running_place(const Fiber& fiber) {
    const pthread_t thread = fiber.running_on;
    if (thread == 0) return std::nullopt;
    const int number = reporter()->signal;
    struct sigaction current{};
    sigaction(number, nullptr, &current);  // the host's own handler may have changed it
    sample.is_taken = false;
    if (current.sa_sigaction != on_stop_signal || pthread_sigqueue(thread, number, {.sival_ptr = &sample}) != 0)
        return Place{};
    for (const auto limit = Clock::now() + kLongestSample; !sample.is_taken; std::this_thread::sleep_for(1ms)) {
        if (Clock::now() > limit) return Place{};  // the thread blocks the signal
    }
    if (sample.core != &fiber.core) return std::nullopt;
    // The debug information may spell the kernel's file in another way than its calls do.
    Place place = user_place(sample.frames.all());
    const std::string kernel_file = place_of(fiber.core.kernel_site).file;
    if (std::error_code error; std::filesystem::equivalent(place.file, kernel_file, error)) place.file = kernel_file;
    return place;
}

}  // namespace toprope::machine
