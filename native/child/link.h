#pragma once

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <uv.h>

#include <mutex>
#include <optional>
#include <string>

#include "../layout.h"
#include "descriptors.h"

namespace uvscope {

// An agent's end of the channel to uvscope. It is a blocking socket that the loop knows nothing of,
// so it wakes nothing, and what is sent survives a crash. Any thread may use it.
class Link {
 public:
  // `sender` is the JSON members that name this agent, which open every message.
  explicit Link(std::string sender) : sender_(std::move(sender)) {}
  ~Link() {
    if (fd_ >= 0) close(fd_);
  }

  // Returns a libuv status.
  int Connect(const std::string& path) {
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    if (path.size() >= sizeof address.sun_path) return UV_ENAMETOOLONG;
    path.copy(address.sun_path, path.size());
#ifdef SOCK_CLOEXEC
    fd_ = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
#else
    fd_ = socket(AF_UNIX, SOCK_STREAM, 0);
    fcntl(fd_, F_SETFD, FD_CLOEXEC);
#endif
    if (fd_ < 0) return -errno;
    while (connect(fd_, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
      if (errno != EINTR) return -errno;
    }
    return 0;
  }

  // Sends a JSON object that has at least one member, as one line. If uvscope has gone, the message
  // is dropped: the program must not be troubled by that.
  void Send(std::string object) {
    object.insert(1, sender_ + ',').push_back('\n');
    const std::lock_guard lock(sending_);
    WriteAll(fd_, object);
  }

  // Blocks until uvscope gives an order. There is none if it has gone.
  std::optional<AgentOrder> AwaitOrder() {
    AgentOrder order;
    ssize_t length;
    while ((length = read(fd_, &order, sizeof order)) < 0 && errno == EINTR) continue;
    return length > 0 ? std::optional(order) : std::nullopt;
  }

  // Ends a wait for an order, and every later one.
  void StopListening() { shutdown(fd_, SHUT_RD); }

  int descriptor() const { return fd_; }

 private:
  const std::string sender_;
  int fd_ = -1;
  std::mutex sending_;
};

}  // namespace uvscope
