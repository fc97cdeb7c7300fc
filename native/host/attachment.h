#pragma once

#include <napi.h>

#include "../probe/sinks.h"
#include "host.h"

namespace uvscope {

// One copy of the library's use of the host, with its own listeners and sinks. The probe is on the
// loop while any attachment exists.
class Attachment {
 public:
  // `beforeLoop` says that Node has not yet started the loop.
  Attachment(Host& host, bool beforeLoop, bool markersOnly) : host_(host), sinks_(host.probe()) {
    host_.Attach(beforeLoop, markersOnly);
  }
  ~Attachment() {
    host_.StopListening(listener_);
    host_.Detach();
  }

  // Has `announce` called at the entry to each phase whose bit is set in `mask`, in place of any
  // earlier function. With `drains`, ticks and promise jobs run after it.
  void Listen(uint32_t mask, bool drains, Napi::Function announce) {
    if (mask == 0) return host_.StopListening(std::exchange(listener_, 0));
    listener_ = host_.Listen(listener_, {mask, drains, Napi::Persistent(announce)});
  }

  Sinks& sinks() { return sinks_; }

 private:
  Host& host_;
  Sinks sinks_;
  uint64_t listener_ = 0;
};

}  // namespace uvscope
