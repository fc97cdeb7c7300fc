#include "phase_handle.h"

namespace uvscope {
namespace {

using Prepare = PhaseHandle<Phase::kPrepare, UV_PREPARE, uv_prepare_t, uv_prepare_init,
                            uv_prepare_start, uv_prepare_stop>;

const Exports::Part kExports([](Exports& exports) {
  exports.Add<OnLoop, Prepare::Init>("prepareInit");
  exports.Add<OnLoop, Prepare::Start>("prepareStart");
  exports.Add<OnLoop, Prepare::Stop>("prepareStop");
});

}  // namespace
}  // namespace uvscope
