// On x64 a call pushes its return address. So every call that uv_run makes leaves its site in the
// same slot, under uv_run's frame, and that slot is the run's base.

#include "run_frame.h"

#ifdef UVSCOPE_READS_SLOTS

#include <cpuid.h>
#include <unwind.h>

namespace uvscope {
namespace {

// The first word in [from, to) that points into uv_run, or `to`.
// where() runs this over the whole JavaScript stack and nearly always finds nothing, so it is
// written for the compiler to vectorise.
__attribute__((no_sanitize("address"), always_inline)) inline const uintptr_t* Find(
    const uintptr_t* from, const uintptr_t* to) {
  constexpr ptrdiff_t kBlock = 32;
  const uintptr_t start = RunStart();
  for (; to - from >= kBlock; from += kBlock) {
    uintptr_t hit = 0;
    for (ptrdiff_t i = 0; i < kBlock; i++) hit |= ((from[i] - start) / kRunBytes) - 1;
    if (hit >> 63 != 0) break;
  }
  while (from < to && *from - start >= kRunBytes) from++;
  return from;
}

__attribute__((no_sanitize("address"), target("avx2"))) const uintptr_t* FindWithAvx2(
    const uintptr_t* from, const uintptr_t* to) {
  return Find(from, to);
}

// The processor is asked directly, since `target_clones` needs ifunc, which musl's loader refuses,
// and not every toolchain has the library behind __builtin_cpu_supports.
bool HasAvx2() {
  constexpr unsigned kSavesVectors = 0b110;  // the kernel keeps the SSE and AVX registers
  unsigned eax, ebx, ecx, edx;
  if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || (ecx & bit_OSXSAVE) == 0) return false;
  __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
  return (eax & kSavesVectors) == kSavesVectors &&
         __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & bit_AVX2) != 0;
}

const bool kHasAvx2 = HasAvx2();

}  // namespace

std::optional<RunFrame> RunFrame::Unwind() {
  struct Walk {
    RunFrame frame;
    const uintptr_t* below = nullptr;
    size_t callerCount = 0;
  } walk;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& [frame, below, callerCount] = *static_cast<Walk*>(data);
        // The call frame address is the stack pointer before the call pushed its return address.
        const Return call{reinterpret_cast<const uintptr_t*>(_Unwind_GetCFA(context)) - 1,
                          _Unwind_GetIP(context)};
        if (ReadShared(call.slot) != call.address) return _URC_END_OF_STACK;
        if (frame.base_ != nullptr) {
          frame.callers_[callerCount++] = call;
        } else if (_Unwind_GetRegionStart(context) == RunStart()) {
          frame.base_ = call.slot;
          frame.calleeBytes_ = (call.slot - below) * sizeof *below;
        }
        below = call.slot;
        return callerCount < frame.callers_.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  if (walk.callerCount == 0) return std::nullopt;
  return walk.frame;
}

__attribute__((no_sanitize("address"))) std::optional<RunFrame> RunFrame::Above(const void* here,
                                                                                const uintptr_t* to,
                                                                                size_t bytes) {
  const uintptr_t* from = static_cast<const uintptr_t*>(here) + 1;
  const uintptr_t* slot = kHasAvx2 ? FindWithAvx2(from, to) : Find(from, to);
  if (slot >= to) return std::nullopt;
  const uintptr_t* above = slot + bytes / sizeof *slot;
  return RunFrame(slot, {above, ReadShared(above)});
}

uintptr_t RunFrame::SiteFromAnotherThread(const uintptr_t* base) { return ReadShared(base); }

}  // namespace uvscope

#endif
