#include "uv_internals.h"

#include <unistd.h>

#include <cstddef>

namespace uvscope::internals {

namespace {

// Calls `visit` with each structure in a list. `offset` is where their link is.
template <typename Item, typename Field, typename Visit>
void ForEach(const Field& list, size_t offset, Visit visit) {
  for (Link* link = Read(list).next; static_cast<const void*>(link) != &list; link = link->next) {
    visit(reinterpret_cast<Item*>(reinterpret_cast<char*>(link) - offset));
  }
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
    case UV_IDLE: return reinterpret_cast<void*>(any.idle.idle_cb);
    case UV_PREPARE: return reinterpret_cast<void*>(any.prepare.prepare_cb);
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

int InitLoop(uv_loop_t* loop) {
  loop->backend_fd = -1;
  const int status = uv_loop_init(loop);
  // Releases that close it themselves set it to -1. It is 0 if they failed before opening it.
  if (status != 0 && loop->backend_fd > 0) close(loop->backend_fd);
  return status;
}

}  // namespace uvscope::internals
