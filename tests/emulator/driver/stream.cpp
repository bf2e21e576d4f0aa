// Streams, events and graph capture. Work is done as it is submitted, so only a capture ever holds any.
#include <memory>
#include <set>
#include <thread>
#include <vector>

#include "driver.h"

namespace emulator {

enum CaptureMode { GLOBAL, THREAD_LOCAL, RELAXED };
enum CaptureStatus { NOT_CAPTURING, ACTIVE, INVALIDATED };

struct UserObject {
    void* data;
    void (*destroy)(void*);
    ~UserObject() { destroy(data); }
};

struct Graph {
    std::vector<Work> nodes;
    std::vector<std::shared_ptr<UserObject>> objects = {};
};

struct Capture {
    Stream* origin;
    CaptureMode mode;
    std::thread::id thread = std::this_thread::get_id();
    CaptureStatus status = ACTIVE;
    Graph graph = {};
};

struct Stream {
    // Null for the default streams, which belong to whichever context is current.
    Context* context = nullptr;
    std::shared_ptr<Capture> capture = {};
};

struct Event {
    bool recorded = false;
    std::shared_ptr<Capture> capture = {};
};

}  // namespace emulator

using namespace emulator;

namespace {

constexpr uintptr_t PER_THREAD_HANDLE = 2;

// Leaked, as threads may call the driver while the process exits.
auto& legacy_stream = *new Stream;
auto& open_captures = *new std::set<Capture*>;
thread_local Stream* per_thread_stream = nullptr;
thread_local CaptureMode thread_mode = GLOBAL;

Stream& resolve(Stream* handle) {
    const auto number = reinterpret_cast<uintptr_t>(handle);
    if (number > PER_THREAD_HANDLE) return *handle;
    if (number < PER_THREAD_HANDLE) return legacy_stream;
    if (!per_thread_stream) per_thread_stream = new Stream;
    return *per_thread_stream;
}

// Null unless the capture is still under way.
Capture* if_open(const std::shared_ptr<Capture>& capture) {
    return capture && capture->status != NOT_CAPTURING ? capture.get() : nullptr;
}

CUresult spoil(Capture* capture, CUresult why) {
    if (!capture) return CUDA_SUCCESS;
    capture->status = INVALIDATED;
    return why;
}

// Spoils each open capture that is `affected` by a call which no graph can hold.
template <class Predicate> CUresult spoil_captures(Predicate affected) {
    CUresult result = CUDA_SUCCESS;
    for (Capture* capture : open_captures)
        if (affected(*capture)) result = spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

}  // namespace

CUresult emulator::submit(Stream* handle, Work work) {
    Stream& stream = resolve(handle);
    if (stream.context && stream.context != current_context()) return CUDA_ERROR_INVALID_HANDLE;
    Capture* capture = if_open(stream.capture);
    if (!capture) return work();
    if (capture->status == INVALIDATED) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    capture->graph.nodes.push_back(std::move(work));
    return CUDA_SUCCESS;
}

bool emulator::is_capturing(Stream* stream) { return if_open(resolve(stream).capture); }

CUresult emulator::refuse_during_capture() {
    return spoil_captures([](const Capture& capture) {
        if (thread_mode == RELAXED || capture.mode == RELAXED) return false;
        return capture.thread == std::this_thread::get_id() || (capture.mode == GLOBAL && thread_mode == GLOBAL);
    });
}

extern "C" {

CUresult cuCtxSynchronize() {
    ENTER_CONTEXT();
    return spoil_captures([](const Capture& capture) { return capture.origin->context == current_context(); });
}

CUresult cuStreamCreate(Stream** stream, unsigned) {
    ENTER_CONTEXT();
    *stream = new Stream{current_context()};
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(Stream* stream) {
    ENTER();
    if (&resolve(stream) != stream) return CUDA_ERROR_INVALID_HANDLE;
    Capture* capture = if_open(stream->capture);
    if (capture && capture->origin == stream) open_captures.erase(capture);
    delete stream;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(Stream* stream, Context** context) {
    ENTER();
    *context = resolve(stream).context ? resolve(stream).context : current_context();
    return *context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuStreamSynchronize(Stream* stream) {
    ENTER_CONTEXT();
    return spoil(if_open(resolve(stream).capture), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

CUresult cuStreamQuery(Stream* stream) { return cuStreamSynchronize(stream); }

CUresult cuStreamWaitEvent(Stream* handle, Event* event, unsigned) {
    ENTER_CONTEXT();
    Stream& stream = resolve(handle);
    Capture *waiting = if_open(stream.capture), *awaited = if_open(event->capture);
    if (waiting && event->recorded && awaited != waiting) return spoil(waiting, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    if (awaited) stream.capture = event->capture;
    return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(Stream* stream, void (*function)(void*), void* data) {
    ENTER_CONTEXT();
    return submit(stream, [=] {
        function(data);
        return CUDA_SUCCESS;
    });
}

CUresult cuEventCreate(Event** event, unsigned) {
    ENTER_CONTEXT();
    *event = new Event;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(Event* event) {
    ENTER();
    delete event;
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(Event* event, Stream* handle) {
    ENTER_CONTEXT();
    const Stream& stream = resolve(handle);
    *event = {true, if_open(stream.capture) ? stream.capture : nullptr};
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(Event* event) {
    ENTER();
    spoil(if_open(event->capture), CUDA_ERROR_CAPTURED_EVENT);
    return event->capture ? CUDA_ERROR_CAPTURED_EVENT : CUDA_SUCCESS;
}

CUresult cuEventQuery(Event* event) { return cuEventSynchronize(event); }

CUresult cuStreamIsCapturing(Stream* stream, CaptureStatus* status) {
    ENTER_CONTEXT();
    const Capture* capture = resolve(stream).capture.get();
    *status = capture ? capture->status : NOT_CAPTURING;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo_v2(Stream* stream, CaptureStatus* status, void* id, Graph** graph, void* nodes, void*) {
    if (id || nodes) return CUDA_ERROR_NOT_SUPPORTED;
    TRY(cuStreamIsCapturing(stream, status));
    ENTER();
    if (graph && *status == ACTIVE) *graph = &resolve(stream).capture->graph;
    return CUDA_SUCCESS;
}

// An object has one reference, which a graph then takes over.
CUresult cuUserObjectCreate(UserObject** object, void* data, void (*destroy)(void*), unsigned count, unsigned flags) {
    if (count != 1 || flags != 1) return CUDA_ERROR_NOT_SUPPORTED;
    *object = new UserObject{data, destroy};
    return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(Graph* graph, UserObject* object, unsigned count, unsigned flags) {
    ENTER();
    if (count != 1 || flags != 1) return CUDA_ERROR_NOT_SUPPORTED;
    graph->objects.emplace_back(object);
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CaptureMode* mode) {
    std::swap(*mode, thread_mode);
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(Stream* handle, CaptureMode mode) {
    ENTER_CONTEXT();
    Stream& stream = resolve(handle);
    if (&stream == &legacy_stream) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (if_open(stream.capture)) return CUDA_ERROR_ILLEGAL_STATE;
    stream.capture = std::make_shared<Capture>(Capture{&stream, mode});
    open_captures.insert(stream.capture.get());
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(Stream* handle, Graph** graph) {
    ENTER_CONTEXT();
    Stream& stream = resolve(handle);
    Capture* capture = if_open(stream.capture);
    if (!capture || capture->origin != &stream) return CUDA_ERROR_ILLEGAL_STATE;
    *graph = capture->status == ACTIVE ? new Graph(std::move(capture->graph)) : nullptr;
    capture->status = NOT_CAPTURING;
    open_captures.erase(capture);
    return *graph ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

CUresult cuGraphInstantiateWithFlags(Graph** executable, const Graph* graph, unsigned long long) {
    ENTER_CONTEXT();
    *executable = new Graph(*graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphUpload(Graph*, Stream*) {
    ENTER_CONTEXT();
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(const Graph* graph, Stream* stream) {
    ENTER_CONTEXT();
    for (const Work& node : graph->nodes) TRY(submit(stream, node));
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(Graph* graph) {
    ENTER();
    delete graph;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(Graph* executable) { return cuGraphDestroy(executable); }

}  // extern "C"
