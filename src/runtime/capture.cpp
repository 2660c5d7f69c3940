#include "runtime/capture.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>
#include <thread>
#include <utility>

#include "base/exit_status.h"
#include "base/outputs.h"
#include "check/checker.h"
#include "runtime/context.h"

namespace toprope::runtime {

struct Capture {
    struct Step {
        size_t lane;
        std::string name;
        std::function<void(Stream&)> submit{};  // none for an event
        std::optional<size_t> awaited{};
    };

    aclmdlRI handle = new_handle();
    aclmdlRICaptureMode mode = ACL_MODEL_RI_CAPTURE_MODE_GLOBAL;
    std::thread::id thread = std::this_thread::get_id();
    std::string name;
    std::vector<Step> steps;
    // The captured streams, the first of which began it. Afterwards, streams of its own that stand for the others.
    std::vector<std::shared_ptr<Stream>> lanes;
    std::vector<std::function<void()>> releases;
    std::shared_ptr<Stream> last_stream;
    uint64_t last_ticket = 0;
};

namespace {

constexpr aclError kModelRunning = 107037;

std::mutex captures_mutex;
std::atomic<int> open_count{0};
thread_local std::optional<aclmdlRICaptureMode> thread_mode;

std::vector<std::shared_ptr<Capture>>& open_captures() {
    static auto* const open = new std::vector<std::shared_ptr<Capture>>;
    return *open;
}

Handles<Capture>& captures() {
    static auto* const table = new Handles<Capture>("model", ACL_ERROR_RT_INVALID_HANDLE);
    return *table;
}

bool is_open(const std::shared_ptr<Capture>& capture) { return std::ranges::count(open_captures(), capture) != 0; }

std::pair<std::shared_ptr<Capture>, size_t> lane_of(const Stream& stream) {
    for (const std::shared_ptr<Capture>& capture : open_captures()) {
        for (size_t lane = 0; lane < capture->lanes.size(); ++lane) {
            if (capture->lanes[lane].get() == &stream) return {capture, lane};
        }
    }
    refuse(ACL_ERROR_RT_STREAM_NOT_CAPTURED, "the stream is not being captured: call aclmdlRICaptureBegin first");
}

void add_lane(Capture& capture, Stream& stream) {
    if (stream.is_default) refuse(ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT, "a default stream cannot be captured");
    capture.lanes.push_back(stream.shared_from_this());
    stream.is_captured = true;
}

// Whether the first lane waits, directly or not, for all that the others do.
bool is_joined(const Capture& capture) {
    std::vector<size_t> covered(capture.lanes.size());  // for each lane, the step before which all are awaited
    covered[0] = capture.steps.size();
    for (size_t at = capture.steps.size(); at-- != 0;) {
        const Capture::Step& step = capture.steps[at];
        if (at >= covered[step.lane]) {
            if (step.submit) return false;
        } else if (step.awaited) {
            size_t& other = covered[capture.steps[*step.awaited].lane];
            other = std::max(other, *step.awaited);
        }
    }
    return true;
}

void run(Capture& capture, const std::shared_ptr<Stream>& stream) {
    // Assumed: runs of one model follow each other, whatever streams they are on.
    if (capture.last_stream) stream->follow(capture.last_stream, capture.last_ticket);
    const auto stream_of = [&](size_t step) -> const std::shared_ptr<Stream>& {
        const size_t lane = capture.steps[step].lane;
        return lane == 0 ? stream : capture.lanes[lane];
    };
    std::vector<uint64_t> tickets(capture.steps.size());
    for (size_t at = 0; at < capture.steps.size(); ++at) {
        const Capture::Step& step = capture.steps[at];
        if (step.submit)
            step.submit(*stream_of(at));
        else if (step.awaited)
            stream_of(at)->follow(stream_of(*step.awaited), tickets[*step.awaited]);
        else
            tickets[at] = stream_of(at)->submit([](uint64_t /*ticket*/) {});
    }
    capture.last_stream = stream;
    capture.last_ticket = stream->last_ticket();
}

std::shared_ptr<Capture> finished(aclmdlRI handle) {
    std::shared_ptr<Capture> capture = captures().get(handle);
    if (is_open(capture))
        refuse(ACL_ERROR_RT_MODEL_CAPTURED, "the model is still being captured: call aclmdlRICaptureEnd first");
    return capture;
}

// Whether a real device would refuse depends on timing, so this waits, and the checker looks for the missing order.
void await_last_run(const Capture& capture) {
    if (!check::Checker::knows_finished(capture.last_stream->handle, capture.last_ticket)) {
        report_misuse(fmt::format("aclmdlRIDestroy destroys a model that may still be running, which fails with {}",
                                  kModelRunning),
                      "call aclrtSynchronizeStream first");
    }
    capture.last_stream->synchronize(capture.last_ticket);
}

void check_mode(aclmdlRICaptureMode mode) {
    if (mode > ACL_MODEL_RI_CAPTURE_MODE_RELAXED)
        refuse(ACL_ERROR_RT_PARAM_INVALID, "the mode is {}; it must be 0 to 2", static_cast<int>(mode));
}

template <class Body>
aclError locked_call(const char* call, Body body) {
    return acl_call(call, [&] {
        const std::scoped_lock lock(captures_mutex);
        body();
    });
}

}  // namespace

void capture_task(Stream& stream, std::string name, std::function<void(Stream&)> submit) {
    const std::scoped_lock lock(captures_mutex);
    const auto [capture, lane] = lane_of(stream);
    capture->steps.push_back({lane, std::move(name), std::move(submit)});
}

CaptureMark capture_mark(Stream& stream) {
    const std::scoped_lock lock(captures_mutex);
    const auto [capture, lane] = lane_of(stream);
    capture->steps.push_back({lane, "aclrtRecordEvent"});
    return {capture, capture->steps.size() - 1};
}

void capture_wait(Stream& stream, const CaptureMark& mark) {
    const std::scoped_lock lock(captures_mutex);
    const std::shared_ptr<Capture> capture = mark.capture.lock();
    if (!capture || !is_open(capture))
        refuse(ACL_ERROR_RT_CAPTURE_DEPENDENCY, "the event and the stream that waits for it are not in one capture");
    if (!stream.is_captured) add_lane(*capture, stream);
    const auto [own, lane] = lane_of(stream);
    if (own != capture) refuse(ACL_ERROR_STREAM_CAPTURE_CONFLICT, "the event belongs to another capture");
    capture->steps.push_back({lane, "aclrtStreamWaitEvent", nullptr, mark.step});
}

void release_after_use(Stream& stream, std::function<void()> release) {
    if (!stream.is_captured) return void(stream.submit([run = std::move(release)](uint64_t /*ticket*/) { run(); }));
    const std::scoped_lock lock(captures_mutex);
    lane_of(stream).first->releases.push_back(std::move(release));
}

void refuse_if_captured(const Stream& stream) {
    if (stream.is_captured)
        refuse(ACL_ERROR_RT_STREAM_CAPTURED, "the stream is being captured: call aclmdlRICaptureEnd first");
}

void refuse_if_any_is_captured(const void* context) {
    if (open_count == 0) return;
    const std::scoped_lock lock(captures_mutex);
    for (const std::shared_ptr<Capture>& capture : open_captures()) {
        if (capture->lanes.front()->context == context)
            refuse(ACL_ERROR_RT_STREAM_CAPTURED, "a stream is being captured: call aclmdlRICaptureEnd first");
    }
}

void refuse_if_unsafe() {
    if (open_count == 0 || thread_mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED) return;
    const std::scoped_lock lock(captures_mutex);
    for (const std::shared_ptr<Capture>& capture : open_captures()) {
        const bool binds_others =
            capture->mode == ACL_MODEL_RI_CAPTURE_MODE_GLOBAL && thread_mode != ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL;
        if (capture->mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED ||
            (capture->thread != std::this_thread::get_id() && !binds_others))
            continue;
        refuse(ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT,
               "a stream is being captured, and this call would act at once: use its asynchronous form, or "
               "ACL_MODEL_RI_CAPTURE_MODE_RELAXED");
    }
}

}  // namespace toprope::runtime

using namespace toprope::runtime;

aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode) {
    return locked_call(__func__, [&] {
        const std::shared_ptr<Stream> found = stream_for_task(stream);
        if (!found->device.chip.architecture->captures_streams)
            refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "an {} cannot capture streams", found->device.chip.name);
        refuse_if_captured(*found);
        check_mode(mode);
        const auto capture = std::make_shared<Capture>();
        capture->mode = mode;
        add_lane(*capture, *found);
        captures().add(capture->handle, capture);
        open_captures().push_back(capture);
        ++open_count;
    });
}

aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus* status, aclmdlRI* modelRI) {
    return locked_call(__func__, [&] {
        const std::shared_ptr<Stream> found = stream_named(stream);
        required(status, "status") =
            found->is_captured ? ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE : ACL_MODEL_RI_CAPTURE_STATUS_NONE;
        if (modelRI != nullptr) *modelRI = found->is_captured ? lane_of(*found).first->handle : nullptr;
    });
}

aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode* mode) {
    return acl_call(__func__, [&] {
        check_mode(required(mode, "mode"));
        *mode = std::exchange(thread_mode, *mode).value_or(ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
    });
}

aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* modelRI) {
    return locked_call(__func__, [&] {
        aclmdlRI& result = required(modelRI, "modelRI");
        const auto [capture, lane] = lane_of(*stream_named(stream));
        if (lane != 0) refuse(ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED, "another stream began this capture");
        if (capture->mode != ACL_MODEL_RI_CAPTURE_MODE_RELAXED && capture->thread != std::this_thread::get_id())
            refuse(ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD, "another thread began this capture");
        std::erase(open_captures(), capture);
        --open_count;
        for (const std::shared_ptr<Stream>& captured : capture->lanes) captured->is_captured = false;
        if (!is_joined(*capture)) {
            captures().remove(capture->handle);
            for (const auto& release : capture->releases) release();
            refuse(ACL_ERROR_RT_STREAM_UNJOINED,
                   "a stream that joined the capture has tasks that this one never waits for: record an event there "
                   "and wait for it here");
        }
        for (std::shared_ptr<Stream>& other : std::span(capture->lanes).subspan(1)) {
            const bool saturates = other->saturates;
            other = create_stream(other->context, other->device, false);
            other->saturates = saturates;
        }
        result = capture->handle;
    });
}

aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream) {
    return locked_call(__func__, [&] {
        const std::shared_ptr<Stream> found = stream_for_task(stream);
        refuse_if_captured(*found);
        run(*finished(modelRI), found);
    });
}

// In the trace-event format, with a step's place in the capture for its time. Both levels of detail give the same.
aclError aclmdlRIDebugJsonPrint(aclmdlRI modelRI, const char* path, uint32_t /*flags*/) {
    return locked_call(__func__, [&] {
        const std::shared_ptr<Capture> capture = captures().get(modelRI);
        nlohmann::json events = nlohmann::json::array();
        for (const Capture::Step& step : capture->steps) {
            events.push_back(
                {{"name", step.name}, {"ph", "X"}, {"pid", 0}, {"tid", step.lane}, {"ts", events.size()}, {"dur", 1}});
        }
        try {
            toprope::write_output(&required(path, "path"), toprope::Output::CaptureDump, "the dump", events.dump(1));
        } catch (const toprope::Failure& failure) {
            refuse(ACL_ERROR_INVALID_FILE, "{}", failure.what());
        }
    });
}

aclError aclmdlRISetName(aclmdlRI modelRI, const char* name) {
    return locked_call(__func__, [&] { captures().get(modelRI)->name = &required(name, "name"); });
}

aclError aclmdlRIGetName(aclmdlRI modelRI, uint32_t maxLen, char* name) {
    return locked_call(__func__, [&] {
        constexpr size_t kMostBytes = 512;
        const std::string kept = captures().get(modelRI)->name.substr(0, kMostBytes);
        if (kept.size() >= maxLen)
            refuse(ACL_ERROR_RT_PARAM_INVALID, "the name needs {} bytes, and maxLen is {}", kept.size() + 1, maxLen);
        *std::ranges::copy(kept, &required(name, "name")).out = '\0';
    });
}

aclError aclmdlRIDestroy(aclmdlRI modelRI) {
    return acl_call(__func__, [&] {
        std::unique_lock lock(captures_mutex);
        const std::shared_ptr<Capture> capture = finished(modelRI);
        captures().remove(modelRI);
        lock.unlock();
        if (capture->last_stream) await_last_run(*capture);
        for (const std::shared_ptr<Stream>& own : std::span(capture->lanes).subspan(1)) destroy_stream(*own);
        for (const auto& release : capture->releases) release();
    });
}
