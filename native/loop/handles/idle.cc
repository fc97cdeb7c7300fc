#include "phase_handle.h"

namespace uvscope {
namespace {

using Idle =
    PhaseHandle<Phase::kIdle, UV_IDLE, uv_idle_t, uv_idle_init, uv_idle_start, uv_idle_stop>;

const Exports::Part kExports([](Exports& exports) {
  exports.Add<OnLoop, Idle::Init>("idleInit");
  exports.Add<OnLoop, Idle::Start>("idleStart");
  exports.Add<OnLoop, Idle::Stop>("idleStop");
});

}  // namespace
}  // namespace uvscope
