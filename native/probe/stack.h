#pragma once

// Everything that uvscope assumes about the native stack. A call made by uv_run leaves its return
// address in a fixed slot under uv_run's frame, and that address differs from phase to phase.
// Off the targets that the tests cover, nothing here finds anything.

#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace uvscope {

// Reads a word of any frame, even another thread's. The sanitizer is off because frames have
// guarded gaps.
__attribute__((no_sanitize("address"))) inline uintptr_t ReadStack(const uintptr_t* word) {
  return __atomic_load_n(word, __ATOMIC_RELAXED);
}

inline bool IsAddonFile(std::string_view path) {
  constexpr std::string_view kSuffix = ".node";
  return path.size() > kSuffix.size() && path.substr(path.size() - kSuffix.size()) == kSuffix;
}

// Slow.
inline bool IsInAddon(const void* code) {
  Dl_info info{};
  return dladdr(code, &info) == 0 || info.dli_fname == nullptr || IsAddonFile(info.dli_fname);
}

// One call of uv_run on this thread's stack.
class RunFrame {
 public:
  // The innermost call. Only native frames can be unwound, so this works from a libuv callback.
  static std::optional<RunFrame> Unwind();
  // The call whose slot is `slot`, in a uv_run whose frame has `bytes`.
  RunFrame(const uintptr_t* slot, size_t bytes);

  // Whether uv_run has yet to return, asked from the frame at `here`.
  bool IsLive(const void* here) const {
    if (slot_ <= here) return false;
    for (size_t i = 0; i < callerCount_; i++) {
      if (ReadStack(callers_[i].slot) != callers_[i].address) return false;
    }
    return true;
  }
  // Where in uv_run its current call returns to.
  uintptr_t site() const { return ReadStack(slot_); }
  const uintptr_t* slot() const { return slot_; }
  size_t bytes() const { return (callers_[0].slot - slot_) * sizeof *slot_; }
  size_t calleeBytes() const { return calleeBytes_; }

  // Whether Node made this call, to run the thread's loop. Slow.
  bool IsCalledByNode() const;
  // Whether some other addon made this call.
  bool IsCalledByAddon() const;
  // The answer to that, for a holder that wants to keep it.
  bool nested = false;

 private:
  struct Return {
    const uintptr_t* slot;
    uintptr_t address;
  };

  RunFrame() = default;

  const uintptr_t* slot_ = nullptr;
  size_t calleeBytes_ = 0;
  // The return addresses above uv_run. The next call from any of those frames overwrites one.
  std::array<Return, 4> callers_{};
  size_t callerCount_ = 0;
};

// This thread's stack. It is empty if it cannot be found.
struct Stack {
  static Stack OfThisThread();
  bool Holds(const void* address) const { return bottom <= address && address < top; }

  const uintptr_t* bottom = nullptr;
  const uintptr_t* top = nullptr;
};

// The first word in [from, to) that points into uv_run, or `to`.
const uintptr_t* FindRunAddress(const uintptr_t* from, const uintptr_t* to);

}  // namespace uvscope
