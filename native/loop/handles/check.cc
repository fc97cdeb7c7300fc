#include "phase_handle.h"

namespace uvscope {
namespace {

using Check =
    PhaseHandle<Phase::kCheck, UV_CHECK, uv_check_t, uv_check_init, uv_check_start, uv_check_stop>;

// Calls JavaScript for as long as it returns true, so that ticks can run between immediates.
void StartRepeating(Loop& loop, uint32_t id) {
  Check::StartWith(loop, id, [](uv_check_t* uv) {
    Loop& own = Loop::Of(uv->loop);
    napi_value more = nullptr;
    do {
      more = own.Dispatch(Phase::kCheck, Check::Of(uv));
    } while (more != nullptr && own.caller().IsTrue(more));
  });
}

const Exports::Part kExports([](Exports& exports) {
  exports.Add<OnLoop, Check::Init>("checkInit");
  exports.Add<OnLoop, Check::Start>("checkStart");
  exports.Add<OnLoop, StartRepeating>("checkStartRepeating");
  exports.Add<OnLoop, Check::Stop>("checkStop");
});

}  // namespace
}  // namespace uvscope
