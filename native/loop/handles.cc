#include "handles.h"

#include "../exports.h"

namespace uvscope {

void Handles::Close(uint32_t id, bool notify) {
  Handle* handle = Find(id);
  if (handle == nullptr) return;
  table_[id] = nullptr;
  if (!notify) handle->id = 0;
  handle->Close(OnClosed);
}

void Handles::CloseAll() {
  for (uint32_t id = 0; id < table_.size(); id++) Close(id, false);
}

void Handles::OnClosed(uv_handle_t* closed) {
  Loop& loop = Loop::Of(closed->loop);
  auto* handle = static_cast<Handle*>(closed->data);
  const int32_t id = handle->id;
  handle->Destroy(loop.handles().slab_);
  loop.NoteWork();
  if (id != 0) loop.DispatchOnce(Phase::kClose, [&loop, id] { loop.Call(~id); });
}

namespace {

bool IsActive(Loop& loop, uint32_t id) {
  Handle* handle = loop.handles().Find(id);
  return handle != nullptr && uv_is_active(handle->base()) != 0;
}

void SetRef(Loop& loop, uint32_t id, bool ref) {
  if (Handle* handle = loop.handles().Find(id)) (ref ? uv_ref : uv_unref)(handle->base());
}

const Exports::Part kExports([](Exports& exports) {
  exports.Add<OnLoop, IsActive>("isActive");
  exports.Add<OnLoop, SetRef>("setRef");
});

}  // namespace
}  // namespace uvscope
