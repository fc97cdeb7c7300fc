#pragma once

#include <napi.h>
#include <uv.h>

#include "../owned.h"

namespace uvscope {

class Loop;

// Drives a private loop from the host's. The host sleeps on the private loop's backend descriptor
// and next timeout, and its check phase makes one pass whenever the private loop has work.
class Pump {
 public:
  Pump(Loop& loop, uv_loop_t* host, Napi::Function dispatcher);

  int status() const { return backend_.status(); }
  // Sets the host's wake-up for when the private loop is next due.
  void Arm();

 private:
  int TimeoutMs();
  void Step();

  Loop& loop_;
  Napi::FunctionReference dispatcher_;
  Owned<uv_poll_t> backend_;  // keeps the host alive
  Marker<uv_timer_t> wakeUp_;
  Marker<uv_prepare_t> prepare_;
  Marker<uv_check_t> check_;
  bool first_ = true;
  bool readable_ = false;
};

}  // namespace uvscope
