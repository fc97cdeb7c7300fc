#include "stack.h"

#include <dlfcn.h>

#ifdef __linux__
#include <link.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#endif

namespace uvscope {

bool IsInSpinEventLoop(uintptr_t code) {
  Dl_info info{};
  return dladdr(reinterpret_cast<void*>(code), &info) != 0 && info.dli_sname != nullptr &&
         std::string_view(info.dli_sname).find("SpinEventLoop") != std::string_view::npos;
}

#ifdef __linux__

namespace {

struct LoadedFile {
  uintptr_t base;
  std::string_view name;
};

// The one that holds `address`. dladdr would also search all its symbols, which takes far longer.
std::optional<LoadedFile> FileOf(uintptr_t address) {
  struct Search {
    uintptr_t address;
    std::optional<LoadedFile> found;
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

bool IsInAddon(uintptr_t code) {
  const std::optional<LoadedFile> file = FileOf(code);
  return !file || IsAddonFile(file->name);
}

bool IsInOtherAddon(uintptr_t code) {
  const std::optional<LoadedFile> file = FileOf(code);
  return file && IsAddonFile(file->name) &&
         file->base != FileOf(reinterpret_cast<uintptr_t>(&IsInOtherAddon))->base;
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

#else

bool IsInAddon(uintptr_t) { return true; }
bool IsInOtherAddon(uintptr_t) { return false; }
Stack Stack::OfThisThread() { return {}; }

#endif

}  // namespace uvscope
