#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "../../exports.h"

namespace uvscope {
namespace {

struct Read final : Request {
  static constexpr size_t kMaxBytes = INT32_MAX;  // as in fs.readFile
  static constexpr size_t kChunkBytes = 1 << 22;  // between looks at `cancelled`

  uv_work_t work{};
  std::string path;
  std::atomic<bool> cancelled{false};
  Caller::Memory data{nullptr, std::free};
  size_t size = 0;
  int status = 0;

  void Cancel() override {
    cancelled = true;
    uv_cancel(reinterpret_cast<uv_req_t*>(&work));
  }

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

void OnRead(uv_work_t* work, int) {
  Loop& loop = Loop::Of(work->loop);
  const std::shared_ptr<Read> done = loop.requests().Remove(*static_cast<Read*>(work->data));
  loop.DispatchOnce(Phase::kPoll, [&loop, done] {
    const Caller::Bytes bytes{&done->data, done->status == 0 ? done->size : 0};
    loop.Call(done->id, done->status, bytes);
  });
}

int ReadFile(Loop& loop, uint32_t id, std::string path) {
  Read& read = loop.requests().Add<Read>(id);
  read.work.data = &read;
  read.path = std::move(path);
  return uv_queue_work(
      loop.uv(), &read.work, [](uv_work_t* work) { static_cast<Read*>(work->data)->Work(); },
      OnRead);
}

const Exports::Part kExports([](Exports& exports) { exports.Add<OnLoop, ReadFile>("readFile"); });

}  // namespace
}  // namespace uvscope
