// A second, idle process beside the collector. As it is in the same process
// group, it can tell a signal for the whole group from one for the collector
// alone. And when the collector is gone, even by SIGKILL, it lets the programs
// that are still under watch start. No wait() ever sees it.
#ifndef DEADBYTE_TOOLS_CENSUS_STANDBY_H
#define DEADBYTE_TOOLS_CENSUS_STANDBY_H

namespace deadbyte {

class Standby {
public:
  /// The signals in question must be blocked. Listener may be -1.
  explicit Standby(int Listener);
  /// Waits for the process to end, unless it was left on duty.
  ~Standby();

  /// Whether it got this signal too, since the last time that it was asked.
  bool alsoGot(int Signal) const;
  void leaveOnDuty() { OnDuty = true; }
  int pid() const { return Pid; }

private:
  int Pid = -1;
  int Socket = -1;
  bool OnDuty = false;
};

} // namespace deadbyte

#endif
