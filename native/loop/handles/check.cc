#include "phase_handle.h"

namespace uvscope {
namespace {

using Check =
    PhaseHandle<Phase::kCheck, UV_CHECK, uv_check_t, uv_check_init, uv_check_start, uv_check_stop>;

// For the handle that runs the immediates.
void StartRepeating(Loop& loop, uint32_t id) {
  Check::StartWith(loop, id, [](uv_check_t* uv) {
    while (Loop::Of(uv->loop).DispatchOneOfMany(Phase::kCheck, Check::Of(uv)) == true) continue;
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
