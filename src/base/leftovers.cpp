#include "base/leftovers.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>

#include "base/descendants.h"

namespace toprope {
namespace {

namespace fs = std::filesystem;

struct Leftovers {
    std::mutex mutex;
    std::set<fs::path> paths;
};

Leftovers& leftovers() {
    static auto* const instance = new Leftovers;
    return *instance;
}

std::atomic<int> received_signal{0};
sem_t has_received;

void on_signal(int number) {
    if (int none = 0; received_signal.compare_exchange_strong(none, number)) sem_post(&has_received);
}

void clear_and_end() {
    while (sem_wait(&has_received) != 0) {
    }
    leftovers().mutex.lock();  // held to the end, so that nothing new is begun
    // Not the signal that came: a shell's background jobs ignore SIGINT.
    stop_descendants(SIGTERM);
    std::error_code ignored;
    for (const fs::path& path : leftovers().paths) fs::remove_all(path, ignored);
    std::signal(received_signal, SIG_DFL);
    kill(getpid(), received_signal);
}

// One that is ignored, as under nohup, stays so.
void handle(int number, void (*handler)(int)) {
    if (std::signal(number, handler) == SIG_IGN) std::signal(number, SIG_IGN);
}

}  // namespace

void clear_leftovers_on_signals() {
    sem_init(&has_received, 0, 0);
    adopt_orphans();
    // The thread inherits the mask, and must not take the signals that run_in_foreground waits for.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    std::thread(clear_and_end).detach();
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) handle(number, on_signal);
    std::signal(SIGCHLD, SIG_DFL);  // while it is ignored, children's statuses are lost
    handle(SIGXFSZ, [](int) {});    // SIG_IGN would pass to the user's program
}

void give_way_to_signal() {
    while (received_signal != 0) pause();
}

void add_leftover(const fs::path& path) {
    const std::scoped_lock lock(leftovers().mutex);
    leftovers().paths.insert(path);
}

void remove_leftover(const fs::path& path) {
    std::error_code ignored;
    fs::remove_all(path, ignored);
    const std::scoped_lock lock(leftovers().mutex);
    leftovers().paths.erase(path);
}

}  // namespace toprope
