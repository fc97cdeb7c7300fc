#include "alive.h"

#include <dlfcn.h>
#include <netinet/in.h>

#include <algorithm>
#include <string_view>
#include <unordered_map>

#include "../probe/stack.h"
#include "../probe/uv_internals.h"
#include "engine.h"
#include "pool_jobs.h"

namespace uvscope {
namespace {

uintptr_t Address(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

// Says whose code a handle calls. Looking that up takes a search of all Node's symbols, so the
// answer is kept. An addon that a thread has used stays loaded until the thread ends.
void WriteMaker(const uv_handle_t* handle, Json& json) {
  static thread_local std::unordered_map<void*, Dl_info> known;
  void* callback = internals::CallbackOf(handle);
  if (callback == nullptr) return;
  const auto [entry, isNew] = known.try_emplace(callback);
  Dl_info& info = entry->second;
  if (isNew) dladdr(callback, &info);
  if (info.dli_fname != nullptr && IsAddonFile(info.dli_fname)) json.Add("addon", info.dli_fname);
  if (info.dli_sname != nullptr && std::string_view(info.dli_sname) == Engine::kRunTimers) {
    json.Add("runsNodesTimers", true);
  }
}

// `get` is one of libuv's getsockname and getpeername functions.
template <typename Handle>
void WriteEndpoint(const char* key, int (*get)(const Handle*, sockaddr*, int*),
                   const uv_handle_t* handle, Json& json) {
  sockaddr_storage address{};
  int length = sizeof address;
  auto* any = reinterpret_cast<sockaddr*>(&address);
  if (get(reinterpret_cast<const Handle*>(handle), any, &length) != 0) return;
  char host[INET6_ADDRSTRLEN] = "";
  uv_ip_name(any, host, sizeof host);
  // The port is in the same place in both families.
  const int port = ntohs(reinterpret_cast<sockaddr_in*>(&address)->sin_port);
  json.AddObject(key, [&] { json.Add("host", host).Add("port", port); });
}

template <typename Handle, typename Get>
void WritePath(Get get, uv_handle_t* handle, Json& json) {
  char path[4096];
  size_t length = sizeof path;
  if (get(reinterpret_cast<Handle*>(handle), path, &length) != 0 || length == 0) return;
  json.Add("path", std::string_view(path, length));
}

void WriteDetails(uv_handle_t* handle, Json& json) {
  uv_os_fd_t fd;
  if (uv_fileno(handle, &fd) == 0) json.Add("descriptor", fd);
  switch (handle->type) {
    case UV_TCP:
      WriteEndpoint("local", uv_tcp_getsockname, handle, json);
      return WriteEndpoint("remote", uv_tcp_getpeername, handle, json);
    case UV_UDP: return WriteEndpoint("local", uv_udp_getsockname, handle, json);
    case UV_NAMED_PIPE: return WritePath<uv_pipe_t>(uv_pipe_getsockname, handle, json);
    case UV_FS_EVENT: return WritePath<uv_fs_event_t>(uv_fs_event_getpath, handle, json);
    case UV_FS_POLL: return WritePath<uv_fs_poll_t>(uv_fs_poll_getpath, handle, json);
    case UV_PROCESS: json.Add("pid", reinterpret_cast<uv_process_t*>(handle)->pid); return;
    case UV_SIGNAL: json.Add("signal", reinterpret_cast<uv_signal_t*>(handle)->signum); return;
    default: return;
  }
}

}  // namespace

void WriteAlive(uv_loop_t* loop, std::vector<uintptr_t> poolObjects, bool details, Json& json) {
  std::vector<uv_handle_t*> handles = internals::HandlesOf(loop);

  // A request keeps the loop alive even if its handle does not.
  std::vector<const uv_req_t*> onHandles;
  for (uv_handle_t* handle : handles) internals::AddRequestsOf(handle, onHandles);
  const auto isIdle = [](uv_handle_t* each) { return !uv_is_active(each) || !uv_has_ref(each); };
  handles.erase(std::remove_if(handles.begin(), handles.end(), isIdle), handles.end());

  json.AddList("handles", handles, [&](uv_handle_t* handle) {
    json.Add("type", uv_handle_type_name(handle->type)).Add("owner", Address(handle->data));
    if (!details) return;
    WriteMaker(handle, json);
    WriteDetails(handle, json);
  });
  json.Add("requestCount", internals::ActiveRequests(loop));
  json.AddList("requests", onHandles, [&](const uv_req_t* request) {
    json.Add("type", uv_req_type_name(request->type)).Add("owner", Address(request->data));
  });
  json.AddList("poolJobs", FindPoolJobs(loop, std::move(poolObjects)),
               [&](const PoolJob& job) { json.Add("owner", job.owner); });
}

}  // namespace uvscope
