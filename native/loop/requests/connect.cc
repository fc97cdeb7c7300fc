#include <sys/un.h>

#include <string>

#include "../../exports.h"
#include "../../probe/uv_internals.h"

namespace uvscope {
namespace {

struct Connection final : Request {
  uv_pipe_t pipe{};
  uv_connect_t request{};
  Phase phase = Phase::kPoll;

  void Cancel() override {
    if (uv_is_closing(AsHandle(&pipe))) return;
    uv_close(AsHandle(&pipe), [](uv_handle_t* handle) {
      Loop::Of(handle->loop).requests().Remove(*static_cast<Connection*>(handle->data));
    });
  }
};

void OnConnected(uv_connect_t* request, int status) {
  auto* done = static_cast<Connection*>(request->handle->data);
  Loop& loop = Loop::Of(done->pipe.loop);
  loop.DispatchOnce(done->phase, [&loop, id = done->id, status] { loop.Call(id, status); });
  done->Cancel();
}

int Connect(Loop& loop, uint32_t id, std::string path) {
  // libuv would cut the path short and connect to some other socket.
  if (path.size() >= sizeof(sockaddr_un::sun_path)) return UV_ENAMETOOLONG;
  loop.probe().MarkCloses<Loop>();
  Connection& connection = loop.requests().Add<Connection>(id);
  uv_pipe_init(loop.uv(), &connection.pipe, 0);
  connection.pipe.data = &connection;
  uv_pipe_connect(&connection.request, &connection.pipe, path.c_str(), OnConnected);
  // The same callback serves two phases, so look at where libuv has put the request.
  if (internals::IsInPendingQueue(&connection.pipe)) connection.phase = Phase::kPending;
  return 0;
}

const Exports::Part kExports([](Exports& exports) { exports.Add<OnLoop, Connect>("connect"); });

}  // namespace
}  // namespace uvscope
