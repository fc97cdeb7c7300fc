#pragma once

#include "../../exports.h"

namespace uvscope {

// A kind of handle that libuv calls once in each pass: idle, prepare or check. They differ only in
// their phase and in libuv's names.
template <Phase kPhase, uv_handle_type kUvType, typename Uv, auto UvInit, auto UvStart, auto UvStop>
struct PhaseHandle final : HandleOf<PhaseHandle<kPhase, kUvType, Uv, UvInit, UvStart, UvStop>, Uv> {
  static constexpr uv_handle_type kType = kUvType;

  static int Init(Loop& loop, uint32_t id) {
    if (kPhase == Phase::kCheck) loop.probe().MarkCloses<Loop>();  // before it, and so behind it
    return loop.handles().Open<PhaseHandle>(
        id, [&](PhaseHandle& handle) { return UvInit(loop.uv(), &handle.uv); });
  }
  static void Start(Loop& loop, uint32_t id) { StartWith(loop, id, OnEvent); }
  static void Stop(Loop& loop, uint32_t id) {
    if (auto* handle = loop.handles().Find<PhaseHandle>(id)) UvStop(&handle->uv);
  }

  static void StartWith(Loop& loop, uint32_t id, void (*callback)(Uv*)) {
    if (auto* handle = loop.handles().Find<PhaseHandle>(id)) UvStart(&handle->uv, callback);
  }
  static void OnEvent(Uv* uv) { Loop::Of(uv->loop).Dispatch(kPhase, PhaseHandle::Of(uv)); }
};

}  // namespace uvscope
