#include "orders.h"

#include <algorithm>

#include "loop.h"

namespace uvscope {

void Orders::CarryOutAll() {
  const auto* order = reinterpret_cast<const Order*>(&head_ + 1);
  const Order* end = order + std::min<size_t>(static_cast<int32_t>(head_.count), capacity_);
  head_.count = 0;
  for (Timers& timers = loop_.timers(); order != end; order++) {
    const auto id = static_cast<uint32_t>(order->id);
    switch (static_cast<Verb>(static_cast<int32_t>(order->verb))) {
      case Verb::kTimerInit: timers.Init(id); break;
      case Verb::kTimerStart: timers.Start(id, order->timeoutMs, order->repeatMs); break;
      case Verb::kTimerStop: timers.Stop(id); break;
      case Verb::kClose: loop_.handles().Close(id, true); break;
      case Verb::kCloseQuietly: loop_.handles().Close(id, false); break;
    }
  }
}

}  // namespace uvscope
