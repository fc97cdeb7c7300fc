#include "../../exports.h"

namespace uvscope {
namespace {

struct Async final : HandleOf<Async, uv_async_t> {
  static constexpr uv_handle_type kType = UV_ASYNC;
};

void OnSent(uv_async_t* uv) {
  Loop& loop = Loop::Of(uv->loop);
  // The send would be lost, so it is made again for the next run.
  if (loop.cutOff()) uv_async_send(uv);
  loop.Dispatch(Phase::kPoll, Async::Of(uv));
}

int Init(Loop& loop, uint32_t id) {
  return loop.handles().Open<Async>(
      id, [&](Async& async) { return uv_async_init(loop.uv(), &async.uv, OnSent); });
}

void Send(Loop& loop, uint32_t id) {
  if (Async* async = loop.handles().Find<Async>(id)) uv_async_send(&async->uv);
}

const Exports::Part kExports([](Exports& exports) {
  exports.Add<OnLoop, Init>("asyncInit");
  exports.Add<OnLoop, Send>("asyncSend");
});

}  // namespace
}  // namespace uvscope
