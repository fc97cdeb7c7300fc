#include "stack.h"

#include <uv.h>

#if defined(__linux__) && defined(__x86_64__)
#define UVSCOPE_READS_STACK
#include <cpuid.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#endif

namespace uvscope {

RunFrame::RunFrame(const uintptr_t* slot, size_t bytes) : slot_(slot), callerCount_(1) {
  const uintptr_t* above = slot + bytes / sizeof *slot;
  callers_[0] = {above, ReadStack(above)};
}

#ifdef UVSCOPE_READS_STACK

namespace {

const auto kRunStart = reinterpret_cast<uintptr_t>(&uv_run);
constexpr uintptr_t kRunBytes = 8192;  // more than uv_run has, with every phase inlined

// The loaded file that holds `address`, as its base address and name.
std::pair<uintptr_t, std::string_view> FileOf(uintptr_t address) {
  struct Search {
    uintptr_t address;
    std::pair<uintptr_t, std::string_view> found;
  } search{address, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* file, size_t, void* data) {
        auto& wanted = *static_cast<Search*>(data);
        for (int i = 0; i < file->dlpi_phnum; i++) {
          const auto& segment = file->dlpi_phdr[i];
          if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
              wanted.address - file->dlpi_addr - segment.p_vaddr < segment.p_memsz) {
            wanted.found = {file->dlpi_addr, file->dlpi_name};
            return 1;
          }
        }
        return 0;
      },
      &search);
  return search.found;
}

// where() runs this over the whole JavaScript stack and nearly always finds nothing, so it is
// written for the compiler to vectorise.
__attribute__((no_sanitize("address"), always_inline)) inline const uintptr_t* Find(
    const uintptr_t* from, const uintptr_t* to) {
  constexpr ptrdiff_t kBlock = 32;
  const uintptr_t start = kRunStart;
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

// How far this thread's stack can grow, given the size that pthread_getattr_np reports. For the
// main thread, musl reports only the part that has been used so far.
size_t FullStackBytes(size_t reportedBytes) {
#ifndef __GLIBC__
  constexpr rlim_t kReservedBytes = 128 << 20;  // Linux maps nothing else this near the top
  rlimit limit{};
  if (syscall(SYS_gettid) == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0) {
    return std::max<size_t>(reportedBytes, std::min(limit.rlim_cur, kReservedBytes));
  }
#endif
  return reportedBytes;
}

}  // namespace

std::optional<RunFrame> RunFrame::Unwind() {
  struct Walk {
    RunFrame frame;
    const uintptr_t* below = nullptr;
  } walk;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& [frame, below] = *static_cast<Walk*>(data);
        // The call frame address is the stack pointer before the call pushed its return address.
        const Return call{reinterpret_cast<const uintptr_t*>(_Unwind_GetCFA(context)) - 1,
                          _Unwind_GetIP(context)};
        if (ReadStack(call.slot) != call.address) return _URC_END_OF_STACK;
        if (frame.slot_ != nullptr) {
          frame.callers_[frame.callerCount_++] = call;
        } else if (_Unwind_GetRegionStart(context) == kRunStart) {
          frame.slot_ = call.slot;
          frame.calleeBytes_ = (call.slot - below) * sizeof *below;
        }
        below = call.slot;
        return frame.callerCount_ < frame.callers_.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  if (walk.frame.callerCount_ == 0) return std::nullopt;
  return walk.frame;
}

bool RunFrame::IsCalledByNode() const {
  Dl_info info{};
  return dladdr(reinterpret_cast<void*>(callers_[0].address), &info) != 0 &&
         info.dli_sname != nullptr &&
         std::string_view(info.dli_sname).find("SpinEventLoop") != std::string_view::npos;
}

bool RunFrame::IsCalledByAddon() const {
  const auto [base, name] = FileOf(callers_[0].address);
  return IsAddonFile(name) &&
         base != FileOf(reinterpret_cast<uintptr_t>(&Stack::OfThisThread)).first;
}

Stack Stack::OfThisThread() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* bottom = nullptr;
  size_t bytes = 0;
  pthread_attr_getstack(&attributes, &bottom, &bytes);
  pthread_attr_destroy(&attributes);
  const uintptr_t* top = static_cast<const uintptr_t*>(bottom) + bytes / sizeof *top;
  return {top - FullStackBytes(bytes) / sizeof *top, top};
}

__attribute__((no_sanitize("address"))) const uintptr_t* FindRunAddress(const uintptr_t* from,
                                                                        const uintptr_t* to) {
  return kHasAvx2 ? FindWithAvx2(from, to) : Find(from, to);
}

#else

std::optional<RunFrame> RunFrame::Unwind() { return std::nullopt; }
bool RunFrame::IsCalledByNode() const { return false; }
bool RunFrame::IsCalledByAddon() const { return false; }
Stack Stack::OfThisThread() { return {}; }
const uintptr_t* FindRunAddress(const uintptr_t*, const uintptr_t* to) { return to; }

#endif

}  // namespace uvscope
