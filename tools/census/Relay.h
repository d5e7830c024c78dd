// Passes the command's output on and keeps a copy, for the patterns of a policy
// to count in. What would have been a terminal stays one.
#ifndef DEADBYTE_TOOLS_CENSUS_RELAY_H
#define DEADBYTE_TOOLS_CENSUS_RELAY_H

#include "llvm/Support/Error.h"
#include <mutex>
#include <thread>

namespace deadbyte {

class Relay {
public:
  /// Keeps the copy at Path, or in a file with no name if Path is empty.
  static llvm::Expected<std::unique_ptr<Relay>> open(llvm::StringRef Path);
  ~Relay();

  /// For the child: makes its standard output and error lead here.
  void connect() const;
  /// Passes on what is left. Returns why the copy is not whole, or "".
  std::string finish();
  /// Where the copy can be read while this lives.
  std::string path() const;

private:
  struct Stream {
    int Target;
    int ReadEnd = -1;
    int WriteEnd = -1;
    std::thread Pump = {};
  };

  explicit Relay(int CopyFile);
  void pump(const Stream &From);
  void keep(llvm::StringRef Lines);

  const int CopyFile;
  const int StopEvent;
  /// One if both streams lead to the same place, which keeps them in order.
  std::vector<Stream> Streams;
  std::mutex CopyLock;
  std::error_code CopyFailure;
};

} // namespace deadbyte

#endif
