#pragma once

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>

namespace uvscope {

// Blocks until all is written, even if the descriptor is not a blocking one. Returns a libuv
// status.
inline int WriteAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd room{fd, POLLOUT, 0};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return -errno;
    }
  }
  return 0;
}

// A number for the file or pipe that `fd` is open on, the same in every process, or -1 if it is
// closed.
inline double FileId(int fd) {
  constexpr uint64_t kExactInDouble = (uint64_t{1} << 53) - 1;
  struct stat info {};
  if (fstat(fd, &info) != 0) return -1;
  const uint64_t mixed = info.st_ino + static_cast<uint64_t>(info.st_dev) * 0x9e3779b97f4a7c15;
  return static_cast<double>(mixed & kExactInDouble);
}

}  // namespace uvscope
