#include "requests.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "../probe/uv_internals.h"
#include "loop.h"

namespace uvscope {

struct Requests::Read {
  static constexpr size_t kMaxBytes = INT32_MAX;  // as in fs.readFile
  static constexpr size_t kChunkBytes = 1 << 22;  // between looks at `cancelled`

  uv_work_t work{};
  int32_t id = 0;
  std::string path;
  std::atomic<bool> cancelled{false};
  Caller::Memory data{nullptr, std::free};
  size_t size = 0;
  int status = 0;

  // A running job cannot be cancelled, so it must never block for ever: a FIFO is opened without
  // waiting for a writer, and then refused.
  void Work() {
    const int fd = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    status = fd < 0 ? -errno : ReadAll(fd);
    if (fd >= 0) close(fd);
  }

  int ReadAll(int fd) {
    struct stat info {};
    if (fstat(fd, &info) != 0) return -errno;
    if (!S_ISREG(info.st_mode)) return S_ISDIR(info.st_mode) ? UV_EISDIR : UV_EFTYPE;
    // The size is only a hint: files grow, and those in /proc claim to be empty.
    for (size_t capacity = 0, expected = info.st_size; !cancelled;) {
      if (std::max(size, expected) > kMaxBytes) return UV_EFBIG;
      if (size == capacity) {
        capacity = std::max(expected + 4096, capacity * 2);
        char* grown = static_cast<char*>(std::realloc(data.get(), capacity));
        if (grown == nullptr) return UV_ENOMEM;
        static_cast<void>(data.release());
        data.reset(grown);
      }
      const ssize_t count = read(fd, data.get() + size, std::min(capacity - size, kChunkBytes));
      if (count == 0) return 0;
      if (count < 0 && errno != EINTR) return -errno;
      if (count > 0) size += count;
    }
    return UV_ECANCELED;
  }
};

int Requests::ReadFile(uint32_t id, std::string path) {
  Read* read = *reads_.insert(new Read()).first;
  read->work.data = read;
  read->id = static_cast<int32_t>(id);
  read->path = std::move(path);
  return uv_queue_work(
      loop_.uv(), &read->work, [](uv_work_t* work) { static_cast<Read*>(work->data)->Work(); },
      [](uv_work_t* work, int) {
        const std::shared_ptr<Read> done(static_cast<Read*>(work->data));
        Loop& loop = Loop::Of(work->loop);
        loop.requests().reads_.erase(done.get());
        loop.DispatchOnce(Phase::kPoll, [&loop, done] {
          const Caller::Bytes bytes{&done->data, done->status == 0 ? done->size : 0};
          loop.Call(done->id, done->status, bytes);
        });
      });
}

struct Requests::Connection {
  uv_pipe_t pipe{};
  uv_connect_t request{};
  int32_t id = 0;
  Phase phase = Phase::kPoll;

  void Close() {
    if (uv_is_closing(AsHandle(&pipe))) return;
    uv_close(AsHandle(&pipe), [](uv_handle_t* handle) {
      const std::unique_ptr<Connection> closed(static_cast<Connection*>(handle->data));
      Loop::Of(handle->loop).requests().connections_.erase(closed.get());
    });
  }
};

int Requests::Connect(uint32_t id, std::string path) {
  // libuv would cut the path short and connect to some other socket.
  if (path.size() >= sizeof(sockaddr_un::sun_path)) return UV_ENAMETOOLONG;
  Connection* connection = *connections_.insert(new Connection()).first;
  connection->id = static_cast<int32_t>(id);
  uv_pipe_init(loop_.uv(), &connection->pipe, 0);
  connection->pipe.data = connection;
  uv_pipe_connect(
      &connection->request, &connection->pipe, path.c_str(), [](uv_connect_t* request, int status) {
        auto* done = static_cast<Connection*>(request->handle->data);
        Loop& loop = Loop::Of(done->pipe.loop);
        loop.DispatchOnce(done->phase, [&loop, id = done->id, status] { loop.Call(id, status); });
        done->Close();
      });
  // The same callback serves two phases, so look at where libuv has put the request.
  if (internals::IsInPendingQueue(&connection->pipe)) connection->phase = Phase::kPending;
  return 0;
}

void Requests::CancelAll() {
  for (Read* read : reads_) {
    read->cancelled = true;
    uv_cancel(reinterpret_cast<uv_req_t*>(&read->work));
  }
  for (Connection* connection : connections_) connection->Close();
}

}  // namespace uvscope
