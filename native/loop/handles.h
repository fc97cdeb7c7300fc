#pragma once

#include <uv.h>

#include <cstdint>
#include <new>
#include <vector>

#include "slab.h"

namespace uvscope {

// A handle of a private loop. Each kind is a file in handles/, and derives from HandleOf.
class Handle {
 public:
  virtual uv_handle_t* base() = 0;
  // Calls uv_close, and lets go of whatever else the kind holds.
  virtual void Close(uv_close_cb onClosed) { uv_close(base(), onClosed); }
  virtual void Destroy(Slab& slab) = 0;

  // JavaScript's number for it. It is 0 once it is closing with nobody to be told.
  int32_t id = 0;

 protected:
  ~Handle() = default;
};

template <typename Kind, typename Uv>
class HandleOf : public Handle {
 public:
  static Kind& Of(Uv* uv) { return *static_cast<Kind*>(static_cast<Handle*>(uv->data)); }

  static Kind* Make(Slab& slab) {
    return FitsSlab() ? new (slab.Allocate()) Kind : new (::operator new(sizeof(Kind))) Kind;
  }
  void Destroy(Slab& slab) final {
    auto* self = static_cast<Kind*>(this);
    self->~Kind();
    FitsSlab() ? slab.Free(self) : ::operator delete(self);
  }
  uv_handle_t* base() final { return reinterpret_cast<uv_handle_t*>(&uv); }

  Uv uv;

 private:
  static constexpr bool FitsSlab() { return sizeof(Kind) <= Slab::kBytes; }
};

// The numbered handles of one private loop. A number that is not an open handle of the right kind
// is ignored; lib/ checks state first and throws the errors.
class Handles {
 public:
  // `init` calls the kind's uv_*_init, and returns its status. So does this.
  template <typename Kind, typename Init>
  int Open(uint32_t id, Init init) {
    if (id == 0 || Find(id) != nullptr) return UV_EINVAL;
    Kind* handle = Kind::Make(slab_);
    if (const int status = init(*handle)) {
      handle->Destroy(slab_);
      return status;
    }
    handle->id = static_cast<int32_t>(id);
    handle->uv.data = static_cast<Handle*>(handle);
    while (id >= table_.size()) table_.push_back(nullptr);
    table_[id] = handle;
    return 0;
  }

  Handle* Find(uint32_t id) const { return id < table_.size() ? table_[id] : nullptr; }
  template <typename Kind>
  Kind* Find(uint32_t id) const {
    Handle* handle = Find(id);
    return handle != nullptr && handle->base()->type == Kind::kType ? static_cast<Kind*>(handle)
                                                                    : nullptr;
  }

  // Without `notify`, the dispatcher is not told when the handle has closed.
  void Close(uint32_t id, bool notify);
  void CloseAll();

 private:
  static void OnClosed(uv_handle_t* closed);

  Slab slab_;
  std::vector<Handle*> table_;  // without the closing ones, which their close callback frees
};

}  // namespace uvscope
