#include <csignal>
#include <mutex>
#include <optional>

#include "../../exports.h"

namespace uvscope {
namespace {

using Action = struct sigaction;

// When the last handle for a signal stops, libuv gives the signal its default action, whatever it
// had before. Node ignores SIGPIPE, and restores the terminal on SIGINT, so that is put back.
// Actions belong to the process, and workers have loops too.
std::mutex actionsMutex;
std::optional<Action> displaced[NSIG];

Action ActionOf(int number) {
  Action action{};
  sigaction(number, nullptr, &action);
  return action;
}

struct Signal final : HandleOf<Signal, uv_signal_t> {
  static constexpr uv_handle_type kType = UV_SIGNAL;

  int Start(int number) {
    if (uv.signum == number) return 0;
    Stop();
    const std::lock_guard lock(actionsMutex);
    const Action before = ActionOf(number);
    const int status = uv_signal_start(&uv, OnSignal, number);
    if (ActionOf(number).sa_handler != before.sa_handler) displaced[number] = before;
    return status;
  }

  void Stop() {
    const int number = uv.signum;
    if (number == 0) return;
    const std::lock_guard lock(actionsMutex);
    uv_signal_stop(&uv);
    if (!displaced[number] || ActionOf(number).sa_handler != SIG_DFL) return;
    sigaction(number, &*displaced[number], nullptr);
    displaced[number].reset();
  }

  void Close(uv_close_cb onClosed) override {
    Stop();
    uv_close(base(), onClosed);
  }

  static void OnSignal(uv_signal_t* uv, int) {
    Loop& loop = Loop::Of(uv->loop);
    loop.DispatchOnce(Phase::kPoll, [&loop, id = Of(uv).id] { loop.Call(id); });
  }
};

int Init(Loop& loop, uint32_t id) {
  return loop.handles().Open<Signal>(
      id, [&](Signal& signal) { return uv_signal_init(loop.uv(), &signal.uv); });
}

int Start(Loop& loop, uint32_t id, uint32_t number) {
  Signal* signal = loop.handles().Find<Signal>(id);
  return signal == nullptr || number == 0 || number >= NSIG
             ? UV_EINVAL
             : signal->Start(static_cast<int>(number));
}

void Stop(Loop& loop, uint32_t id) {
  if (Signal* signal = loop.handles().Find<Signal>(id)) signal->Stop();
}

const Exports::Part kExports([](Exports& exports) {
  exports.Add<OnLoop, Init>("signalInit");
  exports.Add<OnLoop, Start>("signalStart");
  exports.Add<OnLoop, Stop>("signalStop");
});

}  // namespace
}  // namespace uvscope
