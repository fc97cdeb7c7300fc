#pragma once

#include <napi.h>

#include <utility>

#include "../cells.h"
#include "../layout.h"

namespace uvscope {

class Loop;

// The commonest verbs, which lib/loop/orders.ts queues in shared memory to save a call for each.
// They are carried out in order before libuv or any getter next looks at the loop.
//
// The loops of one copy of the library share the memory, and it holds one loop's orders at a time.
class Orders {
 public:
  // `cells` must hold at least the head.
  Orders(Loop& loop, Napi::Float64Array cells)
      : loop_(loop),
        cells_(Napi::Persistent(cells)),
        head_(*CellsAs<OrdersHead>(cells)),
        capacity_((cells.ByteLength() - sizeof head_) / sizeof(Order)) {}
  // The loop's number may soon be another's.
  ~Orders() {
    if (head_.loop == id_) head_.count = 0;
  }

  void set_id(int id) { id_ = id; }

  void CarryOut() {
    if (head_.count != 0 && head_.loop == id_) CarryOutAll();
  }

  // Tells JavaScript whose callbacks are running, and so whose orders can wait. These nest.
  double BeginRun() { return std::exchange(head_.running, id_); }
  void EndRun(double outer) { head_.running = outer; }
  // Says what the dispatcher is about to be called about, which is cheaper than an argument.
  template <typename Subject>
  void SetSubject(Subject subject) {
    head_.subject = static_cast<int32_t>(subject);
  }

 private:
  void CarryOutAll();

  Loop& loop_;
  const Napi::Reference<Napi::Float64Array> cells_;
  OrdersHead& head_;
  const size_t capacity_;
  double id_ = -1;
};

}  // namespace uvscope
