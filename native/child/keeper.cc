#include "keeper.h"

#include <fcntl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

#ifdef __linux__
#include <sys/prctl.h>
#include <sys/syscall.h>
#endif

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <vector>

extern char** environ;

namespace uvscope {
namespace {

// Points at each string of a list, and ends with a null, as exec wants.
std::vector<char*> Split(std::string& list) {
  std::vector<char*> strings;
  for (size_t at = 0; at < list.size(); at += std::strlen(&list[at]) + 1) {
    strings.push_back(&list[at]);
  }
  strings.push_back(nullptr);
  return strings;
}

void CloseFrom(int first) {
#ifdef SYS_close_range
  if (syscall(SYS_close_range, first, ~0U, 0) == 0) return;
#endif
  const long limit = std::min(sysconf(_SC_OPEN_MAX), 1L << 20);
  for (int fd = first; fd < limit; fd++) close(fd);
}

// The keeper is forked from a process with many threads, any of which may have held a lock of
// malloc's. So everything is allocated by the constructor, and Run() makes system calls only.
class Keeper {
 public:
  explicit Keeper(KeeperJob& job)
      : job_(job),
        arguments_(Split(job.arguments)),
        environment_(Split(job.environment)),
        litter_(Split(job.litter)) {}

  // Called in the new process, with every signal blocked.
  [[noreturn]] void Run(int socket) {
    TakeDescriptors(socket);
    for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
    struct sigaction interrupt {};
    interrupt.sa_handler = [](int) {};
    sigaction(SIGCHLD, &interrupt, nullptr);
#ifdef __linux__
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "uvscope-keeper");
#endif
    const int started = Start();
    setsid();  // so that a signal to uvscope's whole group leaves the keeper to clean up
    for (int fd = 0; fd < kSocket; fd++) close(fd);
    Tell(started);
    if (started > 0) Serve();
    for (const char* path : litter_) {
      if (path != nullptr && unlink(path) != 0) rmdir(path);
    }
    _exit(0);
  }

 private:
  static constexpr int kSocket = 3;

  void TakeDescriptors(int socket) {
    int fd = 0;
    for (const double source : {job_.stdio.input, job_.stdio.output, job_.stdio.errors}) {
      dup2(static_cast<int>(source), fd);
      fcntl(fd, F_SETFD, 0);
      fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) & ~O_NONBLOCK);  // as programs expect them
      fd++;
    }
    dup2(socket, kSocket);
    fcntl(kSocket, F_SETFD, FD_CLOEXEC);
    CloseFrom(kSocket + 1);
  }

  // Returns the program's pid, or a libuv status.
  int Start() {
    int failure[2];  // the child writes to it only if exec fails
    if (const int status = uv_pipe(failure, 0, 0)) return status;
#ifdef __linux__
    const pid_t pid = vfork();
#else
    const pid_t pid = fork();
#endif
    if (pid == 0) Execute(failure[1]);
    int error = pid < 0 ? errno : 0;
    close(failure[1]);
    if (read(failure[0], &error, sizeof error) > 0) waitpid(pid, nullptr, 0);
    close(failure[0]);
    program_ = pid;
    return error == 0 ? pid : -error;
  }

  [[noreturn]] void Execute(int failure) {
    if (job_.ownSession) setsid();
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // in case the keeper is killed as well as uvscope
#endif
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    environ = environment_.data();
    execvp(job_.file.c_str(), arguments_.data());
    _exit(write(failure, &errno, sizeof errno) < 0);
  }

  template <typename T>
  static void Tell(const T& message) {
    // If uvscope is gone this fails, and the next read says so. SIGPIPE is blocked.
    [[maybe_unused]] const ssize_t written = write(kSocket, &message, sizeof message);
  }

  void Serve() {
    sigset_t allButChildren;
    sigfillset(&allButChildren);
    sigdelset(&allButChildren, SIGCHLD);
    for (;;) {
      while (Collect(-1, WNOHANG)) continue;
      fd_set readable;
      FD_ZERO(&readable);
      FD_SET(kSocket, &readable);
      if (pselect(kSocket + 1, &readable, nullptr, nullptr, nullptr, &allButChildren) < 0) continue;
      KeeperOrder order;
      const bool ordered = read(kSocket, &order, sizeof order) > 0;
      if (ordered && order == KeeperOrder::kLeaveRunning) return;
      KillAll();
      if (!ordered) return;
    }
  }

  // Returns whether a child had ended.
  bool Collect(pid_t which, int flags) {
    int status = 0;
    const pid_t pid = waitpid(which, &status, flags);
    if (pid == program_) {
      programEnded_ = true;
      Tell(WIFEXITED(status) ? ExitStatus{static_cast<double>(WEXITSTATUS(status)), 0}
                             : ExitStatus{0, static_cast<double>(WTERMSIG(status))});
    }
    return pid > 0;
  }

  // The children of each process that dies become the keeper's, so this goes on until it has none.
  void KillAll() {
#ifdef __linux__
    // Once the program has been collected, its number may be another's. Its orphans are ours
    // anyway.
    const bool groupIsOurs = job_.ownSession && !programEnded_;
#else
    const bool groupIsOurs = job_.ownSession;
#endif
    if (groupIsOurs) kill(-program_, SIGKILL);
    if (!programEnded_) Kill(program_);
    while (KillChildren()) continue;
  }

  bool Kill(pid_t child) { return kill(child, SIGKILL) == 0 && Collect(child, 0); }

  // Returns whether it killed any. Off Linux there is no list of them, and it kills none.
  bool KillChildren() {
    char list[4096];  // each pid is followed by a space
    const int fd = open("/proc/thread-self/children", O_RDONLY);
    const ssize_t length = read(fd, list, sizeof list);
    close(fd);
    bool killed = false;
    for (ssize_t at = 0, pid = 0; at < length; at++) {
      if (list[at] == ' ') killed = Kill(static_cast<pid_t>(pid)) || killed;
      pid = list[at] == ' ' ? 0 : 10 * pid + (list[at] - '0');
    }
    return killed;
  }

  KeeperJob& job_;
  std::vector<char*> arguments_, environment_, litter_;
  pid_t program_ = 0;
  bool programEnded_ = false;
};

}  // namespace

int Launch(KeeperJob job, Launched& launched) {
  Keeper keeper(job);
  uv_os_sock_t ends[2];
  if (const int status = uv_socketpair(SOCK_STREAM, 0, ends, 0, 0)) return status;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t keeperPid = fork();
  if (keeperPid == 0) keeper.Run(ends[1]);
  int started = keeperPid < 0 ? -errno : -ECHILD;
  close(ends[1]);
  [[maybe_unused]] const ssize_t length = read(ends[0], &started, sizeof started);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (started < 0) {
    close(ends[0]);
    if (keeperPid > 0) Reap(keeperPid);
    return started;
  }
  launched = {static_cast<double>(started), static_cast<double>(keeperPid),
              static_cast<double>(ends[0])};
  return 0;
}

void Reap(int keeperPid) {
  while (waitpid(keeperPid, nullptr, 0) < 0 && errno == EINTR) continue;
}

}  // namespace uvscope
