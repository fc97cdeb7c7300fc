#pragma once

#include <optional>

#include "../profile/profiler.h"
#include "link.h"

namespace uvscope {

// The native part of an agent in a watched thread. It lasts as long as the thread.
class Agent {
 public:
  explicit Agent(std::string sender) : link_(std::move(sender)) {}

  Link& link() { return link_; }

  void Profile(Host& host, std::shared_ptr<StallWatch> watch, const Profiler::Options& options,
               Napi::Function onStopped) {
    if (!profiler_) profiler_.emplace(host, std::move(watch), link_, options, onStopped);
  }
  // Null before Profile().
  Profiler* profiler() { return profiler_ ? &*profiler_ : nullptr; }

 private:
  Link link_;
  std::optional<Profiler> profiler_;
};

}  // namespace uvscope
