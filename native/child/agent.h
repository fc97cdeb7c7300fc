#pragma once

#include <optional>

#include "../host/attachment.h"
#include "../profile/profiler.h"
#include "link.h"

namespace uvscope {

// The native part of an agent in a watched thread. It lasts as long as the thread.
class Agent {
 public:
  explicit Agent(std::string sender) : link_(std::move(sender)) {}

  Link& link() { return link_; }

  // The profiler has an attachment of its own, so that no copy of the library can detach it.
  void Profile(Host& host, const Profiler::Options& options, Napi::Function onStopped) {
    if (profiler_ || !host.IsAttached()) return;
    attachment_.emplace(host, false, false);
    profiler_.emplace(host, link_, options, onStopped);
  }
  void OnExit() {
    if (profiler_) profiler_->OnExit();
  }

 private:
  Link link_;
  std::optional<Attachment> attachment_;
  std::optional<Profiler> profiler_;
};

}  // namespace uvscope
