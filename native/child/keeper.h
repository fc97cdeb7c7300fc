#pragma once

// Starts a program under a keeper: a copy of this process, made by fork, that is the program's
// parent and does nothing but wait. It does two things that uvscope itself cannot:
//
// - On Linux it adopts the program's orphans, so every descendant can be found below it.
// - If its socket closes, as when uvscope is killed, it kills them all and removes uvscope's files.
//
// It writes an ExitStatus to the socket when the program ends, and reads KeeperOrders from it.

#include <string>

#include "../layout.h"

namespace uvscope {

struct KeeperJob {
  std::string file;
  // Each of these is a list of strings that all end with a null byte.
  std::string arguments;
  std::string environment;
  std::string litter;  // the files and then the folders that the keeper removes as it ends
  Stdio stdio;
  bool ownSession;  // otherwise the program stays in this process's group
};

// Returns a libuv status, once the program has been executed or has failed to be.
int Launch(KeeperJob job, Launched& launched);

// Collects a keeper whose socket has closed.
void Reap(int keeperPid);

}  // namespace uvscope
