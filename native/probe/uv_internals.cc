#include "uv_internals.h"

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>

namespace uvscope::internals {

namespace {

template <typename Field>
void Unlink(Field& field) {
  Link* node = reinterpret_cast<Link*>(&field);
  node->prev->next = node->next;
  node->next->prev = node->prev;
  node->next = node->prev = node;
}

template <typename Field>
void Append(Field& list, Field& field) {
  if (IsLinked(field)) return;
  Link* head = reinterpret_cast<Link*>(&list);
  Link* node = reinterpret_cast<Link*>(&field);
  *node = {head, head->prev};
  node->prev->next = node;
  head->prev = node;
}

template <typename Request>
const uv__work* JobOf(const Request& request, const uv_loop_t* loop) {
  return request.loop == loop && request.work_req.loop == loop ? &request.work_req : nullptr;
}

}  // namespace

void* CallbackOf(const uv_handle_t* handle) {
  const auto& any = *reinterpret_cast<const uv_any_handle*>(handle);
  switch (handle->type) {
    case UV_TIMER: return reinterpret_cast<void*>(any.timer.timer_cb);
    case UV_IDLE: return CallbackOf(&any.idle);
    case UV_PREPARE: return CallbackOf(&any.prepare);
    case UV_CHECK: return reinterpret_cast<void*>(any.check.check_cb);
    case UV_ASYNC: return reinterpret_cast<void*>(any.async.async_cb);
    case UV_POLL: return reinterpret_cast<void*>(any.poll.poll_cb);
    default: return nullptr;
  }
}

void AddRequestsOf(uv_handle_t* handle, std::vector<const uv_req_t*>& requests) {
  const auto add = [&](const void* request) {
    if (request != nullptr) requests.push_back(static_cast<const uv_req_t*>(request));
  };
  if (handle->type == UV_UDP) {
    const auto* udp = reinterpret_cast<uv_udp_t*>(handle);
    ForEach<uv_udp_send_t>(udp->write_queue, offsetof(uv_udp_send_t, queue), add);
    ForEach<uv_udp_send_t>(udp->write_completed_queue, offsetof(uv_udp_send_t, queue), add);
  } else if (handle->type == UV_TCP || handle->type == UV_NAMED_PIPE || handle->type == UV_TTY) {
    const auto* stream = reinterpret_cast<uv_stream_t*>(handle);
    add(stream->connect_req);
    add(stream->shutdown_req);
    ForEach<uv_write_t>(stream->write_queue, offsetof(uv_write_t, queue), add);
    ForEach<uv_write_t>(stream->write_completed_queue, offsetof(uv_write_t, queue), add);
  }
}

const uv__work* PoolJobIn(const uv_any_req* request, const uv_loop_t* loop) {
  int type;  // the bytes need not be a uv_req_type at all
  std::memcpy(&type, &request->req.type, sizeof type);
  switch (type) {
    case UV_FS: return JobOf(request->fs, loop);
    case UV_WORK: return JobOf(request->work, loop);
    case UV_GETADDRINFO: return JobOf(request->getaddrinfo, loop);
    case UV_GETNAMEINFO: return JobOf(request->getnameinfo, loop);
    default: return nullptr;
  }
}

DoneJobs::DoneJobs(uv_loop_t* loop) : loop_(loop) {
  uv_mutex_lock(&loop->wq_mutex);
  ForEach<uv__work>(loop->wq, offsetof(uv__work, wq),
                    [&](uv__work* job) { jobs_.insert(reinterpret_cast<uintptr_t>(job)); });
}

unsigned PoolSizeInEnvironment() {
  char text[32];
  size_t length = sizeof text;
  if (uv_os_getenv("UV_THREADPOOL_SIZE", text, &length) != 0) return 4;
  return std::clamp(static_cast<unsigned>(std::atoi(text)), 1u, 1024u);
}

JobFunction ExchangeFunction(uv__work* job, JobFunction function) {
  JobFunction before = __atomic_load_n(&job->work, __ATOMIC_SEQ_CST);
  const bool exchanged = before != nullptr && before != function &&
                         __atomic_compare_exchange_n(&job->work, &before, function, false,
                                                     __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  return exchanged ? before : nullptr;
}

void CallAgain(uv_signal_t* handle) {
  // This is what libuv's signal handler writes.
  const struct {
    uv_signal_t* handle;
    int number;
  } message{handle, handle->signum};
  // The handler's own count may be changed by any thread, so the other one is lowered in its place.
  if (write(handle->loop->signal_pipefd[1], &message, sizeof message) > 0)
    handle->dispatched_signals--;
}

uv_signal_cb StopWaiting(uv_process_t* child) {
  Unlink(child->queue);
  return child->loop->child_watcher.signal_cb;
}

void WaitAgain(uv_process_t* child, uv_signal_cb onChildSignal) {
  uv_loop_t* loop = child->loop;
  Append(loop->process_handles, child->queue);
  // libuv has stopped it if the list was ever empty.
  uv_signal_start(&loop->child_watcher, onChildSignal, SIGCHLD);
  CallAgain(&loop->child_watcher);
}

uv__io_t* SharedWatcher([[maybe_unused]] uv_loop_t* loop) {
#ifdef __linux__
  return &loop->inotify_read_watcher;
#else
  return nullptr;
#endif
}

uv__io_t* WatcherOf(uv_handle_t* handle) {
  switch (handle == nullptr ? UV_UNKNOWN_HANDLE : handle->type) {
    case UV_TCP:
    case UV_NAMED_PIPE: return &reinterpret_cast<uv_stream_t*>(handle)->io_watcher;
    case UV_UDP: return &reinterpret_cast<uv_udp_t*>(handle)->io_watcher;
    case UV_FS_EVENT: return uv_is_active(handle) ? SharedWatcher(handle->loop) : nullptr;
    default: return nullptr;
  }
}

std::vector<pollfd> UnregisteredWatchers(const uv_loop_t* loop) {
  std::vector<pollfd> watchers;
  ForEach<uv__io_t>(
      loop->watcher_queue, offsetof(uv__io_t, watcher_queue), [&](const uv__io_t* watcher) {
        watchers.push_back({watcher->fd, static_cast<short>(WantedEvents(watcher)), 0});
      });
  return watchers;
}

void NoteRegistered(uv__io_t* watcher, unsigned events) {
  Unlink(watcher->watcher_queue);
  watcher->events = events;
}

void Register(uv_loop_t* loop, uv__io_t* watcher) {
  if (watcher->pevents != 0) Append(loop->watcher_queue, watcher->watcher_queue);
}

std::vector<uv_handle_t*> HandlesOf(uv_loop_t* loop) {
  std::vector<uv_handle_t*> handles;
  uv_walk(
      loop,
      [](uv_handle_t* handle, void* all) {
        static_cast<decltype(handles)*>(all)->push_back(handle);
      },
      &handles);
  return handles;
}

int InitLoop(uv_loop_t* loop) {
  loop->backend_fd = -1;
  const int status = uv_loop_init(loop);
  // Releases that close it themselves set it to -1. It is 0 if they failed before opening it.
  if (status != 0 && loop->backend_fd > 0) close(loop->backend_fd);
  return status;
}

}  // namespace uvscope::internals
