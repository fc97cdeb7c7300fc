#pragma once

// Finds calls of uv_run on the stack. Each phase is called from its own place in uv_run, so the
// address that the current call returns to, its site, names the phase. There are two ways to it:
//
//   run_frame_x64.cc    A call pushes its return address, into a fixed slot under uv_run's frame.
//   run_frame_arm64.cc  Each callee saves it at an offset of its own, in a chain of frame records.
//
// `here` is always the asking function's frame address, on the same stack as the run.

#include <uv.h>

#include <array>
#include <optional>

#include "../shared_word.h"
#include "stack.h"

namespace uvscope {

inline uintptr_t RunStart() { return reinterpret_cast<uintptr_t>(&uv_run); }
constexpr uintptr_t kRunBytes = 8192;  // more than uv_run has, with every phase inlined

// One call of uv_run.
class RunFrame {
 public:
  // The innermost call. Only native frames can be unwound, so this works from a libuv callback.
  static std::optional<RunFrame> Unwind();
  // The next thing that looks like a call, with its base above `here` and below `to`. `here` may be
  // the base of the last one found. Frames have gaps that hold old data, so it may have returned.
  // `bytes` is that of any other call, and that much of the stack must lie above `to`.
  static std::optional<RunFrame> Above(const void* here, const uintptr_t* to, size_t bytes);

  // The outermost frame that can be reached from `here`. It is the same from everywhere on a stack,
  // except under a frame that hides its callers, where no run above that frame can be found.
  static const void* Outermost(const void* here, const Stack& stack);

  // The site of the run at `base`, for another thread to ask. It is 0 if that cannot be done.
  static uintptr_t SiteFromAnotherThread(const uintptr_t* base);

  // Whether uv_run has yet to return.
  bool IsLive(const void* here) const;
  // Where in uv_run its current call returns to.
  uintptr_t Site(const void* here) const;

  // A word that stays in its place while the call lasts. An inner call's is lower.
  const uintptr_t* base() const { return base_; }
  // How far it is from the base to the call's own return address.
  size_t bytes() const { return (callers_[0].slot - base_) * sizeof *base_; }
  // How much of the stack under the base is known to be the frame of uv_run's callee.
  size_t calleeBytes() const { return calleeBytes_; }

  // Whether Node made this call, to run the thread's loop. Slow.
  bool IsCalledByNode() const { return IsInSpinEventLoop(callers_[0].address); }
  // Whether some other addon made this call.
  bool IsCalledByAddon() const { return IsInOtherAddon(callers_[0].address); }
  // The answer to that, for a holder that wants to keep it.
  bool nested = false;

 private:
  struct Return {
    const uintptr_t* slot;
    uintptr_t address;
  };

  RunFrame() = default;
  RunFrame(const uintptr_t* base, Return caller) : base_(base), callers_{caller} {}

  const uintptr_t* base_ = nullptr;
  size_t calleeBytes_ = 0;
  // The return addresses above uv_run, innermost first. Those not known have no slot.
  std::array<Return, 4> callers_{};
};

#if defined(UVSCOPE_READS_SLOTS)

// Every marker uses these, so they are inline.

inline const void* RunFrame::Outermost(const void*, const Stack& stack) { return stack.top; }

inline uintptr_t RunFrame::Site(const void*) const { return ReadShared(base_); }

// The next call from any of the frames above uv_run overwrites one of their return addresses.
inline bool RunFrame::IsLive(const void* here) const {
  if (base_ <= here) return false;
  for (const Return& caller : callers_) {
    if (caller.slot == nullptr) break;
    if (ReadShared(caller.slot) != caller.address) return false;
  }
  return true;
}

#elif !defined(UVSCOPE_READS_RECORDS)

inline std::optional<RunFrame> RunFrame::Unwind() { return std::nullopt; }
inline std::optional<RunFrame> RunFrame::Above(const void*, const uintptr_t*, size_t) {
  return std::nullopt;
}
inline const void* RunFrame::Outermost(const void*, const Stack&) { return nullptr; }
inline uintptr_t RunFrame::SiteFromAnotherThread(const uintptr_t*) { return 0; }
inline bool RunFrame::IsLive(const void*) const { return false; }
inline uintptr_t RunFrame::Site(const void*) const { return 0; }

#endif

}  // namespace uvscope
