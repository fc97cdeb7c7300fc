#include "pool_jobs.h"

#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include <algorithm>

#include "../probe/uv_internals.h"

namespace uvscope {
namespace {

// No request has been seen to begin more than 472 bytes into its object.
constexpr size_t kFarthestRequest = 640;

// Copies memory that may not all be mapped, by passing it through a pipe: the kernel then refuses
// what would otherwise be a crash. Nothing says how large one of Node's objects is.
class SafeReader {
 public:
  SafeReader() : open_(uv_pipe(ends_, UV_NONBLOCK_PIPE, UV_NONBLOCK_PIPE) == 0) {}
  ~SafeReader() {
    if (!open_) return;
    for (const int fd : ends_) close(fd);
  }

  // Returns how many bytes it could copy.
  size_t Read(uintptr_t from, char* to, size_t length) const {
    constexpr size_t kSmallestPage = 4096;
    size_t done = 0;
    while (open_ && done < length) {
      const size_t part = std::min(length - done, kSmallestPage - (from + done) % kSmallestPage);
      if (WriteUnchecked(from + done, part) < 0 || read(ends_[0], to + done, part) < 0) break;
      done += part;
    }
    return done;
  }

 private:
  ssize_t WriteUnchecked(uintptr_t from, size_t length) const {
#ifdef __linux__
    // A sanitizer would object to `write` of more than one object.
    return syscall(SYS_write, ends_[1], from, length);
#else
    return write(ends_[1], reinterpret_cast<const void*>(from), length);
#endif
  }

  uv_file ends_[2];
  const bool open_;
};

}  // namespace

std::vector<PoolJob> FindPoolJobs(uv_loop_t* loop, std::vector<uintptr_t> objects) {
  std::vector<PoolJob> found;
  if (objects.empty() || internals::ActiveRequests(loop) == 0) return found;
  std::sort(objects.begin(), objects.end());
  const SafeReader reader;
  // While this is held, no job can go from being run to being done.
  const internals::DoneJobs done(loop);
  for (size_t i = 0; i < objects.size(); i++) {
    alignas(uv_any_req) char copy[kFarthestRequest + sizeof(uv_any_req)] = {};
    const size_t room = i + 1 < objects.size() ? objects[i + 1] - objects[i] : sizeof copy;
    const size_t length = reader.Read(objects[i], copy, std::min(room, sizeof copy));
    for (size_t at = 0; at < std::min(length, kFarthestRequest); at += alignof(uv_any_req)) {
      const uv__work* job = internals::PoolJobIn(reinterpret_cast<uv_any_req*>(copy + at), loop);
      if (job == nullptr) continue;
      const uintptr_t address = objects[i] + (reinterpret_cast<const char*>(job) - copy);
      if (internals::IsQueuedOrRunning(job) || done.Has(address)) {
        found.push_back({objects[i], reinterpret_cast<uv__work*>(address)});
      }
      break;
    }
  }
  return found;
}

}  // namespace uvscope
